package encode

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine/automaton"
)

// pack writes each vertex at its state.
func (g *graph) pack(states []uint32, size int) Tables {
	tables := make(Tables, 4*size)
	put := func(index, cell uint32) { binary.LittleEndian.PutUint32(tables[4*index:], cell) }

	for id := 1; id < len(g.vertices); id++ {
		at, state := g.vertices[id], states[id]
		otherwise := states[at.otherwise] << CellShift
		if g.settles(at.otherwise) {
			otherwise |= CellSettled
		}
		put(state+StateOtherwise, otherwise)
		put(state+StateVerdict, at.verdict<<CellShift)
		put(state+StateExtra, (at.denyClass|states[at.ports])<<CellShift)
		for _, edge := range at.edges {
			put(state+StateEdges+uint32(edge.Char), states[at.offset+edge.To]<<CellShift|CellEdge|uint32(edge.Char))
		}
	}
	for root, id := range g.roots {
		length := len(strings.TrimSuffix(RootPaths[root], "/"))
		put(HeaderRoots+uint32(root), uint32(length)<<StateBits|states[id])
	}
	for key, allowed := range g.words {
		put(uint32(HeaderWords+key), allowed)
	}
	return tables
}

// placeStates lays the vertices over one another, each in the gaps of the ones before it. It returns each vertex's
// state, and the number of cells. It never looks back, so its time is linear.
func (g *graph) placeStates() (states []uint32, size int, err error) {
	states = make([]uint32, len(g.vertices))
	var taken []bool
	next := HeaderEnd
	for id := 1; id < len(g.vertices); id++ {
		if next+2*stateSpan > MaxCells {
			return nil, 0, fmt.Errorf("the rules need more than %d MiB of kernel tables: use fewer, or shorter ones", 4*MaxCells>>20)
		}
		if missing := next + 2*stateSpan - len(taken); missing > 0 {
			taken = append(taken, make([]bool, missing)...)
		}
		edges := g.vertices[id].edges
		for slices.Contains(taken[next:next+StateEdges], true) ||
			slices.ContainsFunc(edges, func(edge automaton.Edge) bool { return taken[next+StateEdges+int(edge.Char)] }) {
			next++
		}
		for _, edge := range edges {
			taken[next+StateEdges+int(edge.Char)] = true
		}
		states[id] = uint32(next)
		next += StateEdges
	}
	return states, next - StateEdges + stateSpan, nil
}
