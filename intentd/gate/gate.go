// Package gate stands between an MCP client and a server, and holds each call to a container's authority.
//
// It relays JSON-RPC messages over the official SDK's transports rather than serving and calling through its typed
// API, so that what it allows arrives unchanged. A request whose method it doesn't know is refused.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

// ErrStopped is what Follow returns when a command has asked the gate to stop.
var ErrStopped = errors.New("stopped on request")

// Options are a gate's settings.
type Options struct {
	// ApprovalTimeout is how long a call waits for an operator. With none, it is refused unless a grant admits it.
	ApprovalTimeout time.Duration
	// Accounts are charged besides the container and its ancestors.
	Accounts []budget.Account
	// OnRefusal is told of each refusal, and has the job of logging it. OnNote is told what the operator should know,
	// such as that a call waits for approval. Both are called concurrently.
	OnRefusal func(*refine.Refusal)
	OnNote    func(string)
	// Stderr gets the servers' own, unless it is nil.
	Stderr io.Writer
	// Survey is what is known of the shares. An actor's gate has the actor's, which began before the workload did.
	Survey *resolve.Survey
}

// Gate decides for any number of sessions, under one hold on a container.
type Gate struct {
	containers *container.Service
	holder     *container.Holder
	options    Options
	ledger     *budget.Ledger

	// deciding is held for reading from a call's decision until it has been forwarded, and for writing to change rules.
	deciding sync.RWMutex
	rules    atomic.Pointer[rules]
	// files is shared by the filesystem server's calls, and taken whole by a move, which could otherwise put a symlink
	// into a path between its check and its use.
	files    *semaphore.Weighted
	waiting  *semaphore.Weighted
	held     *semaphore.Weighted
	sessions sync.Map
}

const allFiles = math.MaxInt32

// New makes a gate that obeys the holder's present grant. Pass it each later one with Obey, or call Follow.
func New(ctx context.Context, containers *container.Service, holder *container.Holder, options Options) (*Gate, error) {
	g := &Gate{
		containers: containers, holder: holder, options: options,
		ledger: budget.NewLedger(containers, holder.Container().ID, options.Accounts...),
		files:  semaphore.NewWeighted(allFiles), waiting: semaphore.NewWeighted(MaxWaiting),
		held: semaphore.NewWeighted(MaxHeld),
	}
	return g, g.Obey(ctx, holder.Grant().Authority)
}

// Obey returns once no further call can be forwarded under the authority before this one.
func (g *Gate) Obey(ctx context.Context, authority refine.Authority) error {
	authority, _, err := g.options.Survey.Complete(ctx, authority, refine.Write)
	if err != nil {
		return err
	}
	next, err := compile(authority)
	if err != nil {
		return err
	}
	g.deciding.Lock()
	g.rules.Store(next)
	g.deciding.Unlock()
	for key := range g.sessions.Range {
		go key.(*session).announceChange()
	}
	return nil
}

// Follow obeys each new epoch until the authority is gone or the context ends, and returns why.
func (g *Gate) Follow(ctx context.Context) error {
	if err := g.holder.Running(ctx); err != nil {
		return err
	}
	for {
		update, err := g.holder.Next(ctx)
		switch {
		case err != nil:
		case update.Request == container.Stop:
			err = ErrStopped
		case update.Request != "":
			err = g.holder.Decline(ctx, "a gate can't be suspended")
		case update.Grant != nil:
			if err = g.Obey(ctx, update.Grant.Authority); err == nil {
				err = g.holder.Acknowledge(ctx, update.Grant.Epoch)
			}
		}
		if err != nil {
			return err
		}
	}
}

// hold counts a request's bytes against MaxHeld, until release.
func (g *Gate) hold(size int64) (release func(), err error) {
	if !g.held.TryAcquire(size) {
		return nil, fmt.Errorf("the gate already holds %d MB of requests: wait for their answers", MaxHeld>>20)
	}
	return func() { g.held.Release(size) }, nil
}

// note tells the operator, and the container's log.
func (g *Gate) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	g.holder.Note(text)
	g.options.OnNote(text)
}

// refused cuts a refusal's values to a readable length, since a client chose them, and records it.
func (g *Gate) refused(refusal *refine.Refusal) {
	if refusal.Fix != nil && len(refusal.Fix.Value) > maxShown {
		refusal.Fix = nil
	}
	for _, value := range []*string{&refusal.Action, &refusal.Target, &refusal.Declared, &refusal.Requested, &refusal.Note} {
		if len(*value) > maxShown {
			*value = fmt.Sprintf("%.*s…", maxShown, *value)
		}
	}
	g.options.OnRefusal(refusal)
}
