package vsockd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/intentd/intentd/vsockd/tunnel"
)

// ServeHybrid offers the switch to other programs by Firecracker's convention, until ctx ends.
//
// Inward, a program connects to the Unix socket at path and sends "CONNECT port\n"; "OK n\n" says that the guest accepted.
// Outward, the guest's connection to one of the given ports is joined to the socket at path_port.
// Whoever can enter path's folder can reach the guest.
func (s *Switch) ServeHybrid(ctx context.Context, path string, outward ...uint32) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	// A socket's address holds 108 bytes, and the folder's path may be longer.
	path = fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), filepath.Base(path))

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, port := range outward {
		listener, err := s.Listen(port)
		if err != nil {
			return err
		}
		running.Go(func() {
			_ = forward(ctx, listener, func(net.Conn) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", fmt.Sprint(path, "_", port))
			})
		})
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return err
	}
	return forward(ctx, listener, func(client net.Conn) (net.Conn, error) { return s.connectInward(ctx, client) })
}

func (s *Switch) connectInward(ctx context.Context, client net.Conn) (net.Conn, error) {
	port, err := readConnect(client)
	if err != nil {
		return nil, err
	}
	conn, err := s.Dial(ctx, port)
	if err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(client, "OK %d\n", conn.ports.local) // if the client has gone, the copy finds out
	return conn, nil
}

// readConnect reads no further than the line, since the stream follows it.
func readConnect(r io.Reader) (uint32, error) {
	line := make([]byte, maxConnectLine)
	for n := range line {
		if _, err := io.ReadFull(r, line[n:n+1]); err != nil {
			return 0, err
		}
		if line[n] != '\n' {
			continue
		}
		if words := strings.Fields(string(line[:n])); len(words) == 2 && strings.EqualFold(words[0], "CONNECT") {
			port, err := strconv.ParseUint(words[1], 10, 32)
			return uint32(port), err
		}
		break
	}
	return 0, errors.New(`the first line must be "CONNECT port"`)
}

// forward joins each accepted connection to the one that connect makes for it. When it returns, all are closed.
func forward(ctx context.Context, listener net.Listener, connect func(net.Conn) (net.Conn, error)) error {
	var running sync.WaitGroup
	defer running.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	defer closeWith(serving, listener)()
	for {
		near, err := listener.Accept()
		if ctx.Err() != nil && err != nil {
			return nil
		}
		if err != nil {
			return err
		}
		running.Go(func() {
			defer closeWith(serving, near)()
			if far, err := connect(near); err == nil {
				defer closeWith(serving, far)()
				_ = tunnel.Splice(near.(tunnel.Conn), far.(tunnel.Conn)) // closing both tells each of a failure
			}
		})
	}
}

// closeWith closes c when ctx ends, or when the returned function is called.
func closeWith(ctx context.Context, c io.Closer) func() {
	closeOnce := sync.OnceFunc(func() { _ = c.Close() })
	stop := context.AfterFunc(ctx, closeOnce)
	return func() {
		stop()
		closeOnce()
	}
}
