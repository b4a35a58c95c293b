package encode

import (
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/automaton"
)

// graph is the tables before they are packed. Vertex 0 refuses everything.
type graph struct {
	vertices []vertex
	roots    map[Root]vertexID
	words    [refine.NumKeys]uint32

	// The states of paths are the vertices from pathOffset on.
	paths      refine.PathAutomaton
	pathOffset vertexID
}

type vertexID = int32

type vertex struct {
	// An edge leads to its To, plus offset: the edges of a DFA are used where they lie.
	edges     []automaton.Edge
	offset    vertexID
	otherwise vertexID
	verdict   uint32
	denyClass uint32
	ports     vertexID
}

// newGraph does all that can fail on a rule, and adds all but the paths.
func newGraph(policy *refine.Policy) (*graph, error) {
	g := &graph{vertices: make([]vertex, 1), roots: map[Root]vertexID{}}
	for key := range refine.NumKeys {
		for position, word := range key.Words() {
			if policy.Admits(refine.Access{Key: key, Word: word}) {
				g.words[key] |= 1 << position
			}
		}
	}
	g.roots[RootUnnamed] = g.addFinal(vertex{verdict: MayRead | MayWrite})
	var err error
	if g.paths, err = policy.Paths(); err != nil {
		return nil, err
	}
	return g, g.addHosts(policy)
}

func (g *graph) add(made vertex) vertexID {
	g.vertices = append(g.vertices, made)
	return vertexID(len(g.vertices) - 1)
}

// addFinal adds a vertex that no byte leaves.
func (g *graph) addFinal(made vertex) vertexID {
	made.otherwise = vertexID(len(g.vertices))
	return g.add(made)
}

// addDFA adds every state of an automaton, and returns the vertex of its state 0.
// describe gives the vertex for a state that ends a well-formed path.
func (g *graph) addDFA(dfa *automaton.DFA, describe func(automaton.Label) vertex) vertexID {
	offset := vertexID(len(g.vertices))
	g.vertices = append(g.vertices, make([]vertex, dfa.Len())...)
	for state := range automaton.State(dfa.Len()) {
		made := &g.vertices[offset+state]
		if label := dfa.Label(state); label != automaton.NoLabel {
			*made = describe(label)
		}
		edges, otherwise := dfa.Transitions(state)
		made.edges, made.offset, made.otherwise = edges, offset, offset+otherwise
	}
	return offset
}

// settles reports whether only a slash leaves a vertex.
func (g *graph) settles(id vertexID) bool {
	at := g.vertices[id]
	return at.otherwise == id && (len(at.edges) == 0 || len(at.edges) == 1 && at.edges[0].Char == '/')
}
