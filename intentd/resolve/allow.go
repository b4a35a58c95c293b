package resolve

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/intentd/intentd/refine"
)

// allow resolves one allow rule. A bare name in a ceiling can come to several.
func (r *resolver) allow(rule refine.Rule) ([]refine.Rule, error) {
	var err error
	switch {
	case rule.Key == refine.Connect && rule.Endpoint.Protocols == refine.UDP:
		r.note(rule, "UDP stays inside the guest: only TCP is carried out, and names resolve with no rule")
	case rule.Key == refine.Connect && rule.Endpoint.Name == "localhost":
		r.note(rule, "localhost is the guest's own, and needs no rule: the host's is %s", refine.HostLoopback)
	case !namesPath(rule):
	case isBareName(rule.Key, rule.Text):
		return r.allowProgram(rule)
	default:
		if rule.Path, _, err = r.allowPath(rule); err == nil {
			err = r.oneSided(rule.Path)
		}
		if r.kind == refine.KindCeiling && (errors.Is(err, errReadOnlyRoot) || errors.Is(err, errLeavesImage)) {
			return nil, nil // A ceiling is written for every root, and this rule for some other.
		}
		if err != nil {
			return nil, err
		}
	}
	return []refine.Rule{rule}, nil
}

// allowPath resolves an allow rule. It also returns the host's symlinks that the guest needs to get there.
func (h *host) allowPath(rule refine.Rule) (allowed refine.Path, links []refine.Path, err error) {
	if rule.Path.Base != "" { // One of our own making.
		return rule.Path, nil, nil
	}
	literal, glob, err := h.split(rule.Text, false)
	if err != nil {
		return refine.Path{}, nil, err
	}
	found, err := h.followAllowed(literal)
	if err != nil {
		return refine.Path{}, nil, err
	}
	for _, hop := range found.hops {
		if h.fromHost(hop.link) {
			links = append(links, refine.Path{Base: hop.link, Exact: true})
		}
	}
	allowed, err = h.enforceable(rule.Key, refine.Path{Base: found.target, Glob: glob}, false)
	return allowed, links, err
}

// followAllowed refuses a symlink that leads out of the workspace: an earlier run or a stranger may have made it.
func (h *host) followAllowed(name string) (route, error) {
	found, err := follow(name, h.readlink)
	if err == nil {
		err = h.staysInImage(found)
	}
	if err != nil || refine.Beneath(found.target, h.workspace) || h.inRoot(found.target) {
		return found, err
	}
	for _, hop := range found.hops {
		if refine.Beneath(hop.link, h.workspace) {
			return found, fmt.Errorf("the symlink %s leads out of the workspace, to %s\n"+
				"  if that is meant, name the target instead", hop.link, found.target)
		}
	}
	return found, nil
}

// ownEntry matches the names in /proc that are links into the reader's own folder.
var ownEntry = regexp.MustCompile(`^/proc/(?:self(/.*)?|thread-self(/.*)?|(net|mounts)(/.*)?)$`)

func withinProcess(name string) string { return ownEntry.ReplaceAllString(name, "$1$2/$3$4") }

var errReadOnlyRoot = errors.New("the guest's root, which is read-only")

var errProcfsOnly = errors.New("procfs takes paths in /proc and /sys: other files go under read")

// enforceable returns the path as the kernel will meet it, or says why a rule on it could have no effect.
func (h *host) enforceable(key refine.Key, p refine.Path, deny bool) (refine.Path, error) {
	procfs := beneathAny(p.Base, "/proc", "/sys")
	switch {
	case len(p.String()) > refine.MaxPath:
		return p, fmt.Errorf("it resolves to a path longer than %d bytes", refine.MaxPath)
	case key == refine.Procfs && !procfs && (p.Base != "/" || !deny):
		return p, errProcfsOnly
	case key == refine.Read && procfs:
		return p, errors.New("/proc and /sys have a key of their own: move it to procfs")
	case procfs && key != refine.Procfs && !deny:
		return p, errors.New("/proc and /sys can only be read, with the procfs key")
	case ownEntry.MatchString(p.Base):
		// The guest hides every process but the workload's, so "any process" means its own.
		return refine.Path{Base: "/proc", Glob: path.Join("*", withinProcess(p.Base), p.Glob)}, nil
	case deny:
	case key == refine.Write && h.image == nil && inRoot(p.Base) && !h.fromHost(p.Base):
		return p, fmt.Errorf("%s is in %w", p.Base, errReadOnlyRoot)
	case refine.Beneath(p.Base, "/dev") && p.Base != "/dev" && !beneathAny(p.Base, slices.Concat(devices, deviceLinks, []string{sharedMemory})...):
		return p, errors.New("the guest has its own /dev, and no device of the host can be shared")
	}
	return p, nil
}
