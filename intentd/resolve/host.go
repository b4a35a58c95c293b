package resolve

import (
	"fmt"
	"os"
	"path"
	"time"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/refine"
)

// host is one look at the machine, shared by an intent and its ceilings. Its folders have no symlink in them.
type host struct {
	links     links
	searcher  *searcher
	hardLinks *hardLinks
	programs  map[string]bool
	// gitSettings has the settings in each content of a git configuration, which takes a process to parse.
	gitSettings map[string][]gitEntry
	image       *imageRoot // nil for the host's /usr
	// The intent's shares, allows and PATH are what the denies of its ceilings and steps bear on too.
	intentShares []refine.Path
	intentAllows []refine.Rule
	intentPath   []string
	// visiblePaths and wholeSearcher are made when a deny.exec first needs them.
	visiblePaths  []refine.Path
	wholeSearcher *searcher
	// blind is set for a machine that isn't this one. It seems to have no files.
	blind bool

	now                             time.Time
	folder, workspace, home, caches string
}

// emptyHost has looked at nothing yet.
func emptyHost() *host {
	h := &host{links: links{}, searcher: newSearcher(), programs: map[string]bool{}, gitSettings: map[string][]gitEntry{}}
	h.hardLinks = newHardLinks(h.searcher)
	return h
}

func newHost(request Request) (*host, error) {
	h := emptyHost()
	h.now = request.Now
	if h.now.IsZero() {
		h.now = time.Now()
	}
	folder, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("can't find the current folder: %w", err)
	}
	user, err := home.User()
	if err != nil {
		return nil, err
	}
	h.folder, h.home = h.links.real(folder), h.links.real(user)

	workspace := request.Workspace
	if workspace == "" && !guestsOwn(path.Clean(request.File)) { // A pipe has no folder of its own.
		workspace, _ = path.Split(request.File)
	}
	h.workspace = h.links.real(from(h.folder, workspace))
	if err := h.notLedUp(workspace); err != nil {
		return nil, err
	}
	if guestsOwn(h.workspace) {
		return nil, fmt.Errorf("the workspace can't be %s: the guest has its own /proc, /sys and /dev", h.workspace)
	}
	if h.caches, err = h.cachesOf(h.workspace); err == nil && request.Image != "" {
		err = h.useImage(request.Image)
	}
	return h, err
}

// fromHost reports whether the guest has the name only if it is shared.
func (h *host) fromHost(name string) bool {
	return refine.Beneath(name, h.workspace) || !h.inRoot(name) && !guestsOwn(name)
}
