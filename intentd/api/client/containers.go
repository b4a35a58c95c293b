package client

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

var _ container.Operations = (*Client)(nil)

func (c *Client) Create(ctx context.Context, name string, proposal container.Proposal) (store.Container, error) {
	return c.create(ctx, &apiv1.CreateRequest{Name: api.Text(name)}, proposal)
}

func (c *Client) Delegate(ctx context.Context, ref, name string, proposal container.Proposal) (store.Container, error) {
	if ref == "" { // The server would take that for a container with no parent.
		return store.Container{}, errors.New("a delegate needs a parent")
	}
	return c.create(ctx, &apiv1.CreateRequest{Name: api.Text(name), Parent: api.Text(ref)}, proposal)
}

func (c *Client) create(ctx context.Context, request *apiv1.CreateRequest, proposal container.Proposal) (_ store.Container, err error) {
	if request.Proposal, err = grant.Marshal(container.Portable(proposal)); err != nil {
		return store.Container{}, err
	}
	created, err := c.containers.Create(ctx, request)
	return api.DecodeContainer(created), api.DecodeError(err)
}

func (c *Client) Narrow(ctx context.Context, ref string, proposal container.Proposal, deadline time.Duration) (container.Report, error) {
	encoded, err := grant.Marshal(container.Portable(proposal))
	if err != nil {
		return container.Report{}, err
	}
	return reported(c.containers.Narrow(ctx, &apiv1.NarrowRequest{Ref: api.Text(ref), Proposal: encoded, Deadline: durationpb.New(deadline)}))
}

func (c *Client) Reanchor(ctx context.Context, ref string, proposal container.Proposal, deadline time.Duration) (container.Report, error) {
	return c.reanchor(ctx, ref, proposal, nil, deadline)
}

func (c *Client) reanchor(ctx context.Context, ref string, proposal container.Proposal, replaces []byte, deadline time.Duration) (container.Report, error) {
	encoded, err := grant.Marshal(container.Portable(proposal))
	if err != nil {
		return container.Report{}, err
	}
	return reported(c.containers.Reanchor(ctx, &apiv1.ReanchorRequest{
		Ref: api.Text(ref), Proposal: encoded, Replaces: replaces, Deadline: durationpb.New(deadline),
	}))
}

// Revise starts again if the container changes meanwhile.
func (c *Client) Revise(ctx context.Context, ref string, change func(container.Proposal) (container.Proposal, error), deadline time.Duration) (container.Report, error) {
	for {
		own, err := c.containers.GetProposal(ctx, &apiv1.Ref{Ref: api.Text(ref)})
		if err != nil {
			return container.Report{}, api.DecodeError(err)
		}
		var proposal container.Proposal
		if err = grant.Unmarshal(own.Proposal, &proposal); err == nil {
			proposal, err = change(proposal)
		}
		if err != nil {
			return container.Report{}, fmt.Errorf("container %s: %w", ref, err)
		}
		if report, err := c.reanchor(ctx, ref, proposal, own.Version, deadline); connect.CodeOf(err) != connect.CodeAborted {
			return report, err
		}
	}
}

func (c *Client) Revoke(ctx context.Context, ref, reason string, deadline time.Duration) (container.Report, error) {
	return reported(c.containers.Revoke(ctx, &apiv1.RevokeRequest{Ref: api.Text(ref), Reason: api.Text(reason), Deadline: durationpb.New(deadline)}))
}

func (c *Client) Ask(ctx context.Context, ref, actorID string, request container.Request, deadline time.Duration) (container.Report, error) {
	return reported(c.containers.Ask(ctx, &apiv1.AskRequest{
		Ref: api.Text(ref), Actor: api.Text(actorID), Request: string(request), Deadline: durationpb.New(deadline),
	}))
}

