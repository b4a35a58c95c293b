package egress

import (
	"bufio"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/intentd/intentd/vsockd/tunnel"
)

// forwardNamed copies a client's bytes unchanged. It holds back a TLS hello, and the head of each HTTP request, until
// check has passed the host that it names. Anything else names no host, and flows freely.
func forwardNamed(server tunnel.Conn, client io.Reader, check func(host string) error) error {
	held := &tape{from: client, to: server}
	reader := bufio.NewReaderSize(held, maxRequestLine)
	for {
		held.flowing = true
		kind, err := sniff(reader)
		if err != nil {
			return err
		}
		held.flowing = false
		switch kind {
		case httpRequest:
			if err := forwardRequest(held, reader, check); err != nil {
				return err
			}
			continue
		case tlsHello:
			name, err := serverName(reader)
			if err == nil {
				err = check(name)
			}
			if err != nil {
				return err
			}
		case opaque, plainHTTP2: // Its hosts are in compressed frames, which aren't read.
		}
		if err := held.release(0); err != nil {
			return err
		}
		return tunnel.Copy(server, client)
	}
}

func forwardRequest(held *tape, reader *bufio.Reader, check func(host string) error) error {
	request, err := http.ReadRequest(reader)
	if err != nil {
		return err
	}
	if err := check(hostOf(request)); err != nil {
		return err
	}
	held.flowing = true
	if _, err := io.Copy(io.Discard, request.Body); err != nil {
		return err
	}
	return held.release(reader.Buffered())
}

func hostOf(request *http.Request) string { return (&url.URL{Host: request.Host}).Hostname() }

// tape keeps what is read from a client until it is released to the server.
type tape struct {
	from io.Reader
	to   io.Writer
	held []byte
	// flowing releases all that has been read before waiting for more.
	flowing bool
}

var errHeadTooLong = errors.New("the request's head is too long")

func (t *tape) Read(buffer []byte) (int, error) {
	if t.flowing {
		if err := t.release(0); err != nil {
			return 0, err
		}
	}
	if len(t.held) > maxHead {
		return 0, errHeadTooLong
	}
	size, err := t.from.Read(buffer)
	t.held = append(t.held, buffer[:size]...)
	return size, err
}

// release sends what is held, but for its last bytes.
func (t *tape) release(keep int) error {
	size := len(t.held) - keep
	if size <= 0 {
		return nil
	}
	_, err := t.to.Write(t.held[:size])
	t.held = t.held[:copy(t.held, t.held[size:])]
	return err
}

var errHelloRead = errors.New("the hello has been read")

// serverName lets crypto/tls read a hello, and stops it there.
func serverName(reader io.Reader) (name string, err error) {
	err = tls.Server(readOnly{reader: reader}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name = hello.ServerName
		return nil, errHelloRead
	}}).Handshake()
	if errors.Is(err, errHelloRead) {
		err = nil
	}
	return name, err
}

// readOnly has what a server needs to read a hello. Its alert goes nowhere.
type readOnly struct {
	net.Conn
	reader io.Reader
}

func (r readOnly) Read(buffer []byte) (int, error) { return r.reader.Read(buffer) }
func (r readOnly) Write(data []byte) (int, error)  { return len(data), nil }
