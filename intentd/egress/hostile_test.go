package egress

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd"
)

// The hosts of hostilePolicy. Each name's address ends in the byte that is also its server's port in memory.
const (
	limitedHost = iota + 1 // Private, so it may get the secret in the clear.
	publicHost             // It may get the secret, but not in the clear.
	passedHost             // It isn't inspected, and has no secret.
	silentHost             // It never completes a connect.
)

var (
	hostileAddresses = map[string]string{"limited.test": "10.0.0.1", "public.test": "203.0.113.2", "passed.test": "203.0.113.3", "silent.test": "203.0.113.4"}
	hostilePolicy    = policyOf(`
allow:
  connect: [limited.test:80, public.test:80, passed.test:80, silent.test:80, 10.0.0.1:80]
http:
  limited.test: GET /ok/**
  10.0.0.1: GET /ok/**
  silent.test: GET
secrets:
  TOKEN: [limited.test:80, public.test:80]
`)
)

// bubble is a wall, its guest and its servers, all in memory. It fails its test if anything gets past hostilePolicy.
type bubble struct {
	*Wall
	t                        *testing.T
	guest, host, near, far   *vsockd.Switch
	wait                     func() // Returns once nothing more can happen.
	dialling, open, revealed atomic.Int64
}

func newBubble(t *testing.T, ca *CA, wait func()) *bubble {
	b := &bubble{t: t, wait: wait}
	b.host, b.guest = vsockd.Pair()
	b.near, b.far = vsockd.Pair()
	b.Wall = New(Config{
		Policy: hostilePolicy, CA: ca, Secret: func(string) string { return secretValue }, Valid: func() error { return nil },
		OnRefusal: func(refusal *refine.Refusal) { b.mustHide(refusal.Error()) }, OnFailure: func(err error) { b.mustHide(err.Error()) },
		Outside: Outside{Lookup: b.lookup, Dial: b.dialOutside, Proxy: func(*url.URL) (*url.URL, error) { return nil, nil }},
	})
	go b.Serve(must.Get(b.host.Listen(1)))
	for which := range uint32(passedHost) {
		server := &http.Server{Handler: b.server(which + 1), ErrorLog: quiet, Protocols: new(http.Protocols)}
		server.Protocols.SetHTTP1(true)
		server.Protocols.SetUnencryptedHTTP2(true)
		go server.Serve(must.Get(b.far.Listen(which + 1)))
	}
	return b
}

// inBubble runs on synctest's clock, which also fails a test that leaves a goroutine.
func inBubble(t *testing.T, test func(*bubble)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBubble(t, newCAIn(t), synctest.Wait)
		test(b)
		must.Pass(t, b.leave())
	})
}

func (b *bubble) leave() error {
	b.guest.Close()
	b.wait()
	return b.end()
}

// end says what the wall still holds. With nothing held, it ends the servers too.
func (b *bubble) end() error {
	b.mu.Lock()
	flows := len(b.flows)
	b.mu.Unlock()
	if flows > 0 || len(b.busy) > 0 || b.open.Load() > 0 || b.dialling.Load() > 0 {
		return fmt.Errorf("the guest left %d flows, %d tokens, %d connections and %d dials", flows, len(b.busy), b.open.Load(), b.dialling.Load())
	}
	return errors.Join(b.host.Close(), b.near.Close(), b.far.Close())
}

func (b *bubble) mustHide(text string) {
	if strings.Contains(text, secretValue) {
		b.t.Errorf("the secret is in %q", text)
	}
}

func (b *bubble) lookup(_ context.Context, _, name string) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(hostileAddresses[name])
	if err != nil {
		b.t.Errorf("%q was looked up", name)
	}
	return []netip.Addr{addr}, err
}

