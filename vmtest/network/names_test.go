package network

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/tunnel"
)

const curl = "curl -sS --max-time 120 "

func greetAndEcho(conn net.Conn) {
	fmt.Fprintln(conn, "the server speaks first")
	_, _ = io.Copy(conn, conn)
}

func TestOnlyAllowedNamesAreReached(t *testing.T) {
	var strayDials atomic.Int64
	serveTCP(t, publicAddress+":9999", func(net.Conn) { strayDials.Add(1) })
	serveTCP(t, publicAddress+":7000", greetAndEcho)
	local := serveTCP(t, "127.0.0.1:0", greetAndEcho)
	user := newUser(t, fmt.Sprintf(`objective: Fetch
allow:
  exec: [readable]
  read: .
  connect:
    - "*-api.example.com:443"
    - [api.example.com, api.example.com:80, api.example.com:7000, api.example.com:7001, dual.example.com]
    - [intranet.example.com, rebound.example.com, host.internal:%d, "%s:80", "[2001:db8::1]:7000"]
`, local, publicAddress))
	user.Write("talk.py", `import socket, sys
server = socket.create_connection((sys.argv[1], int(sys.argv[2])))
print(server.recv(100).decode(), end="")
server.sendall(b"hello")
print(server.recv(100).decode())
server.shutdown(socket.SHUT_WR)
print("ended", server.recv(100))
`)
	before := queries.Load()
	shell := user.Start("run", "--", "sh")

	expect(t, shell, curl+"https://us-api.example.com/wildcard", "HTTP/2.0 GET us-api.example.com/wildcard")
	expect(t, shell, curl+"https://api.example.com/ http://API.example.com./one http://API.example.com./two", "/two")
	expect(t, shell, curl+"https://dual.example.com/", "GET dual.example.com/")
	expect(t, shell, curl+"http://"+publicAddress+"/by-address", "/by-address")
	const conversation = "the server speaks first\nhello\nended b''"
	expect(t, shell, "python3 talk.py api.example.com 7000", conversation)
	expect(t, shell, fmt.Sprint("python3 talk.py host.internal ", local), conversation)
	if noise := shell.Stderr.String(); noise != "" {
		t.Errorf("allowed connections printed %q", noise)
	}

	for _, refused := range []struct{ line, refusal string }{
		{curl + "https://a.b-api.example.com/two-labels", "intent.yaml:5: refused connect a.b-api.example.com:443"},
		{curl + "http://api.example.com:9999/", "to allow it, add to allow.connect: api.example.com:9999"},
		{curl + "https://intranet.example.com/private", "refused connect " + privateAddress + ":443"},
		{curl + "https://rebound.example.com/loopback", "rebound.example.com resolves to this address"},
		{curl + "http://host.internal/other-port", "refused connect host.internal:80"},
		{curl + "--connect-to ::api.example.com https://other.example.com/fronted", "declared: api.example.com    requested: other.example.com"},
		{curl + "http://api.example.com/first --next -H 'Host: second.example.com' http://api.example.com/fronted", "requested: second.example.com"},
		{"getent hosts stolen-data.example.net", "refused lookup stolen-data.example.net"},
		{"python3 talk.py api.example.com 7001", "can't reach api.example.com:7001"},
	} {
		shell.Shell(refused.line)
		shell.Stderr.Await(refused.refusal)
	}
	expect(t, shell, "python3 talk.py other.example.com 443", "PermissionError")
	expect(t, shell, "python3 talk.py api.example.com 7001", "ConnectionResetError")
	expect(t, shell, fmt.Sprint("python3 talk.py 127.0.0.1 ", local), "ConnectionRefusedError")
	expect(t, shell, "python3 talk.py ::1 1", "ConnectionRefusedError")
	expect(t, shell, "python3 talk.py 2001:db8::1 7000", "ConnectionResetError") // It is steered, and this host has no route.

	received(t, "/first", "")
	for _, path := range []string{"/two-labels", "/private", "/loopback", "/other-port", "/fronted"} {
		neverReceived(t, path)
	}
	if dials, asked := strayDials.Load(), queries.Load()-before; dials != 0 || asked != 0 {
		t.Errorf("refused hosts caused %d dials and %d DNS queries", dials, asked)
	}
	if text := shell.Stderr.String(); strings.Contains(text, "lookup a.b-api") {
		t.Errorf("a refused connect was also reported as a lookup:\n%s", text)
	}
}

