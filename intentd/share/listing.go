package share

import (
	"cmp"
	"hash/fnv"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// listed is a name and its position. The guest opens folders without the host, so a position must mean the same in
// every listing, whatever was added or removed since: it is a hash of the name.
type listed struct {
	position uint64
	name     string
}

var dots = []listed{{1, "."}, {2, ".."}}

func positionOf(name string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	return hash.Sum64()>>2 + uint64(len(dots)) + 1
}

func byPosition(a, b listed) int { return cmp.Compare(a.position, b.position) }

// listing is a folder's names after some position, in order. It is all of them unless there are very many.
type listing struct {
	after uint64
	items []listed
	cut   bool
}

// listings keeps the folders that the guest is part of the way through.
type listings struct {
	*simplelru.LRU[*node, listing]
	names int
	limit int // maxListed, except in tests
}

func newListings() *listings {
	l := &listings{limit: maxListed}
	l.LRU, _ = simplelru.NewLRU(maxListings, func(_ *node, gone listing) { l.names -= len(gone.items) }) // The size is positive.
	return l
}

// next returns some of the names that follow a position, or none at the folder's end.
func (l *listings) next(folder *node, position uint64, names func(visit func(string)) error) ([]listed, error) {
	if kept, found := l.Get(folder); found && position != 0 && position >= kept.after {
		start, at := slices.BinarySearchFunc(kept.items, listed{position: position}, byPosition)
		if at {
			start++
		}
		if start < len(kept.items) {
			return kept.items[start:], nil
		}
		if !kept.cut {
			l.Remove(folder)
			return nil, nil
		}
	}
	l.Remove(folder)
	fresh, err := l.read(position, names)
	if err != nil {
		return nil, err
	}
	l.Add(folder, fresh)
	for l.names += len(fresh.items); l.names > 2*l.limit; {
		l.RemoveOldest()
	}
	return fresh.items, nil
}

func (l *listings) read(after uint64, names func(visit func(string)) error) (listing, error) {
	found := listing{after: after, items: slices.Clone(dots[min(after, uint64(len(dots))):])}
	trim := func() {
		slices.SortFunc(found.items, byPosition)
		if found.items = slices.Compact(found.items); len(found.items) > l.limit {
			found.items, found.cut = slices.Delete(found.items, l.limit, len(found.items)), true
		}
	}
	err := names(func(name string) {
		if position := positionOf(name); position > after {
			if found.items = append(found.items, listed{position, name}); len(found.items) == 2*l.limit {
				trim()
			}
		}
	})
	trim()
	return found, err
}
