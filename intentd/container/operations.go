package container

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
)

// Operations are what the commands do to containers. [Service] documents and implements them.
type Operations interface {
	Create(ctx context.Context, name string, proposal Proposal) (store.Container, error)
	Delegate(ctx context.Context, ref, name string, proposal Proposal) (store.Container, error)
	Narrow(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error)
	Reanchor(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error)
	Revise(ctx context.Context, ref string, change func(Proposal) (Proposal, error), deadline time.Duration) (Report, error)
	Revoke(ctx context.Context, ref, reason string, deadline time.Duration) (Report, error)
	Ask(ctx context.Context, ref, actorID string, request Request, deadline time.Duration) (Report, error)
	Remove(ctx context.Context, ref string, force bool) error
	Prune(ctx context.Context) ([]store.Container, error)

	List(ctx context.Context) ([]Listing, error)
	Describe(ctx context.Context, ref string) (Detail, error)
	Log(ctx context.Context, ref string, follow bool, emit func([]store.Entry) error) error
	Verify(ctx context.Context, ref string) (lineage.Audit, error)
	Export(ctx context.Context, ref string) ([]byte, error)
	PublicKey(ctx context.Context, ref string) (ed25519.PublicKey, error)
	ExportGrant(ctx context.Context, ref, step string) ([]byte, error)
	Watch(ctx context.Context, emit func(Change) error) error

	Close() error
}
