package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

// inspection is one connection whose requests the wall reads, decides, and makes anew.
type inspection struct {
	*Wall
	peer      refine.Peer
	guest     net.Conn
	transport *http.Transport
}

var errNotHTTP = errors.New("only HTTP reaches a port that is under http: or secrets:, so name there just the ports that speak it")

var quiet = log.New(io.Discard, "", 0)

func (w *Wall) inspect(ctx context.Context, guest tunnel.Conn, peer refine.Peer) {
	reader := bufio.NewReaderSize(guest, maxRequestLine)
	kind, err := sniff(reader)
	if err != nil || kind == opaque {
		if reader.Buffered() > 0 {
			w.failed(ctx, peer, errNotHTTP)
		}
		return
	}
	i := &inspection{Wall: w, peer: peer, guest: guest}
	defer linger(guest)

	ended := make(chan struct{})
	var client net.Conn = &orderlyConn{Conn: guest, reader: reader, onClose: sync.OnceFunc(func() { close(ended) })}
	multiplexed := kind == plainHTTP2
	if kind == tlsHello {
		opened, err := i.openTLS(ctx, client)
		if err != nil {
			_ = client.Close() // The handshake has told the guest why.
			return
		}
		client, multiplexed = opened, opened.ConnectionState().NegotiatedProtocol == "h2"
	}
	streams := fewStreams
	if multiplexed {
		select {
		case w.busy <- struct{}{}:
			defer func() { <-w.busy }()
			streams = maxStreams
		default:
		}
	}
	i.serve(ctx, &oneConn{conn: client, ended: ended}, protocolsOf(kind), streams)
}

// protocolsOf has a server spoken to as the guest spoke. Only TLS lets either choose.
func protocolsOf(kind opening) *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(kind != plainHTTP2)
	protocols.SetHTTP2(kind == tlsHello)
	protocols.SetUnencryptedHTTP2(kind == plainHTTP2)
	return protocols
}

// serve returns when the client's connection has ended, and closes those that were made for it.
func (i *inspection) serve(ctx context.Context, client *oneConn, protocols *http.Protocols, streams int) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	i.transport = &http.Transport{
		Protocols: protocols, DialContext: func(context.Context, string, string) (net.Conn, error) { return i.dial(ctx, i.peer) },
		TLSHandshakeTimeout: dialTimeout, TLSClientConfig: &tls.Config{RootCAs: i.Outside.Roots},
		MaxResponseHeaderBytes: maxHead, DisableCompression: true,
		// A dial outlives a request that is cancelled, so the streams alone don't bound them.
		MaxConnsPerHost: streams, MaxIdleConnsPerHost: streams,
	}
	front := &http.Server{
		Handler: i, Protocols: protocols, ErrorLog: quiet, ReadHeaderTimeout: headTimeout, MaxHeaderBytes: maxHead,
		HTTP2:       &http.HTTP2Config{MaxConcurrentStreams: streams, MaxReadFrameSize: maxFrame},
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	_ = front.Serve(client) // Its only error is that end.
}

func (i *inspection) openTLS(ctx context.Context, client net.Conn) (*tls.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, headTimeout)
	defer cancel()
	opened := tls.Server(client, &tls.Config{NextProtos: []string{"h2", "http/1.1"}, GetCertificate: i.certificate})
	return opened, opened.HandshakeContext(ctx)
}

func (i *inspection) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if err := i.decide(func(policy *refine.Policy) error { return refused(policy.RefineHostName(i.peer, hello.ServerName)) }); err != nil {
		return nil, err
	}
	return i.CA.issue(i.peer)
}

// oneConn is a listener that accepts one connection, and is closed when that has ended.
type oneConn struct {
	conn     net.Conn
	accepted bool
	ended    <-chan struct{}
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.ended
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
