package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// approvalService takes the operator's name from the token, and never from the request.
type approvalService struct{ service *container.Service }

func spell[T fmt.Stringer](value T) string { return api.Text(value.String()) }

func (a approvalService) ListWaiting(ctx context.Context, m *apiv1.WaitingRequest) (*apiv1.Waiting, error) {
	queue, failures := approval.Waiting(ctx, a.service.Store(), m.Wait, int(cmp.Or(m.Limit, approval.MaxListed)))
	calls := api.Each(queue.Urgent, func(r approval.Request) *apiv1.WaitingCall {
		exact, err := grant.Marshal(r)
		failures = errors.Join(failures, err)
		return &apiv1.WaitingCall{
			Id: r.ID, Container: r.Container, Operation: api.Text(r.Operation), Call: api.Text(r.Call), Arguments: api.Text(string(r.Arguments)),
			Actions: api.Each(r.Actions, spell), Deadline: api.EncodeTime(r.Deadline), Exact: exact,
		}
	})
	return &apiv1.Waiting{Calls: calls, Total: int32(queue.Total)}, failures
}

func (a approvalService) Reply(ctx context.Context, m *apiv1.ReplyRequest) (*apiv1.Replied, error) {
	answer := approval.Answer{Approved: m.Approved, Operator: caller(ctx).Name, Reason: m.Reason}
	return &apiv1.Replied{}, approval.Reply(ctx, a.service.Store(), m.Id, answer)
}

func (a approvalService) Mint(ctx context.Context, m *apiv1.MintRequest) (*apiv1.Minted, error) {
	desk, err := approval.ContainerDesk(ctx, a.service, m.Ref)
	if err != nil {
		return nil, err
	}
	order := approval.Order{Spelling: m.Operation, Verbs: m.Verbs, Tenant: m.Tenant, Term: m.Term.AsDuration()}
	for _, scope := range m.Scopes {
		order.Scopes = refine.AddScope(order.Scopes, scope.Name, scope.Values...)
	}
	minted, err := desk.Mint(ctx, caller(ctx).Name, order)
	if err != nil {
		return nil, err
	}
	return encodeMinted(minted)
}

func encodeMinted(g approval.Grant) (*apiv1.Minted, error) {
	exact, err := grant.Marshal(g)
	return &apiv1.Minted{
		Id: g.ID, Operator: api.Text(g.Operator), Declaration: spell(g.Declaration), Expires: api.EncodeTime(g.Expires),
		Spent: api.Each(g.Spent, spell), Exact: exact,
	}, err
}

func (a approvalService) ListMinted(ctx context.Context, m *apiv1.Ref) (*apiv1.MintedGrants, error) {
	desk, err := approval.ContainerDesk(ctx, a.service, m.Ref)
	if err != nil {
		return nil, err
	}
	grants, err := desk.Grants(ctx)
	listed := make([]*apiv1.Minted, len(grants))
	for i := 0; i < len(grants) && err == nil; i++ {
		listed[i], err = encodeMinted(grants[i])
	}
	return &apiv1.MintedGrants{Grants: listed}, err
}

func (a approvalService) Withdraw(ctx context.Context, m *apiv1.WithdrawRequest) (*apiv1.Withdrawn, error) {
	desk, err := approval.ContainerDesk(ctx, a.service, m.Ref)
	if err != nil {
		return nil, err
	}
	return &apiv1.Withdrawn{}, desk.Withdraw(ctx, caller(ctx).Name, m.Id)
}
