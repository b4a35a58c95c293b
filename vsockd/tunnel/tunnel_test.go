package tunnel

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
)

func FuzzHeadersReadBackTheSame(f *testing.F) {
	for _, seed := range []string{"\x0bexample.com\x01\xbb", "\x03::1\x00\x50", "\x0e::ffff:1.2.3.4\x00\x01", "\x03*.a\x00\x01", "\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		peer, err := ReadHeader(bytes.NewReader(header))
		if err != nil {
			return
		}
		if (peer.Name == "") != peer.Addr.IsValid() || strings.ContainsAny(peer.Name, "*/ :%\x00ABC") {
			t.Fatalf("accepted %+v", peer)
		}
		var again bytes.Buffer
		if err := WriteHeader(&again, peer); err != nil {
			t.Fatal(err)
		}
		if read, err := ReadHeader(&again); read != peer || err != nil {
			t.Fatalf("%+v came back as %+v, %v", peer, read, err)
		}
	})
}

func TestConnectionsPastTheLimitAreClosed(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go Serve(listener, func(conn Conn) { _, _ = io.Copy(conn, io.MultiReader(strings.NewReader("+"), conn)) })
	for open := range MaxConnections + 1 {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if _, err := conn.Read(make([]byte, 1)); (err == nil) != (open < MaxConnections) {
			t.Fatalf("with %d open: %v", open, err)
		}
	}
}

// failing is a listener that has only some errors to give.
type failing struct {
	net.Listener
	errs []error
}

func (l *failing) Accept() (_ net.Conn, err error) {
	err, l.errs = l.errs[0], l.errs[1:]
	return nil, &net.OpError{Op: "accept", Err: err}
}

func TestServingOutlastsALackOfDescriptors(t *testing.T) {
	if err := Serve(&failing{errs: []error{syscall.EMFILE, syscall.ENFILE, net.ErrClosed}}, nil); !errors.Is(err, net.ErrClosed) {
		t.Errorf("it ended with %v", err)
	}
}
