package resolve

import (
	"cmp"
	"errors"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/automaton"
)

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

func beneathAny(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return refine.Beneath(name, folder) })
}

// ancestors yields the folders above a clean name, nearest first, down to "/".
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := name; len(at) > 1; {
			if at = at[:max(strings.LastIndexByte(at, '/'), 1)]; !yield(at) {
				return
			}
		}
	}
}

// pathSet answers whether any of many paths covers a name.
type pathSet struct{ matcher *automaton.Matcher }

func newPathSet(paths ...refine.Path) pathSet {
	patterns := make([]automaton.Pattern, len(paths))
	for i, p := range paths {
		patterns[i] = automaton.Pattern{Base: p.Base, Glob: p.Glob, Exact: p.Exact}
	}
	return pathSet{automaton.New(patterns)}
}

func (s pathSet) covers(name string) bool { return len(s.matcher.Match(name, nil)) > 0 }

// outermost sorts paths, and drops those that another covers outright.
func outermost(paths []refine.Path) []refine.Path {
	whole := map[string]bool{}
	for _, p := range paths {
		whole[p.Base] = whole[p.Base] || p == refine.Path{Base: p.Base}
	}
	kept := slices.DeleteFunc(slices.Clone(paths), func(p refine.Path) bool {
		for folder := range ancestors(p.Base) {
			if whole[folder] {
				return true
			}
		}
		return whole[p.Base] && p != refine.Path{Base: p.Base}
	})
	slices.SortFunc(kept, func(a, b refine.Path) int { return cmp.Or(cmp.Compare(a.Base, b.Base), cmp.Compare(a.Glob, b.Glob)) })
	return slices.Compact(kept)
}

func whole(names ...string) []refine.Path {
	paths := make([]refine.Path, len(names))
	for i, name := range names {
		paths[i].Base = name
	}
	return paths
}

func exactly(names ...string) []refine.Path {
	paths := whole(names...)
	for i := range paths {
		paths[i].Exact = true
	}
	return paths
}
