package automaton

import (
	"cmp"
	"slices"
)

// partition divides states into classes. The members of a class lie together in states.
type partition struct {
	states []State
	place  []int32 // Where each state lies in states.
	class  []int32
	spans  []span // Where each class lies.
	// moved collects the states whose class changed.
	moved []State
}

type span struct{ start, end int32 }

func (s span) size() int32 { return s.end - s.start }

func newPartition(size int) *partition {
	p := &partition{states: make([]State, size), class: make([]int32, size), spans: []span{{0, int32(size)}}}
	for at := range p.states {
		p.states[at] = State(at)
	}
	p.place = slices.Clone(p.states)
	return p
}

func (p *partition) size(class int32) int32 { return p.spans[class].size() }

// split parts the dirty members of a class by their key. The other members are one more part: each dirty one leads
// to a class that is newer than any of theirs.
func (p *partition) split(class int32, dirty []State, keyOf func(State) int32) {
	type keyed struct {
		key int32
		at  State
	}
	members := make([]keyed, len(dirty))
	for index, at := range dirty {
		if members[index].at = at; len(dirty) > 1 {
			members[index].key = keyOf(at)
		}
	}
	slices.SortFunc(members, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })

	whole := p.spans[class]
	var parts []span
	next := whole.start
	for index, member := range members {
		if index == 0 || member.key != members[index-1].key {
			parts = append(parts, span{next, next})
		}
		p.put(member.at, next)
		next++
		parts[len(parts)-1].end = next
	}
	parts = append(parts, span{next, whole.end})

	largest := slices.MaxFunc(parts, func(a, b span) int { return cmp.Compare(a.size(), b.size()) })
	p.spans[class] = largest
	for _, part := range parts {
		if part == largest || part.size() == 0 {
			continue
		}
		for _, at := range p.states[part.start:part.end] {
			p.class[at] = int32(len(p.spans))
			p.moved = append(p.moved, at)
		}
		p.spans = append(p.spans, part)
	}
}

func (p *partition) put(at State, place int32) {
	displaced, from := p.states[place], p.place[at]
	p.states[place], p.states[from] = at, displaced
	p.place[displaced], p.place[at] = from, place
}
