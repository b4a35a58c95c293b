package vsockd

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/nettest"

	"github.com/intentd/intentd/internal/must"
)

const testPort = 1024

func newPair(t *testing.T) (host, guest *Switch) {
	host, guest = Pair()
	t.Cleanup(func() { _, _ = host.Close(), guest.Close() })
	return host, guest
}

func connectedPair(t *testing.T) (dialed, accepted *Conn) {
	host, guest := newPair(t)
	listener := must.Get(guest.Listen(testPort))
	return must.Get(host.Dial(t.Context(), testPort)), must.Get(listener.Accept()).(*Conn)
}

func TestAConnKeepsTheContractOfNetConn(t *testing.T) {
	nettest.TestConn(t, func() (a, b net.Conn, stop func(), err error) {
		a, b = connectedPair(t)
		return a, b, func() { _, _ = a.Close(), b.Close() }, nil
	})
}

func TestWritesOfAnySizeArriveExactlyAndEachDirectionEndsAlone(t *testing.T) {
	for _, largest := range []int{3, 500, 3 * window} {
		near, far := connectedPair(t)
		sent := make([]byte, min(2000*largest, 8<<20))
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		go func() {
			_, _ = io.Copy(far, far)
			_ = far.Close()
		}()
		go func() {
			sizes := rand.New(rand.NewPCG(1, 2))
			for rest := sent; len(rest) > 0; {
				rest = rest[must.Get(near.Write(rest[:min(len(rest), 1+sizes.IntN(largest))])):]
			}
			_ = near.CloseWrite()
		}()
		if got := must.Get(io.ReadAll(near)); !bytes.Equal(got, sent) {
			t.Errorf("writes of up to %d bytes: got %d bytes of %d, or other ones", largest, len(got), len(sent))
		}
		if _, err := near.Write([]byte("x")); !errors.Is(err, syscall.EPIPE) {
			t.Errorf("a write after the end gave %v", err)
		}
	}
}

func TestDialSaysWhyItFailed(t *testing.T) {
	host, guest := newPair(t)
	if _, err := host.Dial(t.Context(), testPort); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("with no listener: %v", err)
	}
	must.Get(guest.Listen(testPort))
	must.Get(host.Dial(t.Context(), testPort))
	if _, err := guest.Listen(testPort); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("listening twice: %v", err)
	}

	alone := NewSwitch()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := alone.Dial(ctx, testPort); !errors.Is(err, context.DeadlineExceeded) || alone.open != 0 {
		t.Errorf("with no guest: %v, and %d left open", err, alone.open)
	}
	time.AfterFunc(time.Millisecond, func() { _ = alone.Close() })
	if _, err := alone.Dial(t.Context(), testPort); err == nil {
		t.Error("a dial outlived its switch")
	}
}
