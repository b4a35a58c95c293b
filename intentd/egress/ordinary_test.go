package egress

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

func TestAnEncodedResponseWithNoBodyPasses(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		reply.Header().Set("Content-Encoding", "gzip")
		var status int
		_, _ = fmt.Sscanf(request.URL.Path, "/%d", &status)
		reply.WriteHeader(status)
	})
	for method, status := range map[string]int{"HEAD": http.StatusOK, "DELETE": http.StatusNoContent, "GET": http.StatusNotModified, "PUT": http.StatusCreated} {
		if response, body := call(s, true, method, fmt.Sprint("/", status), "Accept-Encoding", "gzip"); response.StatusCode != status { //nolint:bodyclose // call has.
			t.Errorf("%s: got %s %q", method, response.Status, body)
		}
	}
}

func TestNoPartOfAResponseEscapesTheMask(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		if offer := request.Header.Get("Sec-Websocket-Extensions"); offer != "" {
			t.Errorf("the server was offered %s", offer)
		}
		reply.Header().Set("Link", request.Header.Get("X-Token"))
		reply.WriteHeader(http.StatusEarlyHints)
		reply.Header().Set("Content-Encoding", request.URL.Path[1:])
		compressed := gzip.NewWriter(reply)
		fmt.Fprint(compressed, request.Header.Get("X-Token"))
		compressed.Close()
	})
	masked := strings.Repeat("*", len(secretValue))
	for _, encoding := range []string{"gzip", "GZIP", "x-gzip"} {
		var hint string
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
			hint = header.Get("Link")
			return nil
		}})
		request := must.Get(http.NewRequestWithContext(ctx, http.MethodGet, "https://api.example.com/"+encoding, nil))
		request.Header = http.Header{"X-Token": {Placeholder("TOKEN")}, "Sec-Websocket-Extensions": {"permessage-deflate"}}
		response := must.Get(s.client(false).Do(request)) //nolint:bodyclose // It is closed below.
		if body := string(must.Get(io.ReadAll(response.Body))); body != masked || hint != masked {
			t.Errorf("%s: the guest got the hint %q and the body %q", encoding, hint, body)
		}
		response.Body.Close()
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

// The guest takes a stream that no longer accepts a write for one that was reset, and drops what it hasn't delivered.
func TestTheGateEndsAConnectionInGoodOrder(t *testing.T) {
	s := newSite(t, "allow:\n  connect: gate.internal:80", echoServer(t))
	s.Gate = func(conn net.Conn) { fmt.Fprint(conn, "result"); conn.Close() }
	conn := s.open("gate.internal:80")
	if got := string(must.Get(io.ReadAll(conn))); got != "result" {
		t.Errorf("got %q", got)
	}
	if _, err := conn.Write(make([]byte, 16<<20)); err != nil {
		t.Errorf("the stream was closed outright: %v", err)
	}
}

func TestAResetNeverBringsAPolicyBack(t *testing.T) {
	s, wide := newSite(t, connectAPI, echoServer(t)), policyOf(connectAPI)
	for range 2000 {
		s.SetPolicy(wide)
		var both sync.WaitGroup
		both.Go(s.Reset)
		both.Go(func() { s.SetPolicy(nil) })
		if both.Wait(); s.policy != nil {
			t.Fatal("the withdrawn policy is in force")
		}
	}
}
