package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// needsApproval is a call that the intent admits, but only with an operator's word.
type needsApproval struct {
	plan      *plan
	action    *refine.Action
	admission refine.Admission
	// closestGrant is why a minted grant doesn't admit it, if one came close.
	closestGrant *refine.Refusal
}

func (*needsApproval) Error() string { return "the call needs approval" }

// charge admits a call's actions and pays for them, in one transaction. A call with no ceiling to count and no approval
// to ask doesn't touch the store. approved is the call as an operator saw it, if one has approved it.
func (g *Gate) charge(ctx context.Context, r *rules, call, approved *plan) error {
	if approved != nil && !approved.covers(call) {
		return errors.New("the call no longer means what was approved: a path or the intent has changed meanwhile")
	}
	needsStore, err := r.admit(call.actions)
	if err != nil || !needsStore {
		return err
	}
	var drawn []*approval.Grant
	err = g.containers.Store().Update(ctx, func(tx *store.Tx) error {
		admissions, err := g.ledger.Charge(tx, r.operations, call.actions)
		for at, admission := range admissions {
			if admission.Approval == nil || approved != nil {
				continue
			}
			grant, closest, err := approval.Draw(tx, g.ledger.Accounts(), r.mayMint, &call.actions[at])
			if err != nil {
				return err
			}
			if grant == nil {
				return &needsApproval{call, &call.actions[at], admission, closest}
			}
			drawn = append(drawn, grant)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, grant := range drawn {
		g.holder.Note(fmt.Sprintf("%s is admitted by the grant %s of %s", call.subject, grant.ID, grant.Operator))
	}
	return nil
}

// covers treats an approved call as a declaration of exactly itself.
func (p *plan) covers(call *plan) bool {
	if p.subject != call.subject || !bytes.Equal(p.arguments, call.arguments) || len(p.actions) != len(call.actions) {
		return false
	}
	for at := range call.actions {
		if declaration := p.actions[at].Declaration(p.subject); refine.Refine(&declaration, &call.actions[at]) != nil {
			return false
		}
	}
	return true
}

// ask returns nil once an operator has approved the call. The caller holds a place in g.waiting.
func (g *Gate) ask(ctx context.Context, need *needsApproval) error {
	request := approval.Request{
		ID: approval.NewID(), Container: g.holder.Container().Label(), Operation: need.admission.Approval.Name,
		Call: need.plan.subject, Arguments: need.plan.arguments, Actions: need.plan.actions,
		Deadline: time.Now().Add(g.options.ApprovalTimeout).UTC(),
	}
	answer, err := approval.Ask(ctx, g.containers.Store(), g.holder.Container().ID, request, func() {
		g.note("%s waits %s for approval: see \"intentd approve\", request %s", request.Operation, g.options.ApprovalTimeout, request.ID)
	})
	switch {
	case errors.Is(err, approval.ErrUnanswered):
		return need.refusal(fmt.Sprintf("no answer came within %s", g.options.ApprovalTimeout))
	case err != nil:
		return err
	case !answer.Approved:
		return need.refusal(strings.TrimSuffix(fmt.Sprintf("%s denied it: %s", answer.Operator, answer.Reason), ": "))
	}
	g.note("%s approved request %s", answer.Operator, request.ID)
	return nil
}

// mayAsk takes a place in g.waiting, or returns the refusal of a call that can't wait.
func (g *Gate) mayAsk(need *needsApproval) error {
	switch {
	case g.options.ApprovalTimeout <= 0:
		return need.refusal("this gate doesn't wait for approvals")
	case len(need.plan.arguments) > MaxApprovalSize:
		return need.refusal(fmt.Sprintf("its arguments are over %d MB, too long to be put to an operator", MaxApprovalSize>>20))
	case !g.waiting.TryAcquire(1):
		return need.refusal(fmt.Sprintf("%d calls are waiting already", MaxWaiting))
	}
	return nil
}

// refusal names the dimension in which the closest grant was exceeded. With no grant, the verb isn't yet allowed.
func (n *needsApproval) refusal(why string) error {
	refusal := &refine.Refusal{
		Violation: refine.Verb, Line: n.admission.Approval.Line, Intent: n.admission.Approval.Name,
		Action: n.action.Verb, Target: n.action.Object.String(),
		Declared: "approval: required", Requested: "a call without approval", Note: why,
	}
	if grant := n.closestGrant; grant != nil {
		refusal.Violation, refusal.Requested = grant.Violation, grant.Requested
		refusal.Declared = fmt.Sprintf("%s in the grant %s", grant.Declared, grant.Intent)
		refusal.Note = "beyond the grant it needs approval, and " + why
	}
	return n.admission.ApprovalLayer.PlaceRefusal(refusal)
}
