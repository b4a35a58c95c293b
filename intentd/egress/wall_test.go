package egress

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/tunnel"
)

func TestAGuestThatIgnoresItsKernelIsHeldByTheHost(t *testing.T) {
	for _, c := range []struct{ allow, target, lookups, dials, message string }{
		{"api.example.com", "api.example.com", "api.example.com", "203.0.113.1:443", ""},
		{"api.example.com", "api.example.com:9999", "", "", "refused connect api.example.com:9999"},
		{"api.example.com", "other.example.com", "", "", "refused connect other.example.com:443"},
		{"api.example.com", "203.0.113.1", "", "", "refused connect 203.0.113.1:443"},
		{"dual.example.com", "dual.example.com", "dual.example.com", "[2001:db8::1]:443 203.0.113.1:443", ""},
		{"'*.example.com'", "intranet.example.com", "intranet.example.com", "", "refused connect 10.0.0.1:443"},
		{"'*.example.com', 10.0.0.0/8", "intranet.example.com", "intranet.example.com", "10.0.0.1:443", ""},
		{"'*'", "link-local.example.com", "link-local.example.com", "", "refused connect 169.254.7.7:443"},
		{"'*'", "mapped.example.com", "mapped.example.com", "", "refused connect 127.0.0.1:443"},
		{"'*'", "absent.example.com", "absent.example.com", "", "can't reach absent.example.com:443: no such host"},
		{"host.internal:5432", "host.internal:5432", "", "127.0.0.1:5432", ""},
		{"'*:*', '*.internal:*'", "host.internal:5432", "", "", "refused connect host.internal:5432"},
	} {
		s := newSite(t, "allow:\n  connect: ["+c.allow+"]", echoServer(t))
		greeting := read(s.open(c.target), 2)
		lookups, dials, message := s.noted(&s.lookups), s.noted(&s.dials), s.noted(&s.messages)
		if lookups != c.lookups || dials != c.dials || !strings.Contains(message, c.message) || (greeting == "hi") != (c.message == "") {
			t.Errorf("%+v: read %q, looked up %q, dialled %q, said %q", c, greeting, lookups, dials, message)
		}
	}
}

func TestAnAddressIsNoWayRoundANamesDenyOrLimit(t *testing.T) {
	const intent = "allow:\n  connect: ['*:*', 203.0.113.7]\ndeny:\n  connect: '*.evil.test:443'\nhttp:\n  api.example.com:443: GET"
	for _, c := range []struct{ target, sent, message string }{
		{"203.0.113.1", hello("other.test"), ""},
		{"203.0.113.1", request("203.0.113.1"), ""},
		{"203.0.113.1", hello("www.evil.test"), "intent.yaml:4: refused connect www.evil.test:443"},
		{"203.0.113.1", request("WWW.Evil.test.:443"), "intent.yaml:4: refused connect www.evil.test:443"},
		{"203.0.113.1:444", hello("www.evil.test"), ""},
		{"203.0.113.1", hello("api.example.com"), "intent.yaml:6: refused connect 203.0.113.1:443"},
		{"203.0.113.1", request("www.evil.test.."), "must name its server"},
		{"203.0.113.1", hello(""), "must name its server"},
		{"203.0.113.1:444", hello(""), ""},
		{"203.0.113.7", hello(""), ""},
		{"203.0.113.7", hello("www.evil.test"), "intent.yaml:4:"},
	} {
		s := newSite(t, intent, echoServer(t))
		conn := s.open(c.target)
		read(conn, 2)
		fmt.Fprint(conn, c.sent)
		echoed, message := read(conn, len(c.sent)) == c.sent, s.noted(&s.messages)
		if echoed != (c.message == "") || !strings.Contains(message, c.message) {
			t.Errorf("%s, %.40q: echoed is %v, and it said %q", c.target, c.sent, echoed, message)
		}
	}
}