func TestConnectionsFollowTheEpochAndSurviveNoSnapshot(t *testing.T) {
	closed := make(chan struct{}, 8)
	port := serveTCP(t, "127.0.0.1:0", func(conn net.Conn) { greetAndEcho(conn); closed <- struct{}{} })
	const head = "objective: Talk\nallow:\n  exec: [readable]\n  read: .\n  connect: [api.example.com"
	user := newUser(t, fmt.Sprintf("%s, host.internal:%d]\nhttp:\n  api.example.com: GET\n", head, port))
	user.Write("narrower.yaml", head+"]\n")
	open := fmt.Sprintf("exec 5<>/dev/tcp/host.internal/%d; head -n1 <&5", port)

	shell := user.Start("run", "--name", "talker", "--", "bash")
	expect(t, shell, open, "the server speaks first")
	user.Intentd("suspend", "talker").Expect(0)
	shell.Wait().Expect(75)
	<-closed

	shell = user.Start("resume", "talker")
	expect(t, shell, "head -n1 <&5", "Connection reset by peer")
	expect(t, shell, curl+"https://api.example.com/resumed", "GET api.example.com/resumed")
	expect(t, shell, open, "the server speaks first")
	expect(t, shell, "echo before >&5; head -n1 <&5", "before")

	user.Intentd("narrow", "talker", "-f", "narrower.yaml").Expect(0)
	<-closed
	expect(t, shell, "echo after >&5", "Permission denied")
	expect(t, shell, curl+"https://api.example.com/narrowed", "GET api.example.com/narrowed")
}

func TestAGuestCarriesItsLimitOfConnectionsAndClosesTheRest(t *testing.T) {
	port := serveTCP(t, "127.0.0.1:0", greetAndEcho)
	user := newUser(t, fmt.Sprintf("objective: Talk\nallow:\n  exec: [readable]\n  read: .\n  connect: host.internal:%d\n", port))
	user.Write("many.py", `import resource, socket, sys
address = socket.gethostbyname("host.internal"), int(sys.argv[1])
servers = [socket.socket() for _ in range(int(sys.argv[2]))]
greeted = sum(server.connect(address) or bool(server.recv(1)) for server in servers)
print(greeted, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
`)
	user.Intentd("run", "--", "python3", "many.py", fmt.Sprint(port), fmt.Sprint(tunnel.MaxConnections+2)).
		Expect(0).Printed(fmt.Sprintln(tunnel.MaxConnections, 1024))
}

func TestAPublishedPortNeedsItsListenRule(t *testing.T) {
	user := newUser(t, "objective: Serve\nallow:\n  exec: [python3]\n  read: .\n  listen: 8000\n")
	user.Write("page.txt", "from the guest\n")
	user.Intentd("run", "-p", "8001", "--", "python3", "-V").Expect(125, "refused listen", "needs a listen rule")

	server := user.Start("run", "-p", "18000:8000", "--", "python3", "-u", "-m", "http.server", "8000")
	server.Stdout.Await("Serving HTTP")
	response, err := http.Get("http://127.0.0.1:18000/page.txt")
	must.Pass(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); string(page) != "from the guest\n" {
		t.Errorf("got %q", page)
	}
	if _, err := net.Dial("tcp", publicAddress+":18000"); err == nil {
		t.Error("the port is published beyond loopback")
	}
}

func TestTheHostsProxyApplies(t *testing.T) {
	asked := make(chan string, 1)
	port := serveTCP(t, "127.0.0.1:0", func(client net.Conn) {
		request, err := http.ReadRequest(bufio.NewReader(client))
		if err != nil {
			return
		}
		asked <- request.Method + " " + request.Host
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		splice(client, "tcp", request.Host)
	})
	user := newUser(t, "objective: Fetch\nallow:\n  exec: [curl]\n  connect: api.example.com\n")
	user.Env = append(user.Env, fmt.Sprint("HTTPS_PROXY=http://127.0.0.1:", port))
	user.Must("run", "--", "curl", "-sSf", "https://api.example.com/proxied")
	received(t, "/proxied", "")
	if len(asked) == 0 || <-asked != "CONNECT api.example.com:443" {
		t.Error("the proxy wasn't asked for the host")
	}
}

func splice(client net.Conn, network, address string) {
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(server, client); server.Close() }()
	_, _ = io.Copy(client, server)
}
