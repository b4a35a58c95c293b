package automaton

import (
	"cmp"
	"maps"
	"slices"
)

// TooComplexError says that the patterns need more states than the limits allow.
type TooComplexError struct {
	// Suspects has the indexes of the patterns to blame, the likeliest first.
	Suspects []int32
}

func (*TooComplexError) Error() string {
	return "these patterns overlap in too many ways to be enforced: use fewer wildcards, or start them in a narrower folder"
}

// subset is what a DFA state stands for.
type subset struct {
	front   frontID
	covered tagSet // The tags of patterns that matched a folder above.
}

type determinizer struct {
	fronts *fronts
	tags   *tagSets
	merger *merger

	dfa     DFA
	subsets []subset // For each state.
	known   stateIndex
	labels  map[tagSet]Label
	work    int
}

// Determinize works out every state, breadth first. The error is a [*TooComplexError].
// Given a meaning, it makes fewer: paths with one label then mean the same, but may match different tags.
func (m *Matcher) Determinize(meaning Meaning) (*DFA, error) {
	m = m.withSharedTails()
	size := m.size()
	stateLimit := min(spareStates+statesPerNode*size, maxStates)
	workLimit := min(spareWork+workPerNode*size, maxWork)

	expected := min(2*size, maxStates)
	tags := newTagSets()
	d := determinizer{
		fronts: newFronts(m, tags), tags: tags, merger: newMerger(m.patterns, tags, meaning), labels: map[tagSet]Label{},
		known:   stateIndex{others: make(map[subset]State, min(size-len(m.nodes), maxStates))},
		subsets: make([]subset, 1, 1+expected),
		dfa:     DFA{states: append(make([]state, 0, 1+expected), state{label: NoLabel}), edges: make([]Edge, 0, 2*expected)},
	}
	d.add(subset{front: d.fronts.intern(m.enter(nil, 0), nameProper)}, Dead, 0)
	for from := Root; int(from) < len(d.subsets); from++ {
		if len(d.subsets) > stateLimit || d.work > workLimit {
			return nil, &TooComplexError{Suspects: d.suspects()}
		}
		d.expand(from)
	}
	return &d.dfa, nil
}

// size counts the nodes. One that follows a ** counts many times, since it recurs in each kind of folder beneath.
func (m *Matcher) size() int {
	size := len(m.nodes)
	for id, recurs := range m.following(acrossNames) {
		if recurs && m.nodes[id].kind < oneByte {
			size += recurrences
		}
	}
	return size
}

// following marks the nodes that can be reached through a wildcard at least as wide as the one given.
func (m *Matcher) following(wildcard token) []bool {
	follows := make([]bool, len(m.nodes))
	for id := range m.nodes {
		for _, out := range m.nodes[id].edges {
			follows[out.to] = follows[out.to] || follows[id] || out.token >= wildcard
		}
	}
	return follows
}

// expand fills in one state's transitions.
func (d *determinizer) expand(from State) {
	moves := d.fronts.movesOf(d.subsets[from].front)
	otherwise := d.follow(from, moves[0])
	for _, by := range moves[1:] {
		if to := d.follow(from, by); to != otherwise {
			d.dfa.edges = push(d.dfa.edges, Edge{by.char, to})
		}
	}
	d.dfa.states[from].otherwise = otherwise
	d.dfa.states[from].edgesEnd = int32(len(d.dfa.edges))
}

func (d *determinizer) follow(from State, by move) State {
	if by.to == noFront || from == Root && by.char != '/' {
		return Dead
	}
	current := d.subsets[from]
	here, there := &d.fronts.all[current.front], &d.fronts.all[by.to]
	d.work += int(1 + here.active.size() + there.active.size())

	covered := d.tags.union(current.covered, there.atStar)
	if by.char == '/' {
		covered = d.tags.union(covered, here.atSlash)
	}
	return d.intern(subset{by.to, covered}, from, by.char)
}

func (d *determinizer) intern(at subset, parent State, char byte) State {
	found := d.known.get(at)
	if found != Dead {
		return found
	}
	simplest := d.simplify(at)
	if found = d.known.get(simplest); found == Dead {
		found = d.add(simplest, parent, char)
		d.known.set(simplest, found)
	}
	if simplest != at {
		d.known.set(at, found)
	}
	return found
}

// simplify returns the subset that stands for all those with the same future.
func (d *determinizer) simplify(at subset) subset {
	for {
		at.covered = d.merger.merge(at.covered, d.fronts.all[at.front].open)
		fewer := d.fronts.without(at.front, at.covered)
		if fewer == at.front {
			return at
		}
		at.front = fewer
	}
}

func (d *determinizer) add(at subset, parent State, char byte) State {
	made := State(len(d.subsets))
	d.subsets = push(d.subsets, at)
	d.dfa.states = push(d.dfa.states, state{label: d.label(at, made), parent: parent, char: char})
	return made
}

func (d *determinizer) label(at subset, id State) Label {
	front := &d.fronts.all[at.front]
	if front.name != nameProper {
		return NoLabel
	}
	tags := d.tags.union(at.covered, front.atEnd)
	label, known := d.labels[tags]
	if !known {
		label = Label(len(d.dfa.first))
		if id != Root { // The root is a poor witness for any other path.
			d.labels[tags] = label
		}
		d.dfa.first = append(d.dfa.first, id)
	}
	return label
}

// suspects ranks patterns by how many of their nodes the last states hold.
func (d *determinizer) suspects() []int32 {
	held := map[int32]int{}
	for _, at := range d.subsets[max(len(d.subsets)-statesBlamed, 0):] {
		for _, id := range d.fronts.active(at.front) {
			held[d.fronts.nodes[id].origin]++
		}
	}
	return slices.SortedFunc(maps.Keys(held), func(a, b int32) int {
		return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(b, a))
	})
}

// stateIndex finds a subset's state. A front along a literal path has only one, which is kept out of the map.
type stateIndex struct {
	first  []coveredState // For each front.
	others map[subset]State
}

type coveredState struct {
	covered tagSet
	state   State
}

// get returns Dead for a subset that is new.
func (x *stateIndex) get(at subset) State {
	if int(at.front) >= len(x.first) {
		return Dead
	}
	if first := x.first[at.front]; first.state == Dead || first.covered == at.covered {
		return first.state
	}
	return x.others[at]
}

func (x *stateIndex) set(at subset, state State) {
	for int(at.front) >= len(x.first) {
		x.first = push(x.first, coveredState{})
	}
	if first := &x.first[at.front]; first.state == Dead {
		*first = coveredState{at.covered, state}
	} else {
		x.others[at] = state
	}
}
