package refine

import "cmp"

// OperationPolicy decides actions under every layer of an authority. It is safe for concurrent use.
type OperationPolicy struct {
	layers     []Layer
	operations []*Operations
}

// Admission says what an admitted action still has to go through.
type Admission struct {
	// Counted is set when a ceiling applies, so that the action has to be charged.
	Counted bool
	// Approval is the outermost declaration that asks for approval, if one does, and ApprovalLayer its layer.
	Approval      *Intent
	ApprovalLayer *Layer
}

// CompileOperations indexes the operations of each layer.
func CompileOperations(authority Authority) *OperationPolicy {
	policy := &OperationPolicy{layers: authority.Layers}
	for at := range authority.Layers {
		policy.operations = append(policy.operations, NewOperations(authority.Layers[at].Operations))
	}
	return policy
}

// Refine admits an action that every layer admits, and otherwise returns the refusal of the first that doesn't.
func (p *OperationPolicy) Refine(action *Action, spent Spent) (Admission, *Refusal) {
	if len(p.layers) == 0 {
		refusal := NewOperations(nil).undeclaredToken(action)
		refusal.Fix = nil
		return Admission{}, refusal
	}
	var admission Admission
	for at, operations := range p.operations {
		declaration, refusal := operations.Refine(action, spent)
		if refusal != nil {
			return Admission{}, p.layers[at].PlaceRefusal(refusal)
		}
		admission.Counted = admission.Counted || len(declaration.Ceilings) > 0
		if declaration.Approval && admission.Approval == nil {
			admission.Approval, admission.ApprovalLayer = declaration, &p.layers[at]
		}
	}
	return admission, nil
}

// Layers returns each layer's operations, from the outermost.
func (p *OperationPolicy) Layers() []*Operations { return p.operations }

// PlaceRefusal says that a refusal about an operation or a tool comes from this layer.
func (l *Layer) PlaceRefusal(refusal *Refusal) *Refusal {
	refusal.Layer, refusal.File, refusal.Source = l.Kind, l.File, l.Source
	refusal.Line = cmp.Or(refusal.Line, l.Lines.Operations, 1)
	refusal.Intent = cmp.Or(refusal.Intent, l.Objective)
	if l.Kind != KindIntent {
		refusal.Fix = nil
	}
	return refusal
}
