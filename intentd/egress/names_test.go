package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/intentd/intentd/internal/must"
)

// sink is a server that only listens.
type sink struct {
	net.Conn
	got bytes.Buffer
}

func (s *sink) Write(data []byte) (int, error) { return s.got.Write(data) }
func (s *sink) Read([]byte) (int, error)       { return 0, io.EOF }
func (s *sink) CloseWrite() error              { return nil }

func hello(name string) string {
	var server sink
	_ = tls.Client(&server, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake()
	return server.got.String()
}

func request(host string) string {
	return "POST /a HTTP/1.1\r\nHost: " + host + "\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
}

var errOtherHost = errors.New("another host")

func forward(client io.Reader) (string, error) {
	var server sink
	err := forwardNamed(&server, client, func(host string) error {
		if host != "good" {
			return errOtherHost
		}
		return nil
	})
	return server.got.String(), err
}

func TestBytesFlowUnchangedUntilTheyNameAnotherHost(t *testing.T) {
	for sent, allowed := range map[string]bool{
		hello("good") + "more": true, hello("evil"): false, hello(""): false,
		request("good") + request("good:80"): true, request("good") + request("evil"): false, "\r\n" + request("evil"): false,
		"GET http://evil/ HTTP/1.1\r\nHost: good\r\n\r\n": false, "GET / HTTP/1.0\r\n\r\n": false,
		"SSH-2.0-OpenSSH\r\n": true, "GET key\r\n": true, "\x00\x00\x00\x08": true, "": true, strings.Repeat("a", 1<<20): true,
	} {
		for _, client := range []io.Reader{strings.NewReader(sent), iotest.OneByteReader(strings.NewReader(sent))} {
			got, err := forward(client)
			if allowed && (err != nil || got != sent) || !allowed && (!errors.Is(err, errOtherHost) || strings.Contains(got, "evil\r") || got == sent) {
				t.Errorf("%.60q: forwarded %.60q, then %v", sent, got, err)
			}
		}
	}
}

func TestAClientThatWaitsForAnAnswerIsNotHeldUp(t *testing.T) {
	conn := newSite(t, connectAPI, echoServer(t)).open("api.example.com")
	if must.Get(conn.Write([]byte("ping"))); read(conn, 6) != "hiping" {
		t.Error("the start of what could be a request was held back")
	}
}

func TestAnEndlessHeadIsCutOff(t *testing.T) {
	for _, start := range []string{"GET /", "GET / HTTP/1.1\r\nX: "} {
		if got, err := forward(strings.NewReader(start + strings.Repeat("a", 2*maxHead))); err == nil || len(got) > maxRequestLine {
			t.Errorf("%q: forwarded %d bytes, then %v", start, len(got), err)
		}
	}
}

// What is forwarded is what was sent, and a server that reads it finds no request for another host.
func FuzzForwardNamed(f *testing.F) {
	for _, seed := range []string{hello("good"), hello("evil"), request("good") + request("evil"), "\x16", " GET  / http/1.1\nhost: good\n\n"} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, sent string, slowly bool) {
		var client io.Reader = strings.NewReader(sent)
		if slowly {
			client = iotest.OneByteReader(client)
		}
		got, err := forward(client)
		if !strings.HasPrefix(sent, got) || err == nil && got != sent {
			t.Fatalf("forwarded %q, then %v", got, err)
		}
		if name, err := serverName(strings.NewReader(got)); err == nil && name != "good" && strings.HasPrefix(got, "\x16\x03") {
			t.Fatalf("a hello for %q got through", name)
		}
		for reader := bufio.NewReader(strings.NewReader(got)); ; {
			request, err := http.ReadRequest(reader)
			if err != nil || request.Method == "PRI" {
				return
			}
			if hostOf(request) != "good" {
				t.Fatalf("a request for %q got through", request.Host)
			}
			if _, err := io.Copy(io.Discard, request.Body); err != nil {
				return
			}
		}
	})
}
