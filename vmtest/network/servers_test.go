package network

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const token = "the-real-token-0123456789"

var (
	// web answers on ports 80 and 443 of every address.
	web      = http.NewServeMux()
	rootPEM  []byte
	requests sync.Map // Each request's path, to its Authorization header and body.
	queries  atomic.Int64
)

func startServers() error {
	web.HandleFunc("/", func(reply http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		_, password, _ := request.BasicAuth()
		requests.Store(request.RequestURI, strings.TrimSpace(fmt.Sprintf("%s%s %s", request.Header.Get("X-Token"), password, body)))
		fmt.Fprintln(reply, request.Proto, request.Method, request.Host+request.RequestURI, request.Header.Get("X-Token")+password)
	})
	plain, plainErr := net.Listen("tcp4", ":80")
	secure, secureErr := net.Listen("tcp4", ":443")
	nameserver, nameserverErr := net.ListenPacket("udp4", "127.0.0.1:53")
	if err := errors.Join(plainErr, secureErr, nameserverErr); err != nil {
		return err
	}
	server := &httptest.Server{Listener: secure, EnableHTTP2: true, Config: &http.Server{Handler: web, ErrorLog: log.New(io.Discard, "", 0)}}
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	rootPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	go func() { log.Print(http.Serve(plain, web)) }()
	go func() {
		for buffer := make([]byte, 512); ; queries.Add(1) {
			_, _, _ = nameserver.ReadFrom(buffer)
		}
	}()
	return nil
}

// newUser has the token, trusts the tests' servers, and has accepted the intent's reach.
func newUser(t *testing.T, intent string) *harness.User {
	t.Helper()
	user := harness.NewUser(t, intent)
	roots := filepath.Join(user.Home, "roots.pem")
	must.Pass(t, os.WriteFile(roots, rootPEM, 0o644))
	user.Env = append(user.Env, "TOKEN="+token, "SSL_CERT_FILE="+roots)
	user.Intentd("trust").Expect(0)
	return user
}

// serveTCP serves until the test ends, and returns the port.
func serveTCP(t *testing.T, address string, handle func(net.Conn)) int {
	t.Helper()
	listener, err := net.Listen("tcp4", address)
	must.Pass(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { defer conn.Close(); handle(conn) }()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// expect runs a line in a running shell, and checks a part of what it prints.
func expect(t *testing.T, shell *harness.Process, line, part string) {
	t.Helper()
	if output := shell.Shell(line); !strings.Contains(output, part) {
		t.Errorf("%s\nprinted %q, without %q", line, output, part)
	}
}

func received(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := requests.Load(path); got != want {
		t.Errorf("the server got %q at %s, want %q", got, path, want)
	}
}

func neverReceived(t *testing.T, path string) {
	t.Helper()
	if _, arrived := requests.Load(path); arrived {
		t.Errorf("a request for %s reached the server", path)
	}
}
