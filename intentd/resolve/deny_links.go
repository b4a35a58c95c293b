package resolve

import (
	"context"
	"maps"
	"slices"

	"github.com/intentd/intentd/refine"
)

// linkSearch names the symlinks that some of a key's patterns could match.
type linkSearch struct {
	key refine.Key
	searchKey
}

type foundLinks struct {
	links []string
	// cutAt is the first folder whose search stopped at its limit.
	cutAt string
}

// linksUnder returns the symlinks that a pattern could match.
func (d *denial) linksUnder(key refine.Key, p refine.Path) foundLinks {
	wanted := linkSearch{key, searchKey{p.Base, depthOf(p.Glob)}}
	found, known := d.linksFound[wanted]
	if known {
		return found
	}
	roots := []string{p.Base}
	if wanted.searchKey == (searchKey{"/", anyDepth}) {
		roots = d.roots
	}
	for _, root := range roots {
		near := d.searcher.search(root, wanted.depth)
		if found.links = append(found.links, near.links...); near.cut && found.cutAt == "" {
			found.cutAt = root
		}
	}
	// The host never sees an exec, so no Survey can make up for what a commit misses.
	if key == refine.Exec && (p.Base == "/" || found.cutAt != "") {
		found = foundLinks{links: append(found.links, d.visibleLinks(wanted.searchKey)...)}
	}
	d.linksFound[wanted] = found
	return found
}

// visibleLinks returns each symlink that the guest sees beneath a folder, however long that takes.
func (h *host) visibleLinks(under searchKey) (links []string) {
	if h.real(under.root) != under.root {
		return nil // The rule has another spelling, which starts at the target.
	}
	for _, place := range h.visible() {
		switch {
		case refine.Beneath(under.root, place.Base):
			links = append(links, h.unlimited().search(under.root, under.depth).links...)
		case !refine.Beneath(place.Base, under.root):
		case h.readlink(place.Base) != "":
			links = append(links, place.Base)
		default:
			links = append(links, h.unlimited().search(place.Base, under.depth).links...)
		}
	}
	return links
}

// visible lists the guest's root and the intent's shares.
func (h *host) visible() []refine.Path {
	if h.visiblePaths == nil {
		root := append(slices.Clone(systemFolders), etc)
		if h.image != nil {
			root = slices.Sorted(maps.Keys(h.image.tops))
		}
		h.visiblePaths = slices.Concat(whole(root...), outermost(append(whole(h.workspace), h.intentShares...)))
	}
	return h.visiblePaths
}

// unlimited returns a searcher for all that is visible.
func (h *host) unlimited() *searcher {
	if h.wholeSearcher == nil {
		h.wholeSearcher = newSearcher()
		h.wholeSearcher.onDisk = h.onDisk
		h.wholeSearcher.whole = &wholeSearch{context.Background(), newPathSet(waysInto(h.visible())...)}
	}
	return h.wholeSearcher
}