func TestTheGuestsLoopbackIsNeverTheHosts(t *testing.T) {
	s := newSite(t, "allow:\n  connect: [0.0.0.0/0:80, '[::/0]:80']", echoServer(t))
	for _, target := range []string{"127.0.0.1:80", "0.0.0.0:80", "[::1]:80", "[::ffff:127.0.0.2]:80", "[::]:80"} {
		if read(s.open(target), 2) != "" || s.noted(&s.dials) != "" {
			t.Errorf("%s was dialled", target)
		}
	}
	if read(s.open("203.0.113.1:80"), 2) != "hi" {
		t.Error("the control wasn't dialled")
	}
}

func TestInternalOnlyRefusesWhatANameResolvesTo(t *testing.T) {
	s := newSite(t, "constraints: internal-only\nallow:\n  connect: ['*.example.com', 10.0.0.1]", echoServer(t))
	if read(s.open("api.example.com"), 2) != "" || !strings.Contains(s.noted(&s.messages), "intent.yaml:1") {
		t.Error("a public address was reached, or not named")
	}
	if read(s.open("intranet.example.com"), 2) != "hi" {
		t.Error("a private one wasn't")
	}
}

func TestANewPolicyClosesOnlyWhatItWithdraws(t *testing.T) {
	const all = "allow:\n  connect: [api.example.com:1, api.example.com:2, api.example.com:3, intranet.example.com"
	s := newSite(t, all+", 10.0.0.1]", echoServer(t))
	kept := map[string]bool{"api.example.com:1": true, "api.example.com:2": false, "api.example.com:3": false, "intranet.example.com": false}
	conns := map[string]tunnel.Conn{}
	for target := range kept {
		conns[target] = s.open(target)
		read(conns[target], 2)
	}
	s.SetPolicy(policyOf(all + "]\ndeny:\n  connect: api.example.com:2\nhttp:\n  api.example.com:3: GET"))
	for target, conn := range conns {
		fmt.Fprint(conn, "\x00x")
		if open := read(conn, 2) == "\x00x"; open != kept[target] {
			t.Errorf("%s: open is %v", target, open)
		}
	}

	s.mu.Lock()
	s.invalid = errors.New("the lease has run out")
	s.mu.Unlock()
	if fmt.Fprint(conns["api.example.com:1"], "x"); read(conns["api.example.com:1"], 1) != "" {
		t.Error("a byte left after the authority lapsed")
	}
}

func TestAProxyIsAskedByNameAndKeepsAServersFirstWords(t *testing.T) {
	listener := must.Get(net.Listen("tcp4", "127.0.0.1:0"))
	defer listener.Close()
	go tunnel.Serve(listener, func(conn tunnel.Conn) {
		if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n", request.Host, " ", request.Header.Get("Proxy-Authorization"))
		}
	})
	s := newSite(t, "allow:\n  connect: '*.example.com'", listener.Addr())
	s.proxy = must.Get(url.Parse("http://a:b@proxy.example.com:3128"))
	for target, want := range map[string]string{
		"api.example.com": "api.example.com:443 Basic YTpi", "absent.example.com": "absent.example.com:443 Basic YTpi", "intranet.example.com": "",
	} {
		if got := string(must.Get(io.ReadAll(s.open(target)))); got != want || want != "" && s.noted(&s.dials) != "proxy.example.com:3128" {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestASOCKSProxyIsAskedByName(t *testing.T) {
	listener := must.Get(net.Listen("tcp4", "127.0.0.1:0"))
	defer listener.Close()
	const asked = "\x05\x01\x00\x03\x0fapi.example.com\x01\xbb"
	go tunnel.Serve(listener, func(conn tunnel.Conn) {
		read(conn, 3)
		fmt.Fprint(conn, "\x05\x00")
		fmt.Fprint(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"+read(conn, len(asked)))
	})
	s := newSite(t, connectAPI, listener.Addr())
	s.proxy = must.Get(url.Parse("socks5://proxy.example.com"))
	if got := string(must.Get(io.ReadAll(s.open("api.example.com")))); got != asked || s.noted(&s.dials) != "proxy.example.com:1080" {
		t.Errorf("the proxy was asked %q", got)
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
