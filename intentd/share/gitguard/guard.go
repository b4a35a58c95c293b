// Package gitguard keeps a workload from making the host's git run a command, where that depends on what a file
// says. What a path alone can tell is in the baseline's deny rules.
//
// It is active once a repository existed before the run. It then covers new repositories too, because an
// entry in the index makes any of them a submodule, which "git status" enters.
package gitguard

import (
	"errors"
	"io/fs"
	"path"
	"regexp"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/refine"
)

// Host is what the guard needs to know of the host's files.
type Host interface {
	// Read returns a regular file's contents, or its first MaxFile+1 bytes.
	Read(name string) ([]byte, error)
	// Plantable reports whether the workload can put a file of its own at a path of the host.
	Plantable(name string) bool
}

// Guard answers for changes to shared files. Each answer is nil, a *refine.Refusal, or a system call's error.
// It is not safe for concurrent use.
type Guard struct {
	host     Host
	active   bool
	existing map[string]bool
	// above has the folders that lead to those.
	above map[string]bool
	// added has the remotes that the workload made itself, and so may remove.
	added map[remote]bool
}

// New returns a guard that is not yet active.
func New(host Host) *Guard {
	return &Guard{host: host, existing: map[string]bool{}, above: map[string]bool{}, added: map[remote]bool{}}
}

// Protect adds the git directories that existed before the run.
func (g *Guard) Protect(baseline refine.Baseline) {
	g.active = g.active || len(baseline.GitDirs) > 0
	for _, dir := range baseline.GitDirs {
		for g.existing[dir] = true; !g.above[dir]; dir = path.Dir(dir) {
			g.above[dir] = true
		}
	}
}

// Reads reports whether Edit needs to see a file's new contents.
func (g *Guard) Reads(name string) bool {
	what, _ := g.roleOf(name)
	return what != plain
}

// symlinkProbe is the link with which "git init" finds out whether there can be links.
var symlinkProbe = regexp.MustCompile(`/t[[:alnum:]]{6}\x00testing$`)

// Make answers for a new, empty file of some S_IFMT kind. The target is a link's.
func (g *Guard) Make(name string, kind uint32, target string) error {
	what, at := g.roleOf(name)
	switch {
	case kind == unix.S_IFDIR:
		return nil
	case kind == unix.S_IFLNK && at.dir != "" && !symlinkProbe.MatchString(name+"\x00"+target):
		return refuse(name, "a link in a git directory", "")
	case what != plain && (kind != unix.S_IFREG || fixed(what, at) || what == hook):
		return refuse(name, byOtherMeans, "")
	default:
		return nil
	}
}

// Remove answers for a name that goes away.
func (g *Guard) Remove(name string) error {
	if fixed(g.roleOf(name)) {
		return refuse(name, staysRepository, "")
	}
	return nil
}

// RemoveFolder is Remove for rmdir, which "git stash" tries on the git directory. That is never empty.
func (g *Guard) RemoveFolder(name string) error {
	if g.existing[name] {
		return unix.ENOTEMPTY
	}
	return g.Remove(name)
}

// Listable has the bits that a folder needs for a search to go through it.
const Listable = unix.S_IRUSR | unix.S_IXUSR

// Chmod answers for a new mode, with the file's S_IFMT bits.
func (g *Guard) Chmod(name string, mode uint32) error {
	switch what, at := g.roleOf(name); {
	case mode&unix.S_IFMT == unix.S_IFDIR && mode&Listable != Listable && (g.above[name] || at.existing):
		return refuse(name, "closing a folder in or above a repository, which the next run would then not find", "")
	case fixed(what, at) && mode&unix.S_IRUSR == 0:
		return refuse(name, staysRepository, "")
	default:
		return nil
	}
}

// Link answers for a second name, through which a file could be changed unseen.
func (g *Guard) Link(from, to string) error {
	for _, name := range []string{from, to} {
		if g.Reads(name) {
			return refuse(name, byOtherMeans, "")
		}
	}
	return nil
}

// Edit answers for a change in place. It calls edit only if the contents matter.
func (g *Guard) Edit(name string, edit func(old []byte) []byte) error {
	what, at := g.roleOf(name)
	if what == plain {
		return nil
	}
	if fixed(what, at) {
		return refuse(name, byOtherMeans, "")
	}
	old, err := g.host.Read(name)
	if err != nil {
		return err
	}
	return g.judge(name, old, edit(old))
}

// Move answers for the new name of a renamed file, given its mode and how many names it has.
func (g *Guard) Move(from, to string, mode, links uint32) error {
	if err := g.Chmod(to, mode); err != nil {
		return err
	}
	kind := mode & unix.S_IFMT
	what, at := g.roleOf(to)
	switch {
	case kind == unix.S_IFDIR && (what != plain || at.dir != ""):
		return refuse(to, "a folder moved into a git directory, whose files were not checked", "")
	case what == plain:
		return g.Make(to, kind, "")
	case kind != unix.S_IFREG || links != 1:
		return refuse(to, byOtherMeans, "")
	}
	old, err := g.host.Read(to)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := g.host.Read(from)
	if err != nil {
		return err
	}
	return g.judge(to, old, content)
}

const (
	byOtherMeans    = "changing a file that the host's git obeys, other than as git does"
	staysRepository = "spoiling a repository, after which the host's git would look for another"
)

func refuse(name, what, key string) error {
	refusal := &refine.Refusal{
		Violation: refine.Object, Layer: refine.KindBaseline, Action: refine.Write.String(), Target: name,
		Denied: true, Declared: what, Requested: name,
	}
	if key != "" {
		refusal.Requested = key[:min(len(key), maxKeyShown)]
	}
	return refusal
}

func resolve(folder, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}
