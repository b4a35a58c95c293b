package server

import (
	"context"

	"connectrpc.com/connect"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
)

// containerService only translates: the commands on one machine call the same container.Service.
type containerService struct{ service *container.Service }

func (c containerService) List(ctx context.Context, _ *apiv1.ListRequest, stream *connect.ServerStream[apiv1.Listings]) error {
	all, err := c.service.List(ctx)
	if err != nil {
		return err
	}
	return sendChange(stream, container.Change{Reset: true, Updated: all})
}

func (c containerService) Watch(ctx context.Context, _ *apiv1.WatchRequest, stream *connect.ServerStream[apiv1.Listings]) error {
	return c.service.Watch(ctx, func(change container.Change) error { return sendChange(stream, change) })
}

func sendChange(stream *connect.ServerStream[apiv1.Listings], change container.Change) error {
	for {
		page := change.Updated[:min(listPage, len(change.Updated))]
		err := stream.Send(&apiv1.Listings{Restart: change.Reset, Removed: change.Removed, Updated: api.Each(page, api.EncodeListing)})
		if change = (container.Change{Updated: change.Updated[len(page):]}); err != nil || len(change.Updated) == 0 {
			return err
		}
	}
}

func (c containerService) Describe(ctx context.Context, m *apiv1.Ref) (*apiv1.Detail, error) {
	detail, err := c.service.Describe(ctx, m.Ref)
	return encodeDetail(detail), err
}

func encodeDetail(detail container.Detail) *apiv1.Detail {
	return &apiv1.Detail{Listing: api.EncodeListing(detail.Listing), Actors: api.Each(detail.Actors, api.EncodeActor)}
}

func (c containerService) Log(ctx context.Context, m *apiv1.LogRequest, stream *connect.ServerStream[apiv1.Entries]) error {
	return c.service.Log(ctx, m.Ref, m.Follow, func(entries []store.Entry) error {
		return stream.Send(&apiv1.Entries{Entries: api.Each(entries, api.EncodeEntry)})
	})
}

func (c containerService) Verify(ctx context.Context, m *apiv1.Ref) (*apiv1.Record, error) {
	if _, err := c.service.Verify(ctx, m.Ref); err != nil {
		return nil, err
	}
	return c.Export(ctx, m)
}

func (c containerService) Export(ctx context.Context, m *apiv1.Ref) (*apiv1.Record, error) {
	record, err := c.service.Export(ctx, m.Ref)
	return &apiv1.Record{Record: record}, err
}

func (c containerService) GetKey(ctx context.Context, m *apiv1.Ref) (*apiv1.Key, error) {
	key, err := c.service.PublicKey(ctx, m.Ref)
	return &apiv1.Key{Ed25519: key}, err
}

func (c containerService) Create(ctx context.Context, m *apiv1.CreateRequest) (*apiv1.Container, error) {
	proposal, err := c.propose(ctx, m, m.Parent)
	if err != nil {
		return nil, err
	}
	var created store.Container
	if m.Parent == "" {
		created, err = c.service.Create(ctx, m.Name, proposal)
	} else {
		created, err = c.service.Delegate(ctx, m.Parent, m.Name, proposal)
	}
	return api.EncodeContainer(created), err
}

func (c containerService) Narrow(ctx context.Context, m *apiv1.NarrowRequest) (*apiv1.Report, error) {
	proposal, err := c.propose(ctx, m, m.Ref)
	if err != nil {
		return nil, err
	}
	return reported(c.service.Narrow(ctx, m.Ref, proposal, m.Deadline.AsDuration()))
}

func (c containerService) Reanchor(ctx context.Context, m *apiv1.ReanchorRequest) (*apiv1.Report, error) {
	proposal, err := c.propose(ctx, m, m.Ref)
	if err != nil {
		return nil, err
	}
	return reported(c.service.Revise(ctx, m.Ref, func(own container.Proposal) (container.Proposal, error) {
		return proposal, mayReplace(own, proposal, m.Replaces)
	}, m.Deadline.AsDuration()))
}

func (c containerService) Revoke(ctx context.Context, m *apiv1.RevokeRequest) (*apiv1.Report, error) {
	return reported(c.service.Revoke(ctx, m.Ref, m.Reason, m.Deadline.AsDuration()))
}

func (c containerService) Ask(ctx context.Context, m *apiv1.AskRequest) (*apiv1.Report, error) {
	return reported(c.service.Ask(ctx, m.Ref, m.Actor, container.Request(m.Request), m.Deadline.AsDuration()))
}

// reported attaches the report of a command that failed late to its error.
func reported(report container.Report, err error) (*apiv1.Report, error) {
	if err == nil || report.Container.ID == "" {
		return api.EncodeReport(report), err
	}
	coded := api.EncodeError(err)
	if detail, err := connect.NewErrorDetail(api.EncodeReport(report)); err == nil {
		coded.AddDetail(detail)
	}
	return nil, coded
}

func (c containerService) Remove(ctx context.Context, m *apiv1.RemoveRequest) (*apiv1.Removed, error) {
	return &apiv1.Removed{}, c.service.Remove(ctx, m.Ref, m.Force)
}

func (c containerService) Prune(ctx context.Context, _ *apiv1.PruneRequest) (*apiv1.Pruned, error) {
	removed, err := c.service.Prune(ctx)
	return &apiv1.Pruned{Containers: api.Each(removed, api.EncodeContainer)}, err
}

func (c containerService) ExportGrant(ctx context.Context, m *apiv1.GrantRequest) (*apiv1.Grant, error) {
	signed, err := c.service.ExportGrant(ctx, m.Ref, m.Step)
	return &apiv1.Grant{Grant: signed}, err
}
