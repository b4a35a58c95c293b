package resolve

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// anyDepth is the depth of a search for a pattern with **.
const anyDepth = -1

// finds is what a search came across.
type finds struct {
	links []string
	// repositories are the folders that hold a .git or a HEAD.
	repositories []string
	folders      []string
	// cut is set if the search stopped at its limit.
	cut bool
}

type searchKey struct {
	root  string
	depth int
}

// searcher looks through the host's folders, never through a symlink, and reads each one once.
type searcher struct {
	listings map[string][]fs.DirEntry
	results  map[searchKey]finds
	// onDisk returns where a name's file is kept.
	onDisk func(string) string
	// whole, if set, takes the place of every limit.
	whole *wholeSearch
}

// wholeSearch looks through all that lies in some folders, unless its context ends.
type wholeSearch struct {
	ctx    context.Context
	within pathSet
}

func newSearcher() *searcher {
	return &searcher{listings: map[string][]fs.DirEntry{}, results: map[searchKey]finds{}, onDisk: func(name string) string { return name }}
}

func (s *searcher) cancelled() bool { return s.whole != nil && s.whole.ctx.Err() != nil }

// entries yields what is in a folder. What can't be listed here can't be listed for the guest either.
func (s *searcher) entries(folder string) iter.Seq[fs.DirEntry] {
	return func(yield func(fs.DirEntry) bool) {
		if guestsOwn(folder) {
			return
		}
		file, err := os.OpenFile(s.onDisk(folder), os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return
		}
		defer file.Close()
		for err == nil {
			var batch []fs.DirEntry
			batch, err = file.ReadDir(listingBatch)
			for _, entry := range batch {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// list returns a folder's entries, sorted.
func (s *searcher) list(folder string) []fs.DirEntry {
	if s.whole != nil {
		return slices.SortedFunc(s.entries(folder), byName)
	}
	entries, _ := s.listUpTo(folder, maxShallowSearch)
	return entries
}

func byName(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }

// listUpTo returns nothing of a folder that has more entries than the limit: which ones come first isn't stable.
func (s *searcher) listUpTo(folder string, limit int) (entries []fs.DirEntry, whole bool) {
	entries, known := s.listings[folder]
	if !known {
		for entry := range s.entries(folder) {
			if entries = append(entries, entry); len(entries) > limit {
				return nil, false
			}
		}
		slices.SortFunc(entries, byName)
		s.listings[folder] = entries
	}
	if len(entries) > limit {
		return nil, false
	}
	return entries, true
}

// search goes breadth first and in the order of names, so that where it is cut short the same tree gives the same finds.
func (s *searcher) search(root string, depth int) finds {
	found, known := s.results[searchKey{root, depth}]
	if known {
		return found
	}
	budget := maxShallowSearch
	if depth == anyDepth {
		budget = maxDeepSearch
	}
	for queue := []searchKey{{root, depth}}; len(queue) > 0; queue = queue[1:] {
		if budget <= 0 {
			found.cut = true
			break
		}
		folder, left, limit := queue[0].root, queue[0].depth, maxShallowSearch
		if depth == anyDepth && folder != root {
			limit = maxDeepFolder
		}
		entries := s.entries(folder)
		if s.whole == nil {
			listed, complete := s.listUpTo(folder, limit)
			if !complete {
				found.cut, budget = true, budget-limit
				continue
			}
			entries, budget = slices.Values(listed), budget-folderCost-len(listed)
		} else if s.cancelled() || !s.whole.within.covers(folder) {
			continue
		}
		found.folders = append(found.folders, folder)
		for entry := range entries {
			name := entry.Name()
			if name == ".git" || name == "HEAD" {
				found.repositories = append(found.repositories, folder)
			}
			switch {
			case entry.Type() == fs.ModeSymlink:
				found.links = append(found.links, path.Join(folder, name))
			case entry.IsDir() && left != 1 && (depth != anyDepth || name != ".git"):
				queue = append(queue, searchKey{path.Join(folder, name), left - 1})
			}
		}
	}
	s.results[searchKey{root, depth}] = found
	return found
}

// depthOf is how many names below its base a glob can match.
func depthOf(glob string) int {
	if strings.Contains(glob, "**") {
		return anyDepth
	}
	return strings.Count(glob, "/") + 1
}

type inode struct{ device, number uint64 }

// hardLinks indexes the files that have several names, one folder at a time.
type hardLinks struct {
	*searcher
	indexed map[string]bool
	names   map[inode][]string
}

func newHardLinks(s *searcher) *hardLinks {
	return &hardLinks{searcher: s, indexed: map[string]bool{}, names: map[inode][]string{}}
}

func identify(name string) (id inode, names int) {
	var status syscall.Stat_t
	if syscall.Lstat(name, &status) != nil || status.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return inode{}, 0
	}
	return inode{status.Dev, status.Ino}, int(status.Nlink)
}

// others returns a file's other names in its own folder and in those given, and how many more it has elsewhere.
func (h *hardLinks) others(name string, folders func() []string) (found []string, missing int) {
	id, count := identify(h.onDisk(name))
	if count < 2 {
		return nil, 0
	}
	if h.index(path.Dir(name)); len(h.names[id]) < count {
		for _, folder := range folders() {
			h.index(folder)
		}
	}
	found = slices.DeleteFunc(slices.Clone(h.names[id]), func(other string) bool { return other == name })
	return found, count - 1 - len(found)
}

func (h *hardLinks) index(folder string) {
	if h.indexed[folder] {
		return
	}
	h.indexed[folder] = true
	for _, entry := range h.list(folder) {
		name := path.Join(folder, entry.Name())
		if id, count := identify(h.onDisk(name)); count > 1 {
			h.names[id] = append(h.names[id], name)
		}
	}
}
