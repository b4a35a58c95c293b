package automaton

import (
	"encoding/binary"
	"slices"
)

// A front is where the patterns stand after some bytes, whatever matched in the folders above. Patterns that start
// with ** make the same fronts in every kind of folder, so each front is worked out once and serves many states.
type front struct {
	active span // In fronts.pool.
	moves  span // In fronts.moves. It is empty until they are asked for.
	name   nameSoFar

	// The tags that match if the name ends here, if the path does, and whatever the rest of the name.
	atSlash, atEnd, atStar tagSet
	// open has the tags that can still match. It is manyTags along a literal path too, where merging gains nothing.
	open tagSet
}

type frontID = int32

// noFront is where a byte leads that no well-formed path has there.
const noFront frontID = -1

type move struct {
	char byte
	to   frontID
}

// nameSoFar tracks just enough of the current name to tell a well-formed path.
type nameSoFar byte

const (
	nameProper nameSoFar = iota
	nameEmpty
	nameDot
	nameDotDot
)

func (n nameSoFar) after(char byte) nameSoFar {
	switch {
	case char == '/':
		return nameEmpty
	case char == '.' && (n == nameEmpty || n == nameDot):
		return n + 1
	default:
		return nameProper
	}
}

type fronts struct {
	*Matcher
	tags *tagSets
	// For each node: the tags of the patterns that go through it, and whether a wildcard leads to it.
	open []tagSet
	wild []bool

	all   []front
	known map[string]frontID
	pool  []nodeID
	moves []move

	// Buffers.
	next       []nodeID
	key, chars []byte
}

func newFronts(m *Matcher, tags *tagSets) *fronts {
	return &fronts{
		Matcher: m, tags: tags, open: m.openTags(tags), wild: m.following(oneByte),
		all: make([]front, 0, len(m.nodes)), known: make(map[string]frontID, len(m.nodes)),
	}
}

func (f *fronts) active(id frontID) []nodeID {
	return f.pool[f.all[id].active.start:f.all[id].active.end]
}

// movesOf returns first the move on any byte that no pattern mentions here, and then the others, in order.
func (f *fronts) movesOf(id frontID) []move {
	if f.all[id].moves.size() == 0 {
		start := int32(len(f.moves))
		chars := f.mentioned(id)
		f.moves = push(f.moves, f.move(id, otherThan(chars)))
		for _, char := range chars {
			f.moves = push(f.moves, f.move(id, char))
		}
		f.all[id].moves = span{start, int32(len(f.moves))}
	}
	return f.moves[f.all[id].moves.start:f.all[id].moves.end]
}

func (f *fronts) mentioned(id frontID) []byte {
	f.chars = append(f.chars[:0], '/')
	if f.all[id].name.after('.') != nameProper {
		f.chars = append(f.chars, '.')
	}
	for _, at := range f.active(id) {
		for _, out := range f.nodes[at].edges {
			if out.token < oneByte {
				f.chars = append(f.chars, byte(out.token))
			}
		}
	}
	slices.Sort(f.chars)
	return slices.Compact(f.chars)
}

// otherThan picks a byte to stand for all the rest, or NUL if there is none. It shows in witnesses, so a letter is best.
func otherThan(sorted []byte) byte {
	for offset := range 256 {
		char := byte('a' + (offset+'x'-'a')%26)
		if offset >= 26 {
			char = byte('a' + offset)
		}
		if _, taken := slices.BinarySearch(sorted, char); !taken && char != 0 {
			return char
		}
	}
	return 0
}

func (f *fronts) move(from frontID, char byte) move {
	name := f.all[from].name
	if char == 0 || char == '/' && name != nameProper {
		return move{char, noFront}
	}
	f.next = f.step(f.next[:0], f.active(from), char)
	return move{char, f.intern(f.next, name.after(char))}
}

// without drops the patterns whose tags already cover the path, since they can add nothing.
func (f *fronts) without(id frontID, covered tagSet) frontID {
	f.next = slices.DeleteFunc(append(f.next[:0], f.active(id)...), func(at nodeID) bool { return f.tags.includes(covered, f.open[at]) })
	if len(f.next) == len(f.active(id)) {
		return id
	}
	return f.intern(f.next, f.all[id].name)
}

func (f *fronts) intern(active []nodeID, name nameSoFar) frontID {
	f.key = append(f.key[:0], byte(name))
	for _, at := range active {
		f.key = binary.AppendUvarint(f.key, uint64(at))
	}
	id, known := f.known[string(f.key)]
	if !known {
		id = frontID(len(f.all))
		f.known[string(f.key)] = id
		f.all = push(f.all, f.describe(active, name))
	}
	return id
}

func (f *fronts) describe(active []nodeID, name nameSoFar) front {
	made := front{active: span{int32(len(f.pool)), int32(len(f.pool) + len(active))}, name: name}
	for _, at := range active {
		f.pool = push(f.pool, at)
		for _, index := range f.nodes[at].ends {
			pattern := &f.patterns[index]
			if made.atEnd = f.tags.with(made.atEnd, pattern.Tag); pattern.Exact {
				continue
			}
			if made.atSlash = f.tags.with(made.atSlash, pattern.Tag); f.nodes[at].kind == withinName {
				made.atStar = f.tags.with(made.atStar, pattern.Tag)
			}
		}
	}
	if slices.ContainsFunc(active, func(at nodeID) bool { return !f.wild[at] }) {
		made.open = manyTags
	}
	for _, at := range active {
		made.open = f.tags.fewOf(made.open, f.open[at])
	}
	return made
}

// push appends, and doubles a full list. Touching fresh memory is much of the cost of a DFA, and append's smaller
// steps would touch five times its size.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)), list...)
	}
	return append(list, item)
}
