package egress

import (
	"bufio"
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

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

func TestAServerThatRepeatsASecretIsMasked(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		sent := request.Header.Get("Authorization")
		if _, password, _ := request.BasicAuth(); password != secretValue && sent != "Bearer "+secretValue {
			t.Errorf("the server got %q", sent)
		}
		reply.Header().Set("X-Echo", sent)
		reply.Header().Set("Trailer", "X-Last")
		reply.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(reply)
		fmt.Fprint(compressed, "you sent ", sent)
		compressed.Close()
		reply.Header().Set("X-Last", sent)
	})
	for _, authorization := range []string{"Bearer " + Placeholder("TOKEN"), basicPrefix + encodeBasic("x:"+Placeholder("TOKEN"))} {
		response, body := call(s, true, "GET", "/", "Authorization", authorization) //nolint:bodyclose // call has.
		for _, echo := range []string{strings.TrimPrefix(body, "you sent "), response.Header.Get("X-Echo"), response.Trailer.Get("X-Last")} {
			if _, credential, _ := strings.Cut(echo, " "); credential == "" || strings.Trim(credential, "*=") != "" {
				t.Errorf("the guest got %q", echo)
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

func FuzzMaskingIgnoresHowAStreamIsCut(f *testing.F) {
	f.Add("aabaabaa", "xaabaabaabaabaax")
	f.Add(secretValue, "a-real-"+secretValue+"a-")
	f.Fuzz(func(t *testing.T, secret, stream string) {
		if len(secret) < minMasked || strings.Contains(secret, "*") {
			return
		}
		s := &secrets{spellings: []string{secret}}
		got := string(must.Get(io.ReadAll(&masker{from: iotest.OneByteReader(strings.NewReader(stream)), secrets: s})))
		if want := strings.ReplaceAll(stream, secret, strings.Repeat("*", len(secret))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
