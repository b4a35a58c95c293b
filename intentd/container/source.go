package container

import (
	"context"
	"crypto/ed25519"
	"time"

	"github.com/intentd/intentd/intentd/bell"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// Source is where a Holder's authority is kept. What fails with ErrUnreachable is tried again.
type Source interface {
	// Await waits for news, but no longer than patience. It fails once the authority is gone.
	Await(ctx context.Context, hold Hold, seen Position, patience time.Duration) (News, error)
	Ticket(ctx context.Context, hold Hold, signedGrant []byte, nonce grant.Nonce, payload grant.Digest) ([]byte, error)
	Tell(ctx context.Context, hold Hold, progress Progress) error
	Close() error
}

// Hold names one registration of an actor.
type Hold struct {
	Container string
	Actor     string
	Session   string
}

// Admission is what a registration yields.
type Admission struct {
	Hold      Hold
	Container store.Container
	Key       ed25519.PublicKey
	News      News
	// Check, if set, can add to the limits of each grant, or refuse it, which ends the authority.
	Check func(*Grant) error
	// Resumed says that there is a snapshot to resume from, and Manifest is what Suspended signed for it.
	Resumed  bool
	Manifest []byte
}

// Position is how much a holder has seen.
type Position struct {
	Epoch    uint64
	Head     grant.Digest
	Requests uint64
}

// News is what has happened since a Position.
type News struct {
	// Grant is signed, and empty if the epoch is the same. Image and Env come with it.
	Grant []byte
	Image string
	Env   resolve.Environment
	// Request is the latest of Requests.
	Request  Request
	Requests uint64
	// LeaseEnd is the Uptime until which a server vouches for the epoch. It is zero from a local store.
	LeaseEnd time.Duration
}

// Event is a change in an actor.
type Event string

// The events. Each has a method of Holder that says more.
const (
	EventAcknowledged Event = "acknowledged"
	EventRunning      Event = "running"
	EventDeclined     Event = "declined"
	EventSuspended    Event = "suspended"
	EventExited       Event = "exited"

	eventSeen Event = "seen"
)

// Progress is what a holder tells: log entries, and then an event, if any.
type Progress struct {
	Entries  []store.Entry
	Event    Event
	Epoch    uint64
	Notes    []string
	Status   int
	Reason   string
	Manifest []byte
}

// localSource is a holder's way to a store on its own machine.
type localSource struct {
	service  *Service
	listener bell.Listener
}

func (l *localSource) Await(ctx context.Context, hold Hold, seen Position, patience time.Duration) (News, error) {
	if err := l.listener.Await(ctx, min(patience, recheckEvery)); err != nil {
		return News{}, err
	}
	news, _, err := l.service.news(ctx, hold, seen)
	return news, err
}

func (l *localSource) Ticket(ctx context.Context, hold Hold, signedGrant []byte, nonce grant.Nonce, payload grant.Digest) ([]byte, error) {
	return l.service.Ticket(ctx, hold, signedGrant, nonce, payload)
}

func (l *localSource) Tell(ctx context.Context, hold Hold, progress Progress) error {
	return l.service.Tell(ctx, hold, progress)
}

func (l *localSource) Close() error { return l.listener.Close() }
