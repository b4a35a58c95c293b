package refine

import (
	"path"

	"github.com/intentd/intentd/refine/automaton"
)

// pinningRule finds the deny rule that covers something beneath one of two folders and not beneath the other.
func (p *Policy) pinningRule(from, to string) (layer int, rule *Rule) {
	paths, _ := p.Paths()
	denyClasses := paths.denyClasses()
	type step struct {
		one, other automaton.State
		suffix     string
	}
	queue := []step{{paths.Step(paths.Walk(from), '/'), paths.Step(paths.Walk(to), '/'), ""}}
	seen := map[[2]int32]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if paths.Label(at.one) != automaton.NoLabel {
			if layer, rule = outermostDifference(p.denials(path.Join(from, at.suffix)), p.denials(path.Join(to, at.suffix))); rule != nil {
				return layer, rule
			}
		}
		for char := byte(1); char != 0; char++ {
			one, other := paths.Step(at.one, char), paths.Step(at.other, char)
			classes := [2]int32{denyClasses[one], denyClasses[other]}
			if classes[0] != classes[1] && !seen[classes] {
				seen[classes] = true
				queue = append(queue, step{one, other, at.suffix + string([]byte{char})})
			}
		}
	}
	return baselineLayer, nil
}

func outermostDifference(one, other map[denial]*Rule) (layer int, rule *Rule) {
	for _, sides := range [...][2]map[denial]*Rule{{one, other}, {other, one}} {
		for denied, by := range sides[0] {
			if sides[1][denied] == nil && (rule == nil || denied.layer < layer || denied.layer == layer && by.Line < rule.Line) {
				layer, rule = denied.layer, by
			}
		}
	}
	return layer, rule
}
