package resolve

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/intentd/intentd/intentd/share"
	served "github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/refine"
)

const (
	etc          = "/etc"
	sharedMemory = "/dev/shm"
)

var systemFolders = served.SystemFolders()

// inRoot reports whether every guest has the name, read-only, with no rule to share it.
func inRoot(name string) bool {
	return beneathAny(name, systemFolders...) || strings.HasPrefix(name, etc+"/") && share.InMinimalEtc(name)
}

// guestsOwn reports whether the guest's kernel provides the name, so that the host's is never meant.
func guestsOwn(name string) bool { return beneathAny(name, "/proc", "/sys", "/dev") }

// view is what the guest sees of the host.
type view struct {
	host   *host
	shared pathSet
	// skeleton has the folders on the way to a share, which show nothing else.
	skeleton map[string]bool
	// targets remembers where the folders of a PATH lead.
	targets map[string]string
}

func newView(shared []refine.Path, h *host) *view {
	v := &view{host: h, shared: newPathSet(shared...), skeleton: map[string]bool{"/": true}, targets: map[string]string{}}
	for _, p := range shared {
		if p.Glob != "" {
			v.skeleton[p.Base] = true
		}
		for folder := range ancestors(p.Base) {
			v.skeleton[folder] = true
		}
	}
	return v
}

func (v *view) shows(name string) bool {
	return v.host.inRoot(name) || v.reaches(name)
}

// reaches reports whether a name is shared, or on the way to a share.
func (v *view) reaches(name string) bool { return v.skeleton[name] || v.shared.covers(name) }

// follow resolves a name as the guest would: a symlink that it doesn't see leads nowhere.
func (v *view) follow(name string) (route, error) {
	return follow(name, func(name string) string {
		if text := v.host.readlink(name); text != "" && v.shows(name) {
			return text
		}
		return ""
	})
}

// Folder returns the caller's folder as the guest knows it, or an error if it isn't shared.
func Folder(baseline refine.Baseline) (string, error) { return FolderAt(baseline, "") }

// FolderAt is Folder for a caller that would first change to another folder.
func FolderAt(baseline refine.Baseline, folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", fmt.Errorf("can't find the current folder: %w", err)
	}
	host := links{}
	if folder = host.real(folder); !inRoot(folder) && !newPathSet(baseline.Shared...).covers(folder) {
		return "", fmt.Errorf("the current folder, %s, isn't shared with the guest\n"+
			"  change to the workspace, or pass --workspace, or name this folder under allow.read", folder)
	}
	return folder, nil
}
