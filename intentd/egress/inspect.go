package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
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

	// A server is spoken to as the guest spoke. Only TLS lets it choose.
	protocols := new(http.Protocols)
	protocols.SetHTTP1(kind != plainHTTP2)
	protocols.SetHTTP2(kind == tlsHello)
	protocols.SetUnencryptedHTTP2(kind == plainHTTP2)
	serving, stop := context.WithCancel(ctx)
	defer stop()
	i.transport = &http.Transport{
		Protocols: protocols, DialContext: func(context.Context, string, string) (net.Conn, error) { return i.dial(serving, peer) },
		TLSHandshakeTimeout: dialTimeout, TLSClientConfig: &tls.Config{RootCAs: w.Outside.Roots},
		MaxResponseHeaderBytes: maxHead, DisableCompression: true,
		// A dial outlives a request that is cancelled, so the streams alone don't bound them.
		MaxConnsPerHost: streams, MaxIdleConnsPerHost: streams,
	}
	front := &http.Server{
		Handler: i, Protocols: protocols, ErrorLog: quiet, ReadHeaderTimeout: headTimeout, MaxHeaderBytes: maxHead,
		HTTP2:       &http.HTTP2Config{MaxConcurrentStreams: streams, MaxReadFrameSize: maxFrame},
		BaseContext: func(net.Listener) context.Context { return serving },
	}
	_ = front.Serve(&oneConn{conn: client, ended: ended}) // It ends with the connection.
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

// methodOverrides are headers by which some servers let a request say that it is another method.
var methodOverrides = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

var errSecretWithdrawn = errors.New("a secret has been withdrawn")

func (i *inspection) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	methods := []string{request.Method}
	for _, header := range methodOverrides {
		for _, method := range request.Header.Values(header) {
			methods = append(methods, strings.ToUpper(method))
		}
	}
	var names []string
	var decided bool
	release, err := i.admit(i.guest, func(policy *refine.Policy) error {
		bound := policy.SecretsFor(i.peer)
		if !decided {
			names, decided = bound, true
		} else if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(bound, name) }) {
			return errSecretWithdrawn
		}
		refusal := policy.RefineHostName(i.peer, hostOf(request))
		for _, method := range methods {
			refusal = cmp.Or(refusal, policy.RefineRequest(refine.Request{Peer: i.peer, Method: method, Path: pathOf(request)}))
		}
		return refused(refusal)
	})
	defer release()
	switch {
	case err != nil:
		http.Error(reply, err.Error(), http.StatusForbidden)
	case request.Method == http.MethodConnect || request.URL.Opaque != "":
		http.Error(reply, "intentd: this host's requests are inspected, and a tunnel's can't be", http.StatusMethodNotAllowed)
	default:
		i.forward(reply, request, i.secretsNamed(names))
	}
}

func pathOf(request *http.Request) string { return cmp.Or(request.URL.EscapedPath(), "/") }

func (i *inspection) forward(reply http.ResponseWriter, request *http.Request, secrets *secrets) {
	// Any other upgrade, such as h2c, would carry requests that aren't seen.
	if !strings.EqualFold(request.Header.Get("Upgrade"), "websocket") {
		request.Header.Del("Upgrade")
	}
	_ = http.NewResponseController(reply).EnableFullDuplex() // HTTP/2 always is.
	(&httputil.ReverseProxy{
		Transport: secrets.through(i.transport), FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(proxied *httputil.ProxyRequest) {
			target := proxied.Out.URL
			target.Scheme, target.Host, target.RawQuery, target.User = "http", hostPort(i.peer), request.URL.RawQuery, nil
			if request.TLS != nil {
				target.Scheme = "https"
			}
		},
		ErrorHandler: func(reply http.ResponseWriter, _ *http.Request, err error) {
			status := http.StatusForbidden
			if _, isRefusal := errors.AsType[*refine.Refusal](err); !isRefusal {
				status, err = http.StatusBadGateway, errors.New(secrets.mask(err.Error()))
				i.failed(request.Context(), i.peer, err)
			}
			http.Error(reply, "intentd: "+err.Error(), status)
		},
	}).ServeHTTP(reply, request)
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
