// Package egress is the host's wall around a guest's connections.
//
// The guest is hostile, and sends only where it wants to go. The wall asks the policy again, resolves the name itself,
// and checks what it resolved to. It reads the traffic only for a host with an HTTP limit or a secret.
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/netip"
	"net/url"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"github.com/intentd/intentd/refine"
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

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}
