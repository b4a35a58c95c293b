package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// Answer says whether the guest would be allowed one action, and why.
type Answer struct {
	Allowed bool          `json:"allowed"`
	Access  refine.Access `json:"access"`
	// By is the rule that allows it, and File that rule's file unless it is the baseline's.
	By      *refine.Rule    `json:"by,omitempty"`
	File    string          `json:"file,omitempty"`
	Refusal *refine.Refusal `json:"refusal,omitempty"`
}

// Why decides one action under an authority made from the intent. The target is spelled as a command would name it.
func (i *Intent) Why(authority refine.Authority, key refine.Key, target string) (Answer, error) {
	access, err := i.resolver.access(key, target)
	if err != nil {
		return Answer{}, err
	}
	hidden := i.resolver.hides(access)
	if hidden {
		// The baseline allows this name, but what it allows is the guest's own file and not the one that is meant.
		authority.Baseline.Allow = nil
	}
	policy, err := refine.Compile(authority)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Access: access, Refusal: policy.Refine(access)}
	if answer.Refusal == nil && key.TakesPath() && !isBareName(key, target) {
		answer.Refusal = i.resolver.deniedLink(policy, target)
	}
	if answer.Allowed = answer.Refusal == nil; !answer.Allowed {
		if hidden && !answer.Refusal.Denied {
			answer.Refusal.Note = cmp.Or(answer.Refusal.Note, "the guest doesn't see this part of the host, so it finds no such file")
		}
		return answer, nil
	}
	var layer *refine.Layer
	if answer.By, layer = policy.AllowedBy(access); layer != nil {
		answer.File = layer.File
	}
	return answer, nil
}

func (r *resolver) access(key refine.Key, target string) (refine.Access, error) {
	access := refine.Access{Key: key}
	var err error
	switch {
	case target == "":
		err = errors.New("the target is empty")
	case key.TakesPath():
		access.Path, err = r.locate(key, target)
		access.Folder = key == refine.Write && (isFolder(r.onDisk(access.Path)) || strings.HasSuffix(target, "/"))
	case key.TakesEndpoint():
		if access.Peer, err = refine.ParsePeer(key, target); refine.IsLocalhost(access.Peer.Name) {
			access.Peer.Name, access.Peer.Addr = "", localhost[0]
		}
	default:
		var rule refine.Rule
		rule, err = intentfile.ParseRule(key, target, false)
		access.Word = rule.Word
	}
	return access, err
}

// locate returns the path that the guest's kernel would decide on.
func (r *resolver) locate(key refine.Key, name string) (string, error) {
	if isBareName(key, name) {
		file, found := r.view.lookPath(name, r.path)
		if !found {
			return "", fmt.Errorf("exec %q: %w", name, r.notOnPath(name))
		}
		return file, nil
	}
	found, err := r.routeTo(name)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", name, err)
	case key == refine.Procfs && !beneathAny(found.target, "/proc", "/sys"):
		return "", errProcfsOnly
	case ownEntry.MatchString(found.target):
		return path.Join(someProcess, withinProcess(found.target)), nil
	case beneathAny(found.target, deviceLinks...):
		return "", fmt.Errorf("%s stands for an open descriptor: ask about the file behind it", name)
	}
	return found.target, nil
}

// routeTo starts a relative name at the caller's folder, as a run does. From a folder that has no run, at the workspace.
func (r *resolver) routeTo(name string) (route, error) {
	folder := r.folder
	if !r.view.shared.covers(folder) {
		folder = r.workspace
	}
	return r.view.follow(r.absolute(folder, name))
}

// deniedLink returns the refusal of a symlink on the way to a name: the host doesn't read out one that is denied.
func (r *resolver) deniedLink(policy *refine.Policy, name string) *refine.Refusal {
	found, _ := r.routeTo(name) // locate has reported a loop.
	for _, hop := range found.hops {
		if refusal := policy.Refine(refine.Access{Key: refine.Read, Path: hop.link}); refusal != nil && refusal.Denied {
			return refusal
		}
	}
	return nil
}

// someProcess stands for the workload's own folder in /proc.
const someProcess = "/proc/1000"

// hides reports whether the access means a file of the host, in a place where the guest has files of its own.
func (r *resolver) hides(access refine.Access) bool {
	private := r.private()
	if access.Path == "" || guestsOwn(access.Path) || !beneathAny(access.Path, append(private, etc)...) {
		return false
	}
	names := slices.Collect(ancestors(access.Path))
	if access.Key != refine.Write { // A write would make the file anew.
		names = append([]string{access.Path}, names...)
	}
	for _, name := range names {
		if r.view.shows(name) || slices.Contains(private, name) || name == etc {
			return false
		}
		if exists(name) {
			return true
		}
	}
	return false
}
