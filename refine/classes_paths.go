package refine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/intentd/intentd/refine/automaton"
)

// pathKinds are the accesses that path rules can tell apart. The stronger keys come first, so that a witness uses the
// key of the rule behind it.
var pathKinds = [...]Access{{Key: Write}, {Key: Write, Folder: true}, {Key: Exec}, {Key: Read}, {Key: Exec, Interpreter: true}}

// PathAutomaton is a policy's path rules with every state worked out.
type PathAutomaton struct {
	*automaton.DFA
	// denyClasses has a class for each state. Only folders that move need it, so it is worked out on demand.
	denyClasses func() []int32
}

// Paths returns the automaton of the path rules, built at the first call. The error is a [*RuleError].
func (p *Policy) Paths() (PathAutomaton, error) { return p.pathAutomaton() }

// DenyClass is equal for two folders exactly if every layer's denies mean the same beneath both.
func (a PathAutomaton) DenyClass(folder automaton.State) int32 {
	return a.denyClasses()[a.Step(folder, '/')]
}

func (p *Policy) buildPathAutomaton() (PathAutomaton, error) {
	dfa, err := p.determinizePaths(false)
	if err != nil {
		return PathAutomaton{}, err
	}
	return PathAutomaton{dfa, sync.OnceValue(func() []int32 { return dfa.Classes(p.denyMeanings(dfa.Witnesses())) })}, nil
}

func (p *Policy) determinizePaths(byLayer bool) (*automaton.DFA, error) {
	dfa, err := p.paths.matcher.Determinize(func(found []int32) string { return p.pathMeaning(found, byLayer) })
	return dfa, p.blameComplexity(err, func(at int32) placed { return p.paths.patterns[at].placed })
}

// pathMeaning spells, for each kind of access, the verdict and the layers that deny; byLayer adds those that allow.
func (p *Policy) pathMeaning(found []int32, byLayer bool) string {
	var rules [usualMatches]placed
	var layers [usualMatches]int
	meaning := make([]byte, 0, 64)
	for _, access := range pathKinds {
		access, covering := p.coveringPath(access, pathMatches{&p.paths, found}, rules[:0])
		speaking := layers[:0]
		for _, rule := range covering {
			if rule.deny {
				speaking = append(speaking, 2*rule.layer)
			} else if byLayer {
				speaking = append(speaking, 2*rule.layer+1)
			}
		}
		slices.Sort(speaking)
		speaking = slices.Compact(speaking)
		meaning = binary.AppendVarint(strconv.AppendBool(meaning, p.judge(access, covering).cause == admitted), int64(len(speaking)))
		for _, layer := range speaking {
			meaning = binary.AppendVarint(meaning, int64(layer))
		}
	}
	return string(meaning)
}

// denyKinds are the accesses that deny rules can tell apart.
var denyKinds = [...]Access{{Key: Read}, {Key: Write}, {Key: Write, Folder: true}, {Key: Exec}}

// denial is one layer's refusal of one of denyKinds.
type denial struct{ layer, kind int }

// denials lists what is denied at a path, and by which rule.
func (p *Policy) denials(name string) map[denial]*Rule {
	matches := p.paths.match(name, nil)
	found := map[denial]*Rule{}
	for kind, access := range denyKinds {
		_, covering := p.coveringPath(access, matches, nil)
		for _, rule := range covering {
			if at := (denial{rule.layer, kind}); rule.deny && (found[at] == nil || rule.Line < found[at].Line) {
				found[at] = rule.Rule
			}
		}
	}
	return found
}

// denyMeanings numbers paths so that two get the same number exactly if each layer denies the same at both.
func (p *Policy) denyMeanings(names []string) []int32 {
	numbers := map[string]int32{}
	meanings := make([]int32, len(names))
	for index, name := range names {
		var parts []string
		for denied := range p.denials(name) {
			parts = append(parts, fmt.Sprint(denied))
		}
		slices.Sort(parts)
		meaning := strings.Join(parts, "")
		if _, known := numbers[meaning]; !known {
			numbers[meaning] = int32(len(numbers))
		}
		meanings[index] = numbers[meaning]
	}
	return meanings
}

// blameComplexity names the rule behind an automaton that grew too large.
func (p *Policy) blameComplexity(err error, ruleOf func(pattern int32) placed) error {
	if tooComplex, is := errors.AsType[*automaton.TooComplexError](err); is {
		for _, suspect := range tooComplex.Suspects {
			if rule := ruleOf(suspect); rule.layer != baselineLayer {
				return p.blame(rule, err)
			}
		}
	}
	return err
}
