package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// Serve carries the guest's connections until the listener is closed.
func (w *Wall) Serve(listener net.Listener) error { return tunnel.Serve(listener, w.carry) }

var errNowInspected = errors.New("the host's requests are now inspected")

func (w *Wall) carry(guest tunnel.Conn) {
	_ = guest.SetReadDeadline(time.Now().Add(headTimeout)) // It fails only on a closed stream, as the read then does.
	peer, err := tunnel.ReadHeader(guest)
	// The baseline admits loopback, but that is the guest's own: it must never be taken for the host's.
	if err != nil || peer.Addr.IsLoopback() || peer.Addr.IsUnspecified() || guest.SetReadDeadline(time.Time{}) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	var inspected, decided bool
	release, err := w.admit(closerFunc(func() { cancel(); guest.Close() }), func(policy *refine.Policy) error {
		if !decided {
			inspected, decided = policy.Inspects(peer), true
		} else if !inspected && policy.Inspects(peer) {
			return errNowInspected
		}
		return refused(policy.Refine(refine.Access{Key: refine.Connect, Peer: peer}))
	})
	defer release()
	switch {
	case err != nil:
	case peer.Name == refine.GateHost:
		if w.Gate != nil {
			w.Gate(&orderlyConn{Conn: guest, reader: guest, onClose: func() {}})
			linger(guest)
		}
	case inspected:
		w.inspect(ctx, guest, peer)
	default:
		w.pass(ctx, guest, peer)
	}
}

// pass carries a connection unchanged. It dials at once, since some servers speak first.
func (w *Wall) pass(ctx context.Context, guest tunnel.Conn, peer refine.Peer) {
	server, err := w.dial(ctx, peer)
	if err != nil {
		w.failed(ctx, peer, err)
		return
	}
	defer server.Close()
	checkName := func(named string) error {
		return w.decide(func(policy *refine.Policy) error { return refused(policy.RefineHostName(peer, named)) })
	}
	_ = tunnel.Join( // Closing both ends tells each of a failure.
		func() error { return tunnel.Copy(guest, server) },
		func() error { return forwardNamed(server, guest, checkName) },
	)
}

func (w *Wall) failed(ctx context.Context, peer refine.Peer, err error) {
	if _, reported := errors.AsType[*refine.Refusal](err); !reported && ctx.Err() == nil && w.Valid() == nil {
		w.OnFailure(fmt.Errorf("can't reach %s: %w", peer.Endpoint(), err))
	}
}
