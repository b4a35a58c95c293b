package client

import (
	"context"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Waiting lists the calls that wait for approval. With wait it returns only once there is one.
func (c *Client) Waiting(ctx context.Context, wait bool) (approval.Queue, error) {
	waiting, err := c.approvals.ListWaiting(ctx, &apiv1.WaitingRequest{Wait: wait})
	urgent, err := exactly[approval.Request](waiting.GetCalls(), err)
	return approval.Queue{Urgent: urgent, Total: int(waiting.GetTotal())}, err
}

// Reply answers a waiting call, in the name of the token.
func (c *Client) Reply(ctx context.Context, id string, approved bool, reason string) error {
	_, err := c.approvals.Reply(ctx, &apiv1.ReplyRequest{Id: api.Text(id), Approved: approved, Reason: api.Text(reason)})
	return api.DecodeError(err)
}

// Mint makes a grant in a container, within the "may mint" lines for the token's name.
func (c *Client) Mint(ctx context.Context, ref string, order approval.Order) (minted approval.Grant, err error) {
	m, err := c.approvals.Mint(ctx, &apiv1.MintRequest{
		Ref: api.Text(ref), Operation: order.Spelling, Verbs: order.Verbs, Tenant: order.Tenant, Term: durationpb.New(order.Term),
		Scopes: api.Each(order.Scopes, func(s refine.ScopeSet) *apiv1.Scope { return &apiv1.Scope{Name: s.Name, Values: s.Values} }),
	})
	if err != nil {
		return minted, api.DecodeError(err)
	}
	err = grant.Unmarshal(m.Exact, &minted)
	return minted, err
}

// Minted lists a container's grants.
func (c *Client) Minted(ctx context.Context, ref string) ([]approval.Grant, error) {
	listed, err := c.approvals.ListMinted(ctx, &apiv1.Ref{Ref: api.Text(ref)})
	return exactly[approval.Grant](listed.GetGrants(), err)
}

// Withdraw ends a minted grant.
func (c *Client) Withdraw(ctx context.Context, ref, id string) error {
	_, err := c.approvals.Withdraw(ctx, &apiv1.WithdrawRequest{Ref: api.Text(ref), Id: api.Text(id)})
	return api.DecodeError(err)
}

func exactly[T any, Message interface{ GetExact() []byte }](messages []Message, err error) ([]T, error) {
	all := make([]T, len(messages))
	for i := 0; i < len(messages) && err == nil; i++ {
		err = grant.Unmarshal(messages[i].GetExact(), &all[i])
	}
	return all, api.DecodeError(err)
}
