// Package network gives the workload TCP and names with no network card.
//
// Every address routes to lo. A name gets an address that stands for it, so that the kernel can decide a connect by
// name; an allowed connection is steered to a listener here, and carried to the host with that name.
package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"

	"github.com/mdlayher/vsock"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/kernel/steer"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// Names is the kernel's table of what each address stands for.
type Names interface {
	SetName(addr netip.Addr, name string) error
	Name(addr netip.Addr) string
}

// Start sets the network up, with no need of a host yet.
// lookedUp is told of each name, the first time that it is asked for. fail is told if a service stops.
func Start(names Names, lookedUp func(name string), fail func(error)) error {
	if err := routeAllToLoopback(); err != nil {
		return fmt.Errorf("route to lo: %w", err)
	}
	ipv4, ipv4Err := listenAside("127.255.255.254")
	ipv6, ipv6Err := listenAside("100::1") // Of the prefix for discarded traffic: IPv6 has but one loopback address.
	queries, queriesErr := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(tunnel.Nameserver, 53)))
	inbound, inboundErr := vsock.ListenContextID(unix.VMADDR_CID_ANY, tunnel.InboundPort, nil)
	if err := errors.Join(ipv4Err, ipv6Err, queriesErr, inboundErr); err != nil {
		return err
	}

	steering, err := steer.To(ipv4, ipv6)
	if err != nil {
		return err
	}
	for _, listener := range [...]net.Listener{ipv4, ipv6} {
		go func() {
			defer steering.Close()
			fail(tunnel.Serve(listener, func(conn tunnel.Conn) { carryOut(conn.(*net.TCPConn), names) }))
		}()
	}
	go func() { fail(tunnel.Serve(inbound, carryIn)) }()
	go func() { fail(newStub(names, lookedUp).serve(queries)) }()
	return nil
}

// listenAside listens where nothing dials, so that no port of localhost seems to be open.
func listenAside(address string) (*net.TCPListener, error) {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) (err error) {
		controlErr := socket.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_IP, unix.IP_FREEBIND, 1) })
		return errors.Join(err, controlErr)
	}}
	config.SetMultipathTCP(false) // A socket map takes only plain TCP.
	listener, err := config.Listen(context.Background(), "tcp", net.JoinHostPort(address, "1"))
	tcp, _ := listener.(*net.TCPListener)
	return tcp, err
}

func routeAllToLoopback() error {
	lo := &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1}}
	// getaddrinfo with AI_ADDRCONFIG asks for no IPv4 address unless the machine has one besides 127.0.0.1.
	own := &netlink.Addr{IPNet: &net.IPNet{IP: net.IPv4(198, 19, 255, 254), Mask: net.CIDRMask(32, 32)}}
	err := errors.Join(netlink.LinkSetUp(lo), netlink.AddrAdd(lo, own))
	for _, all := range [...]net.IP{net.IPv4zero.To4(), net.IPv6zero} {
		err = errors.Join(err, netlink.RouteAdd(&netlink.Route{
			LinkIndex: lo.Index, Dst: &net.IPNet{IP: all, Mask: net.CIDRMask(0, 8*len(all))},
			Type: unix.RTN_LOCAL, Scope: unix.RT_SCOPE_HOST, Table: unix.RT_TABLE_LOCAL,
		}))
	}
	return err
}