func (b *bubble) dialOutside(ctx context.Context, _, address string) (net.Conn, error) {
	to := netip.MustParseAddrPort(address)
	which := to.Addr().As16()[15]
	if to.Port() != 80 || !slices.Contains(slices.Collect(maps.Values(hostileAddresses)), to.Addr().String()) {
		b.t.Errorf("%s was dialled", address)
	}
	if which == silentHost {
		b.dialling.Add(1)
		defer b.dialling.Add(-1)
		<-ctx.Done()
		return nil, ctx.Err()
	}
	conn, err := b.near.Dial(ctx, uint32(which))
	if err != nil {
		return nil, err
	}
	b.open.Add(1)
	return counted{conn, &b.open}, nil
}

type counted struct {
	*vsockd.Conn
	open *atomic.Int64
}

func (c counted) Close() error {
	err := c.Conn.Close()
	if err == nil {
		c.open.Add(-1)
	}
	return err
}

// server repeats each request's headers, as a careless one would.
func (b *bubble) server(which uint32) http.HandlerFunc {
	return func(reply http.ResponseWriter, request *http.Request) {
		_, password, _ := request.BasicAuth()
		seen := fmt.Sprint(request.Method, " ", request.Host, " ", request.RequestURI, " ", request.Header, " ", password)
		revealed := strings.Contains(seen, secretValue)
		if revealed {
			b.revealed.Add(1)
		}
		host := strings.ToLower(strings.TrimSuffix(hostOf(request), "."))
		if revealed && (which != limitedHost || host != "limited.test") {
			b.t.Errorf("server %d got the secret: %s", which, seen)
		}
		method := cmp.Or(strings.ToUpper(request.Header.Get(methodOverrides[0])), request.Method)
		listed := (method == http.MethodGet || method == http.MethodHead) && strings.HasPrefix(path.Clean(request.URL.Path)+"/", "/ok/")
		if which == limitedHost && !listed || which == publicHost && host != "public.test" {
			b.t.Errorf("server %d got %s", which, seen)
		}
		reply.Header()["X-Echo"] = request.Header["X-Token"]
		if upgrade := request.Header.Get("Upgrade"); upgrade != "" && request.ProtoMajor == 1 {
			conn, _, _ := http.NewResponseController(reply).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n%s", upgrade, seen)
			_, _ = io.Copy(io.Discard, conn)
			return
		}
		_, _ = io.Copy(io.Discard, request.Body)
		fmt.Fprint(reply, seen)
	}
}

// send opens a stream, and returns what has come back. The stream stays open.
func (b *bubble) send(sent string) string {
	conn := must.Get(b.guest.Dial(b.t.Context(), 1))
	var got lockedBuffer
	go io.Copy(&got, conn)
	go io.WriteString(conn, sent)
	b.wait()
	return got.String()
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedBuffer) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// to is the header of a stream to port 80.
func to(host string) string { return string(byte(len(host))) + host + "\x00\x50" }

// frames is an HTTP/2 client's side of a connection, with one request for each path. Its headers aren't compressed,
// so that a fuzzer can change them.
func frames(host string, cancelled bool, paths ...string) string {
	sent := bytes.NewBufferString(http2Preface)
	framer := http2.NewFramer(sent, nil)
	must.Do(framer.WriteSettings())
	for index, path := range paths {
		var block []byte
		for _, field := range [][2]string{{":method", "GET"}, {":scheme", "http"}, {":authority", host}, {":path", path}, {"x-token", Placeholder("TOKEN")}} {
			block = fmt.Appendf(block, "\x00%c%s%c%s", len(field[0]), field[0], len(field[1]), field[1])
		}
		stream := uint32(2*index + 1)
		must.Do(framer.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: block[:9]}))
		must.Do(framer.WriteContinuation(stream, true, block[9:]))
		must.Do(framer.WriteData(stream, true, []byte("body")))
		if cancelled {
			must.Do(framer.WriteRSTStream(stream, http2.ErrCodeCancel))
		}
	}
	return sent.String()
}

func newCAIn(t testing.TB) *CA { return must.Get(OpenCA(filepath.Join(t.TempDir(), "ca.pem"))) }

