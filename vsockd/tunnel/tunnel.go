// Package tunnel carries TCP connections between a guest and its host, each on a vsock stream of its own.
//
// A stream starts with where it is going: a length in one byte, a host, and a port. The rest is the connection's bytes.
// An orderly end is a half-close; a stream that is closed outright was reset.
package tunnel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/intentd/intentd/refine"
)

const (
	// OutboundPort is where the host listens for the workload's connections.
	OutboundPort = 1080
	// InboundPort is where the guest listens for connections to a published port.
	InboundPort = 1081
)

// Nameserver is where the guest answers DNS queries itself.
var Nameserver = netip.AddrFrom4([4]byte{127, 0, 0, 53})

// Conn is a connection that can be half-closed.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// WriteHeader says where a stream is going.
func WriteHeader(stream io.Writer, to refine.Peer) error {
	host := to.Name
	if host == "" {
		host = to.Addr.String()
	}
	_, err := stream.Write(binary.BigEndian.AppendUint16(append([]byte{byte(len(host))}, host...), to.Port))
	return err
}

// ReadHeader returns a name or an address, in the spelling that a rule would have.
func ReadHeader(stream io.Reader) (refine.Peer, error) {
	var header [1 + 255 + 2]byte
	if _, err := io.ReadFull(stream, header[:1]); err != nil {
		return refine.Peer{}, err
	}
	rest := header[1:][:int(header[0])+2]
	if _, err := io.ReadFull(stream, rest); err != nil {
		return refine.Peer{}, err
	}
	host, port := string(rest[:header[0]]), binary.BigEndian.Uint16(rest[header[0]:])
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return refine.Peer{Protocol: refine.TCP, Addr: addr.Unmap(), Port: port}, nil
	}
	if !refine.IsHostName(host) {
		return refine.Peer{}, fmt.Errorf("%q is neither a host name nor an address", host)
	}
	return refine.Peer{Protocol: refine.TCP, Name: host, Port: port}, nil
}

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Copy carries one direction to its end, and passes the end on.
func Copy(to Conn, from io.Reader) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	// The wrappers hide ReadFrom and WriteTo, which would use a small buffer of their own.
	if _, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:]); err != nil {
		return err
	}
	return to.CloseWrite()
}

// Join runs both directions of a connection. It returns when both have ended, or at the first failure.
func Join(one, other func() error) error {
	ended := make(chan error, 2)
	go func() { ended <- one() }()
	go func() { ended <- other() }()
	if err := <-ended; err != nil {
		return err
	}
	return <-ended
}

// Splice is Join for two connections whose bytes pass unchanged.
func Splice(one, other Conn) error {
	return Join(func() error { return Copy(one, other) }, func() error { return Copy(other, one) })
}

// Reset closes a connection so that its peer sees a failure, not an end.
func Reset(conn *net.TCPConn) error { return errors.Join(conn.SetLinger(0), conn.Close()) }

// Serve hands each connection to a goroutine, until the listener fails. It closes those past the limit.
func Serve(listener net.Listener, handle func(Conn)) error {
	slots := make(chan struct{}, MaxConnections)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			time.Sleep(acceptRetry) // Some connection will end.
			continue
		}
		if err != nil {
			return err
		}
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				defer conn.Close()
				handle(conn.(Conn))
			}()
		default:
			conn.Close()
		}
	}
}
