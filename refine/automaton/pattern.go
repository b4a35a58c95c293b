// Package automaton matches paths against many patterns at once, at a cost that ignores their number.
//
// A path is read as its bytes, the root being the empty string. A [Matcher] simulates the patterns; a [DFA] is the
// same machine with every state worked out ahead.
package automaton

import (
	"cmp"
	"slices"
	"strings"
)

// Pattern matches the paths that start with Base, taken literally, and go on with Glob.
// Unless Exact, it also matches everything beneath them. A match yields Tag.
type Pattern struct {
	Base  string
	Glob  string
	Exact bool
	Tag   int
	// Independent promises, for all patterns of the tag, that the [Meaning] with the tag follows from the meaning
	// without it. Such tags need not be tried in every combination.
	Independent bool
}

// node is a position in one or more patterns. Patterns that start alike share nodes.
type node struct {
	edges []edge // Sorted by token.
	kind  token  // The token that leads here.
	// resume is where a token of kind insideNames goes on a slash.
	resume nodeID
	ends   []int32 // The patterns that end here.
	origin int32   // The first pattern that came here.
}

type nodeID = int32

type edge struct {
	token token
	to    nodeID
}

// token is a byte, or one of the wildcards below.
type token int16

const (
	oneByte token = 256 + iota // ?
	// The rest can match nothing, so they are entered without reading a byte.
	withinName  // *
	acrossNames // **
	afterNames  // **/ at the start of a name, once it is behind us
	insideNames // the same, while it is still consuming names
)

// Matcher holds a set of patterns. It is safe for concurrent use.
type Matcher struct {
	patterns []Pattern
	nodes    []node
}

// New indexes the patterns, in time linear in their length.
func New(patterns []Pattern) *Matcher {
	matcher := &Matcher{patterns: patterns, nodes: make([]node, 1, 1+len(patterns))}
	var previous string
	trail := []nodeID{0} // The node after each byte of the previous base, since the next one mostly starts alike.
	for index, pattern := range patterns {
		base := strings.TrimSuffix(pattern.Base, "/")
		trail = trail[:1+commonLength(previous, base)]
		for _, char := range []byte(base[len(trail)-1:]) {
			trail = append(trail, matcher.child(trail[len(trail)-1], token(char), int32(index)))
		}
		matcher.finish(trail[len(base)], int32(index))
		previous = base
	}
	return matcher
}

func commonLength(a, b string) (length int) {
	if strings.HasPrefix(a, b) {
		return len(b)
	}
	for length < len(a) && a[length] == b[length] {
		length++
	}
	return length
}

// finish adds the rest of a pattern, from the node where its base ends.
func (m *Matcher) finish(at nodeID, index int32) {
	pattern := m.patterns[index]
	if pattern.Glob != "" {
		at = m.addGlob(m.child(at, '/', index), pattern.Glob, index)
	}
	m.nodes[at].ends = append(m.nodes[at].ends, index)
}

func (m *Matcher) addGlob(at nodeID, glob string, index int32) nodeID {
	for nameStart := true; glob != ""; {
		stars := len(glob) - len(strings.TrimLeft(glob, "*"))
		read := max(stars, 1)
		switch {
		case stars > 1 && nameStart && strings.HasPrefix(glob[stars:], "/"):
			inside := m.child(at, insideNames, index)
			at = m.child(at, afterNames, index)
			m.nodes[inside].resume = at
			read++
		case stars > 1:
			at = m.child(at, acrossNames, index)
		case stars == 1:
			at = m.child(at, withinName, index)
		case glob[0] == '?':
			at = m.child(at, oneByte, index)
		default:
			at = m.child(at, token(glob[0]), index)
		}
		nameStart, glob = glob[read-1] == '/', glob[read:]
	}
	return at
}

// child returns the node that kind leads to, made if need be. A child's id is above its parent's.
func (m *Matcher) child(parent nodeID, kind token, origin int32) nodeID {
	edges := m.nodes[parent].edges
	place, found := slices.BinarySearchFunc(edges, kind, func(e edge, t token) int { return cmp.Compare(e.token, t) })
	if found {
		return edges[place].to
	}
	made := nodeID(len(m.nodes))
	m.nodes[parent].edges = slices.Insert(edges, place, edge{kind, made})
	m.nodes = push(m.nodes, node{kind: kind, origin: origin})
	return made
}
