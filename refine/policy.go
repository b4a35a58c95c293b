package refine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Policy is an authority indexed for deciding syscalls. It is safe for concurrent use.
type Policy struct {
	authority Authority
	paths     pathIndex
	peers     peerIndex
	words     map[keyWord][]placed

	pathAutomaton func() (PathAutomaton, error)
	web           func() *webIndex // Built when it is first asked, which only the host does.
}

type keyWord struct {
	key  Key
	word string
}

// placed is a rule and where it stands.
type placed struct {
	*Rule
	layer int // An index into Layers, or baselineLayer.
	deny  bool
}

const baselineLayer = -1

// RuleError says that a rule can't be enforced.
type RuleError struct {
	File string
	Line int
	Err  error
}

func (e *RuleError) Error() string {
	return fmt.Sprintf("%s:%d: %v", Printable(e.File), e.Line, e.Err)
}

func (e *RuleError) Unwrap() error { return e.Err }

// Compile indexes an authority, in time linear in its rules. The authority must not change afterwards.
func Compile(authority Authority) (*Policy, error) {
	if len(authority.Layers) > MaxLayers {
		return nil, fmt.Errorf("the authority has %d layers, and the limit is %d: re-anchor it", len(authority.Layers), MaxLayers)
	}
	policy := &Policy{authority: authority, words: map[keyWord][]placed{}}
	rules := place(nil, baselineLayer, authority.Baseline.Allow, authority.Baseline.Deny)
	for index, layer := range authority.Layers {
		rules = place(rules, index, layer.Allow, layer.Deny)
	}

	var pathRules, peerRules []placed
	for _, rule := range rules {
		if err := rule.validate(); err != nil {
			return nil, policy.blame(rule, err)
		}
		switch {
		case rule.Word != "":
			at := keyWord{rule.Key, rule.Word}
			policy.words[at] = append(policy.words[at], rule)
		case rule.Key.TakesPath():
			pathRules = append(pathRules, rule)
		default:
			peerRules = append(peerRules, rule)
		}
	}
	policy.paths.build(pathRules)
	policy.peers.build(peerRules)
	policy.pathAutomaton = sync.OnceValues(policy.buildPathAutomaton)
	policy.web = sync.OnceValue(func() *webIndex { return indexWeb(authority.Layers) })
	return policy, nil
}

func place(rules []placed, layer int, allow, deny []Rule) []placed {
	for index := range allow {
		rules = append(rules, placed{&allow[index], layer, false})
	}
	for index := range deny {
		rules = append(rules, placed{&deny[index], layer, true})
	}
	return rules
}

func (r placed) validate() error {
	var valid bool
	switch {
	case r.Word != "":
		valid = slices.Contains(r.Key.Words(), r.Word) || r.Key == Exec && r.Word == Readable && !r.deny
	case r.Key.TakesPath():
		valid = resolved(r.Path.Base) && !strings.Contains(r.Path.Glob, "\x00")
	case r.Key.TakesEndpoint():
		valid = r.Endpoint.Protocols != 0 && r.Endpoint.FirstPort <= r.Endpoint.LastPort
	}
	if !valid {
		return errors.New("it is not something that this key can name")
	}
	return nil
}

func (p *Policy) blame(rule placed, err error) error {
	file := string(KindBaseline)
	if rule.layer != baselineLayer {
		file = p.authority.Layers[rule.layer].File
	}
	return &RuleError{File: file, Line: rule.Line, Err: fmt.Errorf("%s %q: %w", rule.Key, rule.Text, err)}
}

// Authority returns what the policy was compiled from.
func (p *Policy) Authority() Authority { return p.authority }
