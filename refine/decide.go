package refine

import "slices"

// Refine decides one syscall. It returns nil if every layer admits it.
func (p *Policy) Refine(access Access) *Refusal {
	result := p.decide(access)
	if result.cause == admitted {
		return nil
	}
	refusal := p.explain(result)
	if name := access.Peer.Name; name != "" && result.access.Peer.Name == "" {
		refusal.Note = name + " resolves to this address, which an allowed name doesn't carry with it"
	}
	return refusal
}

// Admits is Refine for a caller that has no use for the reason.
func (p *Policy) Admits(access Access) bool { return p.decide(access).cause == admitted }

// AllowedBy returns the rule that admits an access, or nil if it is refused. The rule is that of the innermost layer
// that has one; the layer is nil for the baseline.
func (p *Policy) AllowedBy(access Access) (*Rule, *Layer) {
	switch result := p.decide(access); {
	case result.cause != admitted:
		return nil, nil
	case result.layer == baselineLayer:
		return result.rule, nil
	default:
		return result.rule, &p.authority.Layers[result.layer]
	}
}

// cause is why an access is refused. The zero value refuses.
type cause uint8

const (
	undecidable  cause = iota // Malformed, or nothing that a rule can name.
	undeclared                // No allow rule of the layer covers it.
	denied                    // A deny rule does.
	pinnedFolder              // Moving the folder would change what a deny rule covers.
	notInternal               // The address is public, and the layer is internal-only.
	admitted
)

// outcome is a decision, with the layer and the rule that made it.
type outcome struct {
	cause  cause
	access Access // The part that was refused: for a rename, one of its names.
	layer  int
	rule   *Rule
}

func cannotDecide(access Access) outcome {
	return outcome{cause: undecidable, access: access, layer: baselineLayer}
}

func (p *Policy) decide(access Access) outcome {
	switch {
	case len(p.authority.Layers) == 0:
	case access.Word != "":
		if slices.Contains(access.Key.Words(), access.Word) {
			return p.judge(access, p.words[keyWord{access.Key, access.Word}])
		}
	case access.Key == Write && access.To != "":
		return p.decideRename(access)
	case access.Key.TakesPath():
		return p.decidePath(access)
	case access.Key.TakesEndpoint():
		return p.decidePeer(access)
	}
	return cannotDecide(access)
}

// judge is the decision, given the rules that cover the access: deny wins, and silence refuses.
// The outermost layer that refuses is the one named.
func (p *Policy) judge(access Access, covering []placed) outcome {
	if rule := first(covering, baselineLayer, true); rule != nil {
		return outcome{denied, access, baselineLayer, rule}
	}
	result := outcome{admitted, access, baselineLayer, first(covering, baselineLayer, false)}
	baselineAllows := result.rule != nil
	for layer := range p.authority.Layers {
		if rule := first(covering, layer, true); rule != nil {
			return outcome{denied, access, layer, rule}
		}
		if rule := first(covering, layer, false); rule != nil {
			result.layer, result.rule = layer, rule
		} else if !baselineAllows {
			return outcome{undeclared, access, layer, nil}
		}
	}
	return result
}

// first returns a layer's earliest deny, or allow, among the covering rules.
func first(covering []placed, layer int, deny bool) *Rule {
	var earliest *Rule
	for _, rule := range covering {
		if rule.deny == deny && rule.layer == layer && (earliest == nil || rule.Line < earliest.Line) {
			earliest = rule.Rule
		}
	}
	return earliest
}
