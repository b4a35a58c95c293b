package network

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"sync/atomic"

	"github.com/mdlayher/vsock"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// carryOut takes a steered connection to the host.
func carryOut(local *net.TCPConn, names Names) {
	destination := local.LocalAddr().(*net.TCPAddr).AddrPort()
	to := refine.Peer{Name: names.Name(destination.Addr().Unmap()), Addr: destination.Addr().Unmap(), Port: destination.Port()}
	if to.Addr.IsLoopback() {
		return
	}
	host, err := vsock.Dial(vsock.Host, tunnel.OutboundPort, nil)
	if err == nil {
		defer host.Close()
		err = tunnel.WriteHeader(host, to)
	}
	if err != nil || join(local, host) != nil {
		_ = tunnel.Reset(local) // It may be gone already.
	}
}

// carryIn takes a connection to a published port to whatever listens on it.
func carryIn(host tunnel.Conn) {
	to, err := tunnel.ReadHeader(host)
	if err != nil {
		return
	}
	for _, loopback := range [...]netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		if local, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback, to.Port))); err == nil {
			defer local.Close()
			if join(local, host) != nil {
				_ = tunnel.Reset(local) // It may be gone already.
			}
			return
		}
	}
}

func join(local *net.TCPConn, host tunnel.Conn) error {
	return tunnel.Splice(local, &resetDetector{Conn: host})
}

// resetDetector tells a stream that was reset from one that ended, which vsock reads alike: only the latter still
// takes a write. Once this side has ended too there is no telling.
type resetDetector struct {
	tunnel.Conn
	sentToEnd atomic.Bool
}

func (d *resetDetector) Read(buffer []byte) (int, error) {
	size, err := d.Conn.Read(buffer)
	if errors.Is(err, io.EOF) {
		if _, probe := d.Write(nil); probe != nil && !d.sentToEnd.Load() {
			return size, probe
		}
	}
	return size, err
}

func (d *resetDetector) CloseWrite() error {
	d.sentToEnd.Store(true)
	return d.Conn.CloseWrite()
}
