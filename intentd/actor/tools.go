package actor

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/intentd/intentd/intentd/gate"
	"github.com/intentd/intentd/refine"
)

// GateMaker makes a gate on the actor's hold.
type GateMaker func(context.Context, gate.Options) (*gate.Gate, error)

// tools is the guest's way to the intent's MCP servers. Most workloads never use it, so its gate is made at the first
// connection.
type tools struct {
	open   func() (*gate.Gate, error)
	notice func(string)

	mu     sync.Mutex
	inside *gate.Inside
	closed bool
}

func (a *actor) newTools(ctx context.Context) *tools {
	notice := func(text string) { a.Console.Notice("intentd: " + refine.Printable(text)) }
	return &tools{notice: notice, open: func() (*gate.Gate, error) {
		if a.NewGate == nil {
			return nil, errors.New("this actor can't reach the intent's servers: their spending needs the local store")
		}
		// The servers' stderr is dropped: it is the host's, and may show what they were given.
		return a.NewGate(ctx, gate.Options{OnRefusal: a.refusals.fromWall, OnNote: notice, Survey: a.survey})
	}}
}

func (t *tools) carry(conn net.Conn) {
	t.mu.Lock()
	if t.inside == nil && !t.closed {
		if opened, err := t.open(); err != nil {
			t.notice(err.Error())
		} else {
			t.inside = opened.ServeInside()
		}
	}
	inside := t.inside
	t.mu.Unlock()
	if inside != nil {
		inside.Carry(conn)
	}
}

// obey needs to do nothing before the gate is made: that starts from the newest grant.
func (t *tools) obey(ctx context.Context, authority refine.Authority) error {
	t.mu.Lock()
	inside := t.inside
	t.mu.Unlock()
	if inside == nil {
		return nil
	}
	return inside.Obey(ctx, authority)
}

func (t *tools) holdFiles() (release func()) {
	t.mu.Lock()
	if t.inside == nil {
		return t.mu.Unlock
	}
	inside := t.inside
	t.mu.Unlock()
	return inside.HoldFiles()
}

func (t *tools) close() {
	t.mu.Lock()
	t.closed = true
	inside := t.inside
	t.mu.Unlock()
	if inside != nil {
		inside.Close()
	}
}
