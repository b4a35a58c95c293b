package machine_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/internal/must"
)

// echoes sends size random bytes through an echoing guest, and compares what comes back.
func echoes(conn machine.Conn, seed byte, size int64) error {
	defer conn.Close()
	stream := func() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{seed}), size) }
	go func() {
		_, _ = io.Copy(conn, stream())
		_ = conn.CloseWrite()
	}()
	want, got := sha256.New(), sha256.New()
	must.Get(io.Copy(want, stream()))
	if n, err := io.Copy(got, conn); err != nil || !bytes.Equal(got.Sum(nil), want.Sum(nil)) {
		return errors.Join(fmt.Errorf("%d bytes of %d came back, or other ones", n, size), err)
	}
	return nil
}

func TestVsockCarriesStreamsExactly(t *testing.T) {
	m := boot(t, machine.Config{CPUs: 2, MemoryMiB: 4096}) // so that memory has a region above 4 GiB

	t.Run("one large", func(t *testing.T) { must.Pass(t, echoes(open(m, "echo"), 0, 100<<20)) })

	t.Run("many at once", func(t *testing.T) {
		var streams sync.WaitGroup
		for seed := range byte(200) {
			streams.Go(func() {
				if err := echoes(open(m, "echo"), seed, int64(seed)<<10); err != nil {
					t.Error(err)
				}
			})
		}
		streams.Wait()
	})

	t.Run("from the guest", func(t *testing.T) {
		listener := must.Get(m.Listen(port))
		defer open(m, "call").Close()
		conn := must.Get(listener.Accept())
		must.Get(fmt.Fprintln(conn, "echo"))
		must.Pass(t, echoes(conn.(machine.Conn), 1, 1<<20))
	})

	t.Run("small writes to a stalled reader", func(t *testing.T) {
		conn := open(m, "stall")
		must.Pass(t, conn.SetWriteDeadline(time.Now().Add(time.Second)))
		var sent int64
		var err error
		for err == nil {
			var n int
			n, err = conn.Write(make([]byte, 200)) // each takes a whole buffer of the guest's
			sent += int64(n)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal(err)
		}
		ask(m, "release")
		must.Pass(t, conn.CloseWrite())
		if got := must.Get(io.Copy(io.Discard, conn)); got != sent {
			t.Errorf("%d bytes of %d came back", got, sent)
		}
	})

	t.Run("not to a closed port", func(t *testing.T) {
		if _, err := m.Dial(t.Context(), port+1); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Error(err)
		}
	})
}

func BenchmarkVsockEcho(b *testing.B) {
	m := boot(b, machine.Config{})
	for _, size := range []int{100, 64 << 10} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			conn, message := open(m, "echo"), make([]byte, size)
			defer conn.Close()
			b.SetBytes(int64(size))
			for b.Loop() {
				must.Get(conn.Write(message))
				must.Get(io.ReadFull(conn, message))
			}
		})
	}
}
