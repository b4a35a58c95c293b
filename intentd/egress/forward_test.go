package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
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
	_ = tls.Client(&server, &tls.Config{ServerName: name, InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519}}).Handshake()
	return server.got.String()
}

// oddHello's record has a version that TLS never had.
func oddHello(name string) string { return "\x16\x00" + hello(name)[2:] }

const warning = "\x15\x03\x01\x00\x02\x01\x5a"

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
		oddHello("good"): true, oddHello("evil"): false, warning + hello("evil"): false, strings.Repeat("M", 99) + request("evil"): false,
		http2Preface + "frames": true, "PRI * HTTP/2.0\r\n\r\n" + request("evil"): false, "\x16\x01\x00\x01\x8d\xa6": true,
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

// What is forwarded is what was sent, and a server that reads it finds no hello or request for another host.
func FuzzForwardNamed(f *testing.F) {
	whole := hello("evil")
	inTwoRecords := whole[:3] + "\x00\x01" + whole[5:6] + whole[:3] + string(binary.BigEndian.AppendUint16(nil, uint16(len(whole)-6))) + whole[6:]
	if name, err := serverName(strings.NewReader(inTwoRecords)); name != "evil" {
		f.Fatalf("the seed names %q: %v", name, err)
	}
	for _, seed := range []string{
		hello("good"), whole, inTwoRecords, warning + oddHello("good"), "\x16", http2Preface,
		request("good") + request("evil"), " GET  / http/1.1\nhost: good\n\n", "PUT / HTTP/1.1\nHost: good\nContent-Length: 1\n\na" + request("evil"),
	} {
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
		if name, err := serverName(strings.NewReader(got)); err == nil && name != "good" {
			t.Fatalf("a hello for %q got through", name)
		}
		for reader := bufio.NewReader(strings.NewReader(got)); ; {
			request, err := http.ReadRequest(reader)
			if err != nil {
				return
			}
			if preface := request.Method == "PRI" && request.Host == ""; !preface && hostOf(request) != "good" {
				t.Fatalf("a request for %q got through", request.Host)
			}
			if _, err := io.Copy(io.Discard, request.Body); err != nil {
				return
			}
		}
	})
}
