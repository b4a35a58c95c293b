package refine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Excess shows that a child admits something that its parent doesn't.
type Excess struct {
	// Line is that of the child's rule or operation that admits the witness.
	Line int
	// The witness is an Access or, if Operation is set, that operation's.
	Access    Access
	Operation *OperationExcess
	// Refusal is the parent's answer to the witness.
	Refusal *Refusal
}

// Witness spells the action that the child admits and the parent refuses.
func (e *Excess) Witness() string {
	if e.Operation != nil {
		return e.Operation.Witness.String()
	}
	if peer := e.Access.Peer; peer.Name != "" && peer.Addr.IsValid() {
		return fmt.Sprintf("%s %s, when that name leads to %s", e.Access.Key, e.Access.Target(), peer.Addr)
	}
	return fmt.Sprintf("%s %s", e.Access.Key, e.Access.Target())
}

// SystemOnly is the baseline that layers are compared under. Every real one reads /usr, and without that
// "exec: readable" would seem to allow nothing.
var SystemOnly = Baseline{Allow: []Rule{{Key: Read, Path: Path{Base: "/usr"}, Text: "the system"}}}

// Under returns the layer as it acts beneath a parent, whose denies and constraints it inherits.
func (l Layer) Under(parent Layer) Layer {
	l.Deny = slices.Concat(l.Deny, parent.Deny)
	l.Web.Limits = slices.Concat(l.Web.Limits, parent.Web.Limits)
	l.InternalOnly = l.InternalOnly || parent.InternalOnly
	return l
}

// Narrows returns nil if the parent admits everything that the child, under it, admits. The answer is exact.
// The error is a [*RuleError].
func Narrows(child, parent Layer) (*Excess, error) {
	if excess, err := narrowsRules(child, parent); excess != nil || err != nil {
		return excess, err
	}
	if excess := narrowsOperations(child.Operations, parent.Operations); excess != nil {
		return &Excess{Line: excess.Declaration.Line, Operation: excess, Refusal: parent.PlaceRefusal(excess.Refusal)}, nil
	}
	if line, err := narrowsGate(&child, &parent); err != nil {
		return nil, &RuleError{File: child.File, Line: line, Err: err}
	}
	return nil, narrowsSecrets(&child, &parent)
}

// narrowsRules tries a smaller question first. The child inherits every deny, so it is within the parent if its allows
// are within some of the parent's. That spares the usual case most of its automaton.
func narrowsRules(child, parent Layer) (*Excess, error) {
	if excess, err := findExcess(Layer{Allow: child.Allow}, Layer{Allow: likelyToCover(parent.Allow, child.Allow)}); excess == nil && err == nil {
		return nil, nil
	}
	return findExcess(child, parent)
}

// likelyToCover leaves out the rules on a path or a host that none of the inner rules starts at or beneath.
func likelyToCover(outer, inner []Rule) (likely []Rule) {
	places := map[string]bool{"": true}
	for _, rule := range inner {
		places[rule.Endpoint.Name] = true
		for folder := rule.Path.Base; !places[folder]; folder = path.Dir(folder) {
			places[folder] = true
		}
	}
	for at := range outer {
		rule := &outer[at]
		if places[rule.Path.Base] && (places[rule.Endpoint.Name] || strings.Contains(rule.Endpoint.Name, "*")) {
			likely = append(likely, *rule)
		}
	}
	return likely
}

// findExcess puts one access of each class to both layers.
func findExcess(child, parent Layer) (*Excess, error) {
	compile := func(layers ...Layer) (*Policy, error) {
		return Compile(Authority{Baseline: SystemOnly, Layers: layers})
	}
	both, bothErr := compile(parent, child)
	inner, innerErr := compile(child.Under(parent))
	outer, outerErr := compile(parent)
	if err := cmp.Or(bothErr, innerErr, outerErr); err != nil {
		return nil, err
	}
	accesses, err := both.representatives(inner, outer)
	if err != nil {
		return nil, err
	}
	for access := range accesses {
		if result := inner.decide(access); result.cause == admitted && !outer.Admits(access) {
			return &Excess{Line: result.rule.Line, Access: access, Refusal: outer.Refine(access)}, nil
		}
	}
	return nil, nil
}