func reported(report *apiv1.Report, err error) (container.Report, error) {
	if coded, ok := errors.AsType[*connect.Error](err); ok && len(coded.Details()) > 0 {
		detail, _ := coded.Details()[0].Value()
		report, _ = detail.(*apiv1.Report)
	}
	return api.DecodeReport(report), api.DecodeError(err)
}

func (c *Client) Remove(ctx context.Context, ref string, force bool) error {
	_, err := c.containers.Remove(ctx, &apiv1.RemoveRequest{Ref: api.Text(ref), Force: force})
	return api.DecodeError(err)
}

func (c *Client) Prune(ctx context.Context) ([]store.Container, error) {
	pruned, err := c.containers.Prune(ctx, &apiv1.PruneRequest{})
	return api.Each(pruned.GetContainers(), api.DecodeContainer), api.DecodeError(err)
}

func (c *Client) List(ctx context.Context) ([]container.Listing, error) {
	all := []container.Listing{}
	stream, err := c.containers.List(ctx, &apiv1.ListRequest{})
	err = receive(stream, err, func(page *apiv1.Listings) error {
		all = append(all, api.Each(page.Updated, api.DecodeListing)...)
		return nil
	})
	return all, err
}

func (c *Client) Watch(ctx context.Context, emit func(container.Change) error) error {
	stream, err := c.containers.Watch(ctx, &apiv1.WatchRequest{})
	return receive(stream, err, func(page *apiv1.Listings) error {
		return emit(container.Change{Reset: page.Restart, Updated: api.Each(page.Updated, api.DecodeListing), Removed: page.Removed})
	})
}

func (c *Client) Log(ctx context.Context, ref string, follow bool, emit func([]store.Entry) error) error {
	stream, err := c.containers.Log(ctx, &apiv1.LogRequest{Ref: api.Text(ref), Follow: follow})
	return receive(stream, err, func(page *apiv1.Entries) error { return emit(api.Each(page.Entries, api.DecodeEntry)) })
}

func receive[Message any](stream *connect.ServerStreamForClient[Message], err error, take func(*Message) error) error {
	if err != nil {
		return api.DecodeError(err)
	}
	defer stream.Close()
	for stream.Receive() {
		if err := take(stream.Msg()); err != nil {
			return err
		}
	}
	return api.DecodeError(stream.Err())
}

func (c *Client) Describe(ctx context.Context, ref string) (container.Detail, error) {
	detail, err := c.containers.Describe(ctx, &apiv1.Ref{Ref: api.Text(ref)})
	return container.Detail{Listing: api.DecodeListing(detail.GetListing()), Actors: api.Each(detail.GetActors(), api.DecodeActor)}, api.DecodeError(err)
}

// Verify checks the record here, after the server has checked it there.
func (c *Client) Verify(ctx context.Context, ref string) (lineage.Audit, error) {
	record, err := c.containers.Verify(ctx, &apiv1.Ref{Ref: api.Text(ref)})
	if err != nil {
		return lineage.Audit{}, api.DecodeError(err)
	}
	key, err := c.PublicKey(ctx, ref)
	if err != nil {
		return lineage.Audit{}, err
	}
	return lineage.VerifyExport(key, record.Record)
}

func (c *Client) Export(ctx context.Context, ref string) ([]byte, error) {
	record, err := c.containers.Export(ctx, &apiv1.Ref{Ref: api.Text(ref)})
	return record.GetRecord(), api.DecodeError(err)
}

func (c *Client) PublicKey(ctx context.Context, ref string) (ed25519.PublicKey, error) {
	key, err := c.containers.GetKey(ctx, &apiv1.Ref{Ref: api.Text(ref)})
	return key.GetEd25519(), api.DecodeError(err)
}

func (c *Client) ExportGrant(ctx context.Context, ref, step string) ([]byte, error) {
	signed, err := c.containers.ExportGrant(ctx, &apiv1.GrantRequest{Ref: api.Text(ref), Step: api.Text(step)})
	return signed.GetGrant(), api.DecodeError(err)
}
