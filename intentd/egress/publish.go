package egress

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// Published is a port of the guest's that is reached on the host's loopback.
type Published struct{ Host, Guest uint16 }

// ParsePublished reads [HOST:]GUEST.
func ParsePublished(text string) (Published, error) {
	host, guest, mapped := strings.Cut(text, ":")
	if !mapped {
		guest = host
	}
	hostPort, hostErr := strconv.ParseUint(host, 10, 16)
	guestPort, guestErr := strconv.ParseUint(guest, 10, 16)
	if hostErr != nil || guestErr != nil || hostPort == 0 || guestPort == 0 {
		return Published{}, fmt.Errorf("%q: write a port, or HOSTPORT:GUESTPORT; it is published on 127.0.0.1 alone", text)
	}
	return Published{uint16(hostPort), uint16(guestPort)}, nil
}

// Publish carries connections into the guest until the result is closed. It needs a listen rule for the guest's port.
func (w *Wall) Publish(port Published, dialGuest func() (tunnel.Conn, error)) (net.Listener, error) {
	wildcard := refine.Peer{Protocol: refine.TCP, Addr: netip.IPv4Unspecified(), Port: port.Guest}
	ask := func(policy *refine.Policy) error {
		return refused(policy.Refine(refine.Access{Key: refine.Listen, Peer: wildcard}))
	}
	if err := w.decide(ask); err != nil {
		return nil, fmt.Errorf("publishing port %d needs a listen rule for it", port.Guest)
	}
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(hostLoopbacks[0], port.Host)))
	if err != nil {
		return nil, fmt.Errorf("publish port %d: %w", port.Guest, err)
	}
	go tunnel.Serve(listener, func(client tunnel.Conn) { //nolint:errcheck // It ends when it is closed.
		release, err := w.admit(client, ask)
		defer release()
		if err != nil || carryIn(&server{Conn: client, valid: w.Valid}, wildcard, dialGuest) != nil {
			_ = tunnel.Reset(client.(*net.TCPConn)) // It may be gone already.
		}
	})
	return listener, nil
}

func carryIn(client tunnel.Conn, to refine.Peer, dialGuest func() (tunnel.Conn, error)) error {
	guest, err := dialGuest()
	if err != nil {
		return err
	}
	defer guest.Close()
	if err := tunnel.WriteHeader(guest, to); err != nil {
		return err
	}
	return tunnel.Splice(guest, client)
}
