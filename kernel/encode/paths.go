package encode

import (
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/automaton"
)

// questions pairs each bit of a verdict with the access that it answers.
var questions = map[uint32]refine.Access{
	MayRead:        {Key: refine.Read},
	MayWrite:       {Key: refine.Write},
	MayExec:        {Key: refine.Exec},
	MayWriteFolder: {Key: refine.Write, Folder: true},
	MayInterpret:   {Key: refine.Exec, Interpreter: true},
}

func (g *graph) addPaths(policy *refine.Policy) {
	witnesses := g.paths.Witnesses()
	verdicts := make([]uint32, len(witnesses))
	for label, witness := range witnesses {
		for bit, access := range questions {
			if access.Path = witness; policy.Admits(access) {
				verdicts[label] |= bit
			}
		}
	}

	g.pathOffset = g.addDFA(g.paths.DFA, func(label automaton.Label) vertex { return vertex{verdict: verdicts[label]} })
	for root, path := range RootPaths {
		g.roots[root] = g.pathOffset + g.paths.Walk(path)
	}
}

func (g *graph) addDenyClasses() {
	for state := range automaton.State(g.paths.Len()) {
		if g.paths.Label(state) != automaton.NoLabel {
			g.vertices[g.pathOffset+state].denyClass = uint32(g.paths.DenyClass(state))
		}
	}
}
