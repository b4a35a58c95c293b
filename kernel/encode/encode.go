// Package encode compiles a policy to the tables that the guest's kernel decides by.
//
// It holds no rule of its own. It splits paths, hosts and ports into classes that the policy can't tell apart, and
// asks the policy about one member of each.
package encode

import (
	"encoding/binary"

	"github.com/intentd/intentd/refine"
)

// Tables is inert data: little-endian 32-bit cells.
type Tables []byte

// Cell returns the cell at an index.
func (t Tables) Cell(index int) uint32 { return binary.LittleEndian.Uint32(t[4*index:]) }

// Encode compiles a policy. A rule that makes the tables too large is reported as a [*refine.RuleError].
func Encode(policy *refine.Policy) (Tables, error) {
	g, err := newGraph(policy)
	if err != nil {
		return nil, err
	}
	g.addPaths(policy)
	states, size, err := g.placeStates()
	if err != nil {
		return nil, err
	}
	g.addDenyClasses()
	return g.pack(states, size), nil
}

// Fits returns the error that Encode would, at about half its cost.
func Fits(policy *refine.Policy) error {
	g, err := newGraph(policy)
	if err != nil || len(g.vertices)+g.paths.Len() < alwaysFits {
		return err
	}
	g.addPaths(policy)
	_, _, err = g.placeStates()
	return err
}
