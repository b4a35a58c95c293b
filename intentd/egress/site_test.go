package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
	"github.com/intentd/intentd/vsockd/tunnel"
)

const secretValue = "a-real-secret-value"

var addresses = map[string]string{
	"api.example.com": "203.0.113.1", "dual.example.com": "2001:db8::1 203.0.113.1",
	"intranet.example.com": "10.0.0.1", "link-local.example.com": "169.254.7.7", "mapped.example.com": "::ffff:127.0.0.1",
}

// site is a wall whose outside is made up: every dial leads to the test's one server, on loopback.
type site struct {
	*Wall
	t      testing.TB
	front  net.Listener
	server string

	mu                       sync.Mutex
	lookups, dials, messages []string
	proxy                    *url.URL
	invalid                  error
}

func policyOf(intent string) *refine.Policy {
	file := must.Get(intentfile.Read("intent.yaml", []byte(intent)))
	return must.Get(refine.Compile(refine.Authority{Layers: []refine.Layer{{
		Kind: refine.KindIntent, File: file.Name, Allow: file.Allow, Deny: file.Deny, Web: file.Web,
		InternalOnly: file.InternalOnly, Lines: file.Lines,
	}}}))
}

func newSite(t testing.TB, intent string, server net.Addr) *site {
	s := &site{t: t, front: must.Get(net.Listen("tcp4", "127.0.0.1:0")), server: server.String()}
	s.Wall = New(Config{
		Policy: policyOf(intent), CA: must.Get(OpenCA(filepath.Join(t.TempDir(), "ca.pem"))),
		Secret:    func(string) string { return secretValue },
		Valid:     func() error { s.mu.Lock(); defer s.mu.Unlock(); return s.invalid },
		OnRefusal: func(refusal *refine.Refusal) { s.note(&s.messages, refusal.Error()) },
		OnFailure: func(err error) { s.note(&s.messages, err.Error()) },
		Outside: Outside{
			Lookup: s.lookup, Dial: s.dialOutside, Roots: x509.NewCertPool(),
			Proxy: func(*url.URL) (*url.URL, error) { s.mu.Lock(); defer s.mu.Unlock(); return s.proxy, nil },
		},
	})
	go s.Serve(s.front)
	t.Cleanup(func() { s.front.Close(); s.SetPolicy(nil) })
	return s
}

// newWebSite's server has a certificate for *.example.com that the wall trusts.
func newWebSite(t testing.TB, intent string, handler http.HandlerFunc) *site {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog, server.EnableHTTP2 = quiet, true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	s := newSite(t, intent, server.Listener.Addr())
	s.Outside.Roots.AddCert(server.Certificate())
	return s
}

func (s *site) note(list *[]string, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, text)
}

func (s *site) noted(list *[]string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := strings.Join(*list, " ")
	*list = nil
	return text
}

func (s *site) lookup(_ context.Context, _, name string) (found []netip.Addr, err error) {
	s.note(&s.lookups, name)
	for address := range strings.FieldsSeq(addresses[name]) {
		found = append(found, netip.MustParseAddr(address))
	}
	if found == nil {
		return nil, errors.New("no such host")
	}
	return found, nil
}

func (s *site) dialOutside(ctx context.Context, _, address string) (net.Conn, error) {
	s.note(&s.dials, address)
	if strings.HasPrefix(address, "[2001") { // Packets to it vanish.
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return net.Dial("tcp", s.server)
}

// open is a guest's connection, whatever its kernel would have said.
func (s *site) open(target string) tunnel.Conn {
	conn := must.Get(net.Dial("tcp", s.front.Addr().String())).(tunnel.Conn)
	s.t.Cleanup(func() { conn.Close() })
	if err := tunnel.WriteHeader(conn, must.Get(refine.ParsePeer(refine.Connect, target))); err != nil {
		s.t.Fatal(err)
	}
	return conn
}

// client is a guest's HTTP client, which trusts the actor's CA alone.
func (s *site) client(http2 bool) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.CA.PEM())
	return &http.Client{Transport: &http.Transport{
		ForceAttemptHTTP2: http2, TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(_ context.Context, _, target string) (net.Conn, error) { return s.open(target), nil },
	}}
}

// echoServer greets each connection, then repeats what it is sent.
func echoServer(t testing.TB) net.Addr {
	listener := must.Get(net.Listen("tcp4", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go tunnel.Serve(listener, func(conn tunnel.Conn) {
		_, _ = io.Copy(conn, io.MultiReader(strings.NewReader("hi"), conn))
	})
	return listener.Addr()
}

func read(conn io.Reader, size int) string {
	buffer := make([]byte, size)
	got, _ := io.ReadFull(conn, buffer)
	return string(buffer[:got])
}
