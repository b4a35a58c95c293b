package resolve

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/image"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// placeholders are empty in most images, and are where a host keeps data.
var placeholders = []string{"/home", "/media", "/mnt", "/opt", "/srv"}

// imageRoot is an image in the place of the host's system folders.
type imageRoot struct {
	*image.Image
	// tops has the names in "/" that are the image's. What the host has doesn't matter, so that a rule can't come to
	// mean a file of the host.
	tops map[string]bool
	// hosts lists the folders that are never the image's.
	hosts []string
}

func (h *host) useImage(id string) error {
	found, err := image.Find(id)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(found.Root)
	if err != nil {
		return err
	}
	if h.workspace == "/" || h.workspace == etc || slices.Contains(systemFolders, h.workspace) {
		return fmt.Errorf("the workspace can't be %s: it would hide the image's", h.workspace)
	}
	h.image = &imageRoot{Image: found, tops: map[string]bool{etc: true}}
	h.image.hosts = slices.DeleteFunc([]string{h.workspace, h.home, h.caches, "/tmp"}, func(folder string) bool { return folder == "/" })
	for _, folder := range systemFolders {
		h.image.tops[folder] = true
	}
	for _, entry := range entries {
		top := "/" + entry.Name()
		vacant := slices.Contains(placeholders, top) && (!entry.IsDir() || len(h.searcher.list(found.Root+top)) == 0)
		if !vacant && !guestsOwn(top) && !slices.Contains(h.image.hosts, top) {
			h.image.tops[top] = true
		}
	}
	h.searcher.onDisk = h.onDisk
	return nil
}

// inRoot reports whether the guest has the name with no rule to share it.
func (h *host) inRoot(name string) bool {
	if h.image == nil {
		return inRoot(name)
	}
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	return h.image.tops["/"+top] && !beneathAny(name, h.image.hosts...)
}

func (h *host) inImage(name string) bool { return h.image != nil && h.inRoot(name) }

// onDisk returns where the host keeps the guest's file. No symlink may be on the way to it.
func (h *host) onDisk(name string) string {
	if h.blind {
		return ""
	}
	if h.inImage(name) {
		return h.image.Root + name
	}
	return name
}

// readlink is links.read for a name as the guest means it.
func (h *host) readlink(name string) string {
	if h.inImage(name) && h.image.leadsToHost(name) != "" {
		return "" // The guest is shown a folder, whatever the image has.
	}
	return h.links.read(h.onDisk(name))
}

// real is links.real for a name as the guest means it.
func (h *host) real(name string) string {
	found, _ := follow(name, h.readlink)
	return found.target
}

// has reports whether a name, as the guest means it, is there.
func (h *host) has(name string) bool {
	return exists(h.onDisk(path.Join(h.real(path.Dir(name)), path.Base(name))))
}

// leadsToHost returns a folder beneath a name that isn't the image's, or "".
func (i *imageRoot) leadsToHost(name string) string {
	if at := slices.IndexFunc(i.hosts, func(folder string) bool { return refine.Beneath(folder, name) }); at >= 0 {
		return i.hosts[at]
	}
	return ""
}

var errLeavesImage = errors.New("leads out of the image")

// staysInImage refuses a route on which a stranger's symlink would choose which file of the host a rule is about.
func (h *host) staysInImage(found route) error {
	if guestsOwn(found.target) || h.inImage(found.target) && h.image.leadsToHost(found.target) == "" {
		return nil
	}
	for _, hop := range found.hops {
		if h.inImage(hop.link) {
			return fmt.Errorf("the symlink %s %w, to %s\n  if that is meant, name the target instead",
				refine.Printable(hop.link), errLeavesImage, refine.Printable(found.target))
		}
	}
	return nil
}

// oneSided refuses an allow rule that reads as the image's, and so needs no trust, but covers files of the host too.
func (r *resolver) oneSided(allowed refine.Path) error {
	if r.image == nil || r.kind == refine.KindCeiling || allowed.Base != "/" && !r.inImage(allowed.Base) {
		return nil
	}
	if folder := r.image.leadsToHost(allowed.Base); folder != "" {
		return fmt.Errorf("it covers both the image's files and %s, which isn't the image's\n  name the folders that you mean, one by one", folder)
	}
	return nil
}

// folders lists what the baseline reads of the image.
func (i *imageRoot) folders() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(i.tops)), func(top string) bool {
		info, err := os.Lstat(i.Root + top)
		return top != etc && (err != nil || info.Mode()&os.ModeSymlink != 0)
	})
}

// rootEnv returns the variables that the root sets, and the folders of its PATH.
func (h *host) rootEnv() (env Environment, folders []string) {
	if h.blind {
		return nil, systemPath
	}
	if h.image == nil {
		return nil, strings.Split(os.Getenv("PATH"), ":")
	}
	for _, text := range h.image.Env {
		// A name with no value would take the caller's.
		if variable, err := intentfile.ParseVariable(text); err == nil && !variable.FromHost {
			env = append(env, variable)
		}
	}
	env = env.With()
	return env, strings.Split(env.Value("PATH"), ":")
}

// usersProgram finds a toolchain's program: the image's, or else the one that the caller would run.
func (h *host) usersProgram(name string) (string, error) {
	if h.image == nil {
		return exec.LookPath(name)
	}
	_, folders := h.rootEnv()
	root := newView(nil, h)
	if file, found := root.lookPath(name, root.visiblePath(folders)); found {
		return file, nil
	}
	return "", exec.ErrNotFound
}

// SharesWithin refuses a delegate's share that its parent doesn't have. Under an image the layers can't tell: a path
// that the parent allows in the image is the host's to a delegate whose workspace is there.
func SharesWithin(delegate, parent refine.Baseline) error {
	shared := newPathSet(parent.Shared...)
	for _, share := range delegate.Shared {
		if !slices.Contains(parent.Shared, share) && !shared.covers(share.Base) {
			return fmt.Errorf("it would share %s, which its parent doesn't", refine.Printable(share.String()))
		}
	}
	return nil
}
