package vsockd

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/tunnel"
)

func echo(listener net.Listener) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		_, _ = io.Copy(conn, conn)
		_ = conn.Close()
	}
}

func exchange(conn net.Conn, request string) string {
	defer conn.Close()
	_, _ = io.WriteString(conn, request)
	_ = conn.(tunnel.Conn).CloseWrite()
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func TestHybridSocketsJoinBothWaysInAFolderWithALongPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 150))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	host, guest := newPair(t)
	go echo(must.Get(guest.Listen(7)))
	outside := must.Get(net.Listen("unix", "v.sock_52"))
	defer outside.Close()
	go echo(outside)

	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- host.ServeHybrid(ctx, filepath.Join(dir, "v.sock"), 52, 53) }()
	idle, err := net.Dial("unix", "v.sock")
	for ; err != nil && len(served) == 0; idle, err = net.Dial("unix", "v.sock") {
		time.Sleep(time.Millisecond)
	}
	defer idle.Close()

	for request, want := range map[string]string{
		"CONNECT 7\nhello":   `^OK \d+\nhello$`,
		"connect 7\r\nhello": `^OK \d+\nhello$`,
		"CONNECT 8\nhello":   `^$`,
		"LISTEN 7\nhello":    `^$`,
		fmt.Sprintf("%-*s\n", maxConnectLine-1, "CONNECT 7"): `^OK \d+\n$`,
		fmt.Sprintf("%-*s\n", maxConnectLine, "CONNECT 7"):   `^$`,
	} {
		if got := exchange(must.Get(net.Dial("unix", "v.sock")), request); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%q got %q", request, got)
		}
	}
	for port, want := range map[uint32]string{52: "hello", 53: ""} {
		if got := exchange(must.Get(guest.Dial(ctx, port)), "hello"); got != want {
			t.Errorf("port %d answered %q", port, got)
		}
	}
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
	if _, err := os.Stat("v.sock"); err == nil {
		t.Error("the socket was left behind")
	}
}

// An accepted line means the same when it is spelled again, and the stream after it is untouched.
func FuzzConnectLine(f *testing.F) {
	f.Add("CONNECT 52\nhello")
	f.Fuzz(func(t *testing.T, input string) {
		r := strings.NewReader(input)
		port, err := readConnect(r)
		if err != nil {
			return
		}
		_, rest, _ := strings.Cut(input, "\n")
		if again := must.Get(readConnect(strings.NewReader(fmt.Sprintln("CONNECT", port)))); again != port || r.Len() != len(rest) {
			t.Fatalf("port %d, then %d, with %d bytes left", port, again, r.Len())
		}
	})
}