func metric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// settle returns once no other goroutine can run, given one processor. synctest.Wait would hang on one that waits for
// a mutex, as net/http's do behind a write that the guest doesn't take.
func settle() {
	for runtime.Gosched(); metric("/sched/goroutines/runnable:goroutines") > 0; {
		runtime.Gosched()
	}
}

var withToken = "GET /ok/a HTTP/1.1\r\nHost: limited.test\r\nX-Token: " + Placeholder("TOKEN") + "\r\n\r\n"

// Whatever bytes a guest sends, from the stream's header on, nothing is looked up, dialled or requested beyond the
// policy; the secret reaches its own host alone; memory is in proportion; and nothing is left once the guest has gone.
func FuzzGuestStreams(f *testing.F) {
	for host := range hostileAddresses {
		f.Add(to(host) + strings.ReplaceAll(withToken, "limited.test", host) + withToken)
		f.Add(to(host) + frames(host, false, "/ok/a", "/no"))
	}
	for _, seed := range []string{
		hello("limited.test"), frames("limited.test", true, "/ok/%2e%2e/a"),
		strings.Replace(withToken, "limited.test", "other.test", 1),
		withToken + "DELETE /ok/a HTTP/1.1\r\nHost: limited.test\r\n\r\n",
		"GET /ok HTTP/1.1\r\nHost: limited.test\r\nX-Http-Method-Override: get\r\nAuthorization: Basic " + encodeBasic("x:"+Placeholder("TOKEN")) + "\r\n\r\n",
		"GET http://limited.test/ok HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nTrailer: A\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nA: b\r\n\r\n",
		"GET /ok HTTP/1.1\r\nHost: limited.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nmessage",
		"CONNECT limited.test:80 HTTP/1.1\r\n\r\nOPTIONS * HTTP/1.1\r\nHost: limited.test\r\n\r\n",
	} {
		f.Add(to("limited.test") + seed)
	}
	f.Add(to("10.0.0.1") + withToken)
	f.Add(to("::ffff:127.0.0.1") + withToken)
	ca := newCAIn(f)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	f.Fuzz(func(t *testing.T, sent string) {
		if strings.Contains(sent, secretValue) {
			t.Skip("this guest knows the secret already")
		}
		before := metric("/gc/heap/allocs:bytes")
		b := newBubble(t, ca, settle)
		if b.mustHide(b.send(sent)); b.leave() != nil {
			// After an error, HTTP/2 lingers for a second. The next input doesn't wait for that.
			time.AfterFunc(10*time.Second, func() {
				if err := b.end(); err != nil {
					panic(fmt.Sprintf("after %q, %v", sent, err))
				}
			})
		}
		if used := metric("/gc/heap/allocs:bytes") - before; used > uint64(16<<20+len(sent)<<13) {
			t.Errorf("%d bytes cost %d", len(sent), used)
		}
		if left := runtime.NumGoroutine(); left > 50_000 {
			t.Errorf("%d goroutines have piled up", left)
		}
	})
}

// This is the fuzz target's control: its requests do arrive, with the secret, and are answered.
func TestBothVersionsOfHTTPAreInspectedInTheClear(t *testing.T) {
	for _, sent := range []string{withToken, frames("limited.test", false, "/ok/a")} {
		inBubble(t, func(b *bubble) {
			if got := b.send(to("limited.test") + sent); b.revealed.Load() != 1 || !strings.Contains(got, "X-Token:[*****") {
				b.t.Errorf("the secret arrived %d times, and the guest got %q", b.revealed.Load(), got)
			}
		})
	}
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	inBubble(t, func(b *bubble) {
		for range maxBusy + 2 {
			b.send(to("silent.test") + frames("silent.test", false, slices.Repeat([]string{"/"}, maxStreams+1)...))
		}
		if got, want := b.dialling.Load(), int64(maxBusy*maxStreams+2*fewStreams); got != want {
			b.t.Errorf("%d dials at once, want %d", got, want)
		}
	})
}
