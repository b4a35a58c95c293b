package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

var hostLoopbacks = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// server is a connection to the outside. It sends nothing while the actor's authority doesn't hold.
type server struct {
	tunnel.Conn
	valid   func() error
	release func()
	// internal says that the traffic stays off the public network.
	internal bool
}

func (s *server) Write(data []byte) (int, error) {
	if err := s.valid(); err != nil {
		return 0, err
	}
	return s.Conn.Write(data)
}

func (s *server) Close() error {
	s.release()
	return s.Conn.Close()
}

// route is one way to a peer, and the question that the policy must pass for it.
type route struct {
	addr netip.Addr
	ask  func(*refine.Policy) error
}

// dial connects to a peer that the policy admits, at an address that it admits too. The connection ends with ctx.
func (w *Wall) dial(ctx context.Context, peer refine.Peer) (*server, error) {
	proxy, err := w.proxyFor(peer)
	if err != nil {
		return nil, err
	}
	routes, err := w.routes(ctx, peer, proxy != nil)
	if err != nil {
		return nil, err
	}

	var conn net.Conn
	taken := routes[0]
	if proxy != nil {
		conn, err = w.dialThrough(ctx, proxy, hostPort(peer))
	} else {
		conn, taken, err = w.dialFirst(ctx, routes, peer.Port)
	}
	if err != nil {
		return nil, err
	}
	release, err := w.admit(conn, taken.ask)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	// The registration goes with the connection, since one context can see any number of them.
	forget := context.AfterFunc(ctx, func() { release(); conn.Close() })
	return &server{
		Conn: conn.(tunnel.Conn), valid: w.Valid, release: func() { forget(); release() },
		internal: proxy == nil && refine.Internal(taken.addr),
	}, nil
}

func hostPort(peer refine.Peer) string {
	return net.JoinHostPort(cmp.Or(peer.Name, peer.Addr.String()), strconv.Itoa(int(peer.Port)))
}

func (w *Wall) proxyFor(peer refine.Peer) (*url.URL, error) {
	if peer.Name == refine.HostLoopback {
		return nil, nil
	}
	target := &url.URL{Scheme: "https", Host: hostPort(peer)}
	if peer.Port == 80 {
		target.Scheme = "http"
	}
	return w.Outside.Proxy(target)
}

// routes returns the admitted ways to a peer, and at least one.
func (w *Wall) routes(ctx context.Context, peer refine.Peer, proxied bool) ([]route, error) {
	asking := func(addr netip.Addr) func(*refine.Policy) error {
		access := refine.Access{Key: refine.Connect, Peer: peer}
		access.Peer.Addr = addr
		return func(policy *refine.Policy) error { return refused(policy.Refine(access)) }
	}
	if err := w.decide(asking(peer.Addr)); err != nil {
		return nil, err
	}
	if peer.Name == "" {
		return []route{{peer.Addr, asking(peer.Addr)}}, nil
	}
	if peer.Name == refine.HostLoopback {
		return []route{{hostLoopbacks[0], asking(peer.Addr)}, {hostLoopbacks[1], asking(peer.Addr)}}, nil
	}

	addrs, err := w.Outside.Lookup(ctx, "ip", peer.Name)
	if err != nil && proxied {
		// Behind a proxy, often only the proxy can resolve. What it will reach counts as public.
		addrs, err = []netip.Addr{somePublicAddress}, nil
	}
	if err != nil {
		return nil, err
	}
	var routes, barred []route
	w.mu.Lock()
	for _, addr := range addrs[:min(len(addrs), maxAddresses)] {
		if way := (route{addr.Unmap(), asking(addr)}); w.policy != nil && way.ask(w.policy) == nil {
			routes = append(routes, way)
		} else {
			barred = append(barred, way)
		}
	}
	w.mu.Unlock()
	// A proxy picks the address itself, so there every one must be admitted.
	if len(barred) > 0 && (len(routes) == 0 || proxied) {
		return nil, cmp.Or(w.decide(barred[0].ask), errClosed)
	}
	return routes, nil
}

// somePublicAddress is reserved for documentation, and is never dialled.
var somePublicAddress = netip.AddrFrom4([4]byte{192, 0, 2, 1})

// dialFirst tries the routes in turn, without waiting long for any, and returns the first that connects.
func (w *Wall) dialFirst(ctx context.Context, routes []route, port uint16) (net.Conn, route, error) {
	type attempt struct {
		conn net.Conn
		way  route
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attempts := make(chan attempt)
	var firstErr error
	for started, ended := 0, 0; ended < len(routes); {
		var impatient <-chan time.Time
		if started < len(routes) {
			go func(way route) {
				conn, err := w.Outside.Dial(ctx, "tcp", netip.AddrPortFrom(way.addr, port).String())
				select {
				case attempts <- attempt{conn, way, err}:
				case <-ctx.Done():
					if err == nil {
						conn.Close()
					}
				}
			}(routes[started])
			started, impatient = started+1, time.After(nextAddressDelay)
		}
		select {
		case result := <-attempts:
			if result.err == nil {
				return result.conn, result.way, nil
			}
			ended, firstErr = ended+1, cmp.Or(firstErr, result.err)
		case <-impatient:
		case <-ctx.Done():
			return nil, route{}, ctx.Err()
		}
	}
	return nil, route{}, firstErr
}
