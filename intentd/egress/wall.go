// Package egress is the host's wall around a guest's connections.
//
// The guest is hostile, and sends only where it wants to go. The wall asks the policy again, resolves the name itself,
// and checks what it resolved to. It reads the traffic only for a host with an HTTP limit or a secret.
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// Config describes one actor's network.
type Config struct {
	Policy *refine.Policy
	CA     *CA
	// Secret returns a secret's real value.
	Secret func(name string) string
	// Valid fails while the actor's authority doesn't hold. Nothing leaves then.
	Valid func() error

	OnRefusal func(*refine.Refusal)
	// OnFailure is told why an allowed host couldn't be reached. The workload sees only a reset.
	OnFailure func(error)

	// Gate serves a connection to refine.GateHost. With none, that is closed.
	Gate func(net.Conn)

	// Outside defaults to this machine's resolver, dialer, proxy settings and trusted roots.
	Outside Outside
}

// Outside is how the wall reaches the world.
type Outside struct {
	Lookup func(ctx context.Context, network, name string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy  func(*url.URL) (*url.URL, error)
	Roots  *x509.CertPool
}

// Wall carries one guest's connections. It is safe for concurrent use.
type Wall struct {
	Config

	mu     sync.Mutex
	policy *refine.Policy
	flows  map[*flow]struct{}

	busy chan struct{} // Holds a token for each connection that has maxStreams.
}

// flow is something open that a later policy may withdraw.
type flow struct {
	refine func(*refine.Policy) error
	open   io.Closer
}

var errClosed = errors.New("the actor's network is closed")

// New returns a wall with nothing open.
func New(config Config) *Wall {
	if config.Outside.Dial == nil {
		config.Outside = Outside{
			Lookup: net.DefaultResolver.LookupNetIP, Dial: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			Proxy: httpproxy.FromEnvironment().ProxyFunc(),
		}
	}
	return &Wall{Config: config, policy: config.Policy, flows: map[*flow]struct{}{}, busy: make(chan struct{}, maxBusy)}
}

// SetPolicy returns once all that the new policy doesn't admit is closed. After nil, everything is refused.
func (w *Wall) SetPolicy(policy *refine.Policy) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.policy = policy
	w.closeBeyond(policy)
}

func (w *Wall) closeBeyond(policy *refine.Policy) {
	for open := range w.flows {
		if policy == nil || open.refine(policy) != nil {
			open.open.Close()
			delete(w.flows, open)
		}
	}
}

// Reset closes all that is open, and leaves the policy in force.
func (w *Wall) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeBeyond(nil)
}

// decide asks the current policy, and reports a refusal.
func (w *Wall) decide(ask func(*refine.Policy) error) error {
	release, err := w.admit(io.NopCloser(nil), ask)
	release()
	return err
}

// admit is decide for something that stays open. Until release, a policy that fails the same question closes it.
func (w *Wall) admit(open io.Closer, ask func(*refine.Policy) error) (release func(), err error) {
	admitted := &flow{ask, open}
	w.mu.Lock()
	if err = w.Valid(); err == nil && w.policy == nil {
		err = errClosed
	}
	if err == nil {
		if err = ask(w.policy); err == nil {
			w.flows[admitted] = struct{}{}
		}
	}
	w.mu.Unlock()

	if refusal, refused := errors.AsType[*refine.Refusal](err); refused {
		w.OnRefusal(refusal)
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.flows, admitted)
	}, err
}

// refused keeps a nil refusal from becoming an error that isn't nil.
func refused(refusal *refine.Refusal) error {
	if refusal == nil {
		return nil
	}
	return refusal
}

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

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}
