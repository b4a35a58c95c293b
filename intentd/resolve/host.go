package resolve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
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

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func exists(name string) bool {
	var status syscall.Stat_t // Unlike os.Lstat, this allocates next to nothing.
	return syscall.Lstat(name, &status) == nil
}

// readIntent returns enough of a file for the reader to accept it or to say that it is too large.
func readIntent(name string) ([]byte, error) {
	content, err := readUpTo(name, intentfile.MaxSize+1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noIntent(name)
	}
	return content, err
}

// noIntent points to a file that the user may have expected to be found.
func noIntent(name string) error {
	if path.Base(name) != DefaultFile {
		return fmt.Errorf("there is no %s", name)
	}
	for _, near := range []string{"intent.yml", "../" + name, "../../" + name, "../../../" + name} {
		if name == DefaultFile && exists(near) {
			return fmt.Errorf("there is no %s here: did you mean -f %s?", name, near)
		}
	}
	return fmt.Errorf("there is no %s\n  \"intentd init\" writes a starter, and -f names another file", name)
}

// readSmall returns a tool's settings, or nil. It skips a FIFO or a device that was left there to make us wait.
func readSmall(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := readUpTo(name, maxSmallFile) // Then the tool can't read it either.
	return bytes.TrimPrefix(content, []byte("\ufeff"))
}

func readUpTo(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// absolute expands ~, and starts a relative name at folder.
func (h *host) absolute(folder, name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return h.home + name[1:]
	}
	return from(folder, name)
}

// split divides a path rule into its literal start, made absolute, and its glob.
func (h *host) split(text string, deny bool) (literal, glob string, err error) {
	if deny && strings.HasPrefix(text, "**/") {
		text = "/" + text
	}
	literal, glob = splitGlob(text)
	if strings.Contains(glob+"/", "/../") {
		return "", "", errors.New(`".." can't follow a wildcard`)
	}
	// A path covers what is beneath it anyway, so a final ** adds nothing.
	for glob = path.Join("/", glob); path.Base(glob) == "**"; {
		glob = path.Dir(glob)
	}
	return h.absolute(h.workspace, literal), glob[1:], nil
}

// splitGlob divides a path before its first name with a wildcard.
func splitGlob(text string) (literal, glob string) {
	wildcard := strings.IndexAny(text, "*?")
	if wildcard < 0 {
		return text, ""
	}
	start := strings.LastIndexByte(text[:wildcard], '/') + 1
	return text[:start], text[start:]
}

// fromHost reports whether the guest has the name only if it is shared.
func (h *host) fromHost(name string) bool {
	return refine.Beneath(name, h.workspace) || !h.inRoot(name) && !guestsOwn(name)
}
