package egress

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

const (
	connectAPI = "allow:\n  connect: api.example.com\n"
	withSecret = connectAPI + "secrets:\n  TOKEN: api.example.com\n"
)

func call(s *site, http2 bool, method, path string, headers ...string) (*http.Response, string) {
	request := must.Get(http.NewRequest(method, "https://api.example.com"+path, nil))
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host = request.Header.Get("Host")
	response := must.Get(s.client(http2).Do(request))
	defer response.Body.Close()
	return response, string(must.Get(io.ReadAll(response.Body)))
}

func TestOnlyListedRequestsReachTheServer(t *testing.T) {
	var served atomic.Int64
	s := newWebSite(t, connectAPI+"http:\n  api.example.com: [GET /repos/acme/**, post /issues/*, /@scope%2fname]",
		func(reply http.ResponseWriter, request *http.Request) {
			served.Add(1)
			fmt.Fprint(reply, request.RequestURI)
		})
	for _, c := range []struct {
		allowed      bool
		method, path string
		headers      []string
	}{
		{true, "GET", "/repos/acme", nil},
		{true, "GET", "/repos/acme/a%2fb/?q=1;x=%zz", nil},
		{true, "POST", "/issues/7", nil},
		{true, "PUT", "/@scope%2fname", nil},
		{false, "PUT", "/repos/acme/a", nil},
		{false, "GET", "/repos/acme-other", nil},
		{false, "POST", "/issues/7/lock", nil},
		{false, "POST", "/issues/7%2flock", nil},
		{false, "GET", "/repos%2facme/a", nil},
		{false, "GET", "/repos/acme/../other", nil},
		{false, "GET", "/repos/acme/%2e%2e/other", nil},
		{false, "GET", "/repos/acme/%252e%252e/other", nil},
		{false, "GET", "/repos/acme/..;/other", nil},
		{false, "GET", "/repos/acme/a%5c..%5c..%5cother", nil},
		{false, "POST", "/issues/7", []string{"X-HTTP-Method-Override", "delete"}},
		{false, "GET", "/repos/acme", []string{"Host", "other.example.com"}},
	} {
		for _, http2 := range []bool{false, true} {
			before := served.Load()
			response, body := call(s, http2, c.method, c.path, c.headers...) //nolint:bodyclose // call has.
			arrived := served.Load() > before
			if arrived != c.allowed || c.allowed && body != c.path || !c.allowed && response.StatusCode != http.StatusForbidden {
				t.Errorf("%+v, HTTP/2 %v: arrived is %v, with %s %q", c, http2, arrived, response.Status, body)
			}
		}
	}
}

func TestAnUntrustedServerGetsNoRequest(t *testing.T) {
	s := newWebSite(t, withSecret, func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") })
	s.Outside.Roots = x509.NewCertPool()
	response, body := call(s, true, "GET", "/", "X-Token", Placeholder("TOKEN")) //nolint:bodyclose // call has.
	if response.StatusCode != http.StatusBadGateway || !strings.Contains(body, "certificate") {
		t.Errorf("got %s %q", response.Status, body)
	}
}

func TestBodiesStreamBothWaysUntilTheirRuleIsWithdrawn(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
			control := http.NewResponseController(reply)
			_ = control.EnableFullDuplex()
			for lines := bufio.NewScanner(request.Body); lines.Scan() && control.Flush() == nil; _ = control.Flush() {
				fmt.Fprintln(reply, request.Proto, lines.Text())
			}
		})
		body, sender := io.Pipe()
		go fmt.Fprintln(sender, "one")
		response := must.Get(s.client(http2).Post("https://api.example.com/", "text/plain", body)) //nolint:bodyclose // It is closed below.
		if got := read(response.Body, 13); got != "HTTP/2.0 one\n" {
			t.Errorf("first came %q", got)
		}
		if fmt.Fprintln(sender, "two"); read(response.Body, 13) != "HTTP/2.0 two\n" {
			t.Error("the second line didn't come")
		}
		s.SetPolicy(policyOf(withSecret + "http:\n  api.example.com: GET"))
		sender.Close()
		if _, err := io.ReadAll(response.Body); err == nil {
			t.Error("the stream outlived its rule")
		}
		response.Body.Close()
	}
}

func TestOnlyWebSocketsUpgrade(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		if upgrade := request.Header.Get("Upgrade"); upgrade != "" {
			conn, _, _ := http.NewResponseController(reply).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", upgrade)
			_, _ = io.CopyN(conn, conn, 4)
		}
	})
	for upgrade, status := range map[string]int{"websocket": http.StatusSwitchingProtocols, "h2c": http.StatusOK} {
		conn := tls.Client(s.open("api.example.com"), &tls.Config{ServerName: "api.example.com", InsecureSkipVerify: true})
		fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: api.example.com\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", upgrade)
		reader := bufio.NewReader(conn)
		response := must.Get(http.ReadResponse(reader, nil)) //nolint:bodyclose // It is closed next.
		response.Body.Close()
		if response.StatusCode != status {
			t.Fatalf("%s: got %s", upgrade, response.Status)
		}
		// The message ends the way that the secret starts.
		if fmt.Fprint(conn, "--a-"); upgrade == "websocket" && read(reader, 4) != "--a-" {
			t.Error("the message didn't come back")
		}
	}
}

func TestAnotherProtocolOnAnInspectedPortIsExplained(t *testing.T) {
	s := newSite(t, "allow:\n  connect: api.example.com:22\nhttp:\n  api.example.com: GET", echoServer(t))
	conn := s.open("api.example.com:22")
	fmt.Fprint(conn, "SSH-2.0-OpenSSH\r\n")
	_, _ = io.Copy(io.Discard, conn)
	if said, dialled := s.noted(&s.messages), s.noted(&s.dials); !strings.Contains(said, "api.example.com:22: only HTTP") || dialled != "" {
		t.Errorf("said %q, and dialled %q", said, dialled)
	}
}

func TestAHeadPastItsLimitIsRefused(t *testing.T) {
	s := newWebSite(t, withSecret, func(http.ResponseWriter, *http.Request) {})
	// net/http allows a few kilobytes over.
	for size, status := range map[int]int{maxHead - 200: http.StatusOK, maxHead + 16<<10: http.StatusRequestHeaderFieldsTooLarge} {
		if response, _ := call(s, false, "GET", "/", "X-Long", strings.Repeat("a", size)); response.StatusCode != status { //nolint:bodyclose // call has.
			t.Errorf("%d bytes: got %s", size, response.Status)
		}
	}
}

func TestRequestsPastTheStreamsOfAConnectionWaitTheirTurn(t *testing.T) {
	s := newWebSite(t, withSecret, func(http.ResponseWriter, *http.Request) {})
	for range maxBusy {
		s.busy <- struct{}{}
	}
	client := s.client(true)
	var all sync.WaitGroup
	for range 5 * fewStreams {
		all.Go(func() {
			if response, err := client.Get("https://api.example.com/"); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
				t.Errorf("got %v, %v", response, err)
			}
		})
	}
	all.Wait()
}
