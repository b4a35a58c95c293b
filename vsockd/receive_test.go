package vsockd

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
)

// A recorder is the link to a guest that a test plays, packet by packet.
type recorder struct {
	*Switch
	sent  []header
	full  bool
	fault error
}

func newRecorder() *recorder {
	r := &recorder{Switch: NewSwitch()}
	r.link = r
	must.Get(r.Listen(testPort))
	return r
}

func (r *recorder) send(h header, payload []byte) (int, bool) {
	if !r.full {
		r.sent = append(r.sent, h)
	}
	return len(payload), !r.full
}
func (r *recorder) flush()         {}
func (r *recorder) fail(err error) { r.fault = err }

func fromGuest(port uint32, op operation, payload []byte) header {
	return header{
		sourceCID: GuestCID, targetCID: HostCID, sourcePort: port, targetPort: testPort,
		socketType: typeStream, op: op, length: uint32(len(payload)), window: 256 << 10,
	}
}

func packetOf(h header, payload []byte) []byte {
	raw := h.encode()
	return append(raw[:], payload...)
}

// deliver returns the operations of the replies.
func (r *recorder) deliver(h header, payload []byte) (replies []operation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = nil
	r.receive(packetOf(h, payload))
	for _, reply := range r.sent {
		replies = append(replies, reply.op)
	}
	return replies
}

func (r *recorder) expect(t *testing.T, port uint32, op operation, payload []byte, want ...operation) {
	t.Helper()
	if got := r.deliver(fromGuest(port, op, payload), payload); !slices.Equal(got, want) {
		t.Fatalf("operation %d from port %d got the replies %v, want %v", op, port, got, want)
	}
}

func (r *recorder) connect(t *testing.T, port uint32) *Conn {
	t.Helper()
	r.expect(t, port, opRequest, nil, opResponse)
	return must.Get(r.listeners[testPort].Accept()).(*Conn)
}

func TestAGuestThatOverrunsItsCreditIsCutOff(t *testing.T) {
	r := newRecorder()
	conn := r.connect(t, 1)
	for range window / maxPayload {
		r.expect(t, 1, opData, make([]byte, maxPayload))
	}
	r.expect(t, 1, opData, []byte("x"), opReset)
	if got, err := io.ReadAll(conn); len(got) != window || !errors.Is(err, syscall.EPROTO) {
		t.Errorf("read %d bytes, then %v", len(got), err)
	}
}

func TestAResetIsNoEndOfStreamButACloseIs(t *testing.T) {
	r := newRecorder()
	for op, want := range map[operation]error{opReset: syscall.ECONNRESET, opShutdown: nil, opResponse: syscall.EPROTO, 99: syscall.EPROTO} {
		conn := r.connect(t, 1)
		r.expect(t, 1, opData, []byte("last words"))
		end := fromGuest(1, op, nil)
		end.flags = shutdownBoth
		r.deliver(end, nil)
		if got, err := io.ReadAll(conn); string(got) != "last words" || !errors.Is(err, want) {
			t.Errorf("after operation %d: %q, %v", op, got, err)
		}
	}
}

func TestConnectionsCountUntilTheHostClosesThem(t *testing.T) {
	r := newRecorder()
	var conn *Conn
	for range MaxConnections {
		conn = r.connect(t, 1)
		r.expect(t, 1, opReset, nil)
	}
	r.expect(t, 1, opRequest, nil, opReset)
	if _, err := r.Dial(t.Context(), 1); !errors.Is(err, syscall.EMFILE) {
		t.Errorf("one dial too many: %v", err)
	}
	_ = conn.Close()
	r.connect(t, 1)
}

func TestStrayPacketsReachNoConnection(t *testing.T) {
	r := newRecorder()
	for name, test := range map[string]struct {
		change func(*header)
		want   []operation
		fatal  bool
	}{
		"another source":     {change: func(h *header) { h.sourceCID = 4 }},
		"another target":     {change: func(h *header) { h.targetCID += 1 << 32 }},
		"a stray reset":      {change: func(h *header) { h.op = opReset }},
		"stray data":         {change: func(h *header) { h.op = opData }, want: []operation{opReset}},
		"a closed port":      {change: func(h *header) { h.targetPort++ }, want: []operation{opReset}},
		"not a stream":       {change: func(h *header) { h.socketType = 2 }, want: []operation{opReset}},
		"an oversize length": {change: func(h *header) { h.length = maxPayload + 1 }, fatal: true},
	} {
		h := fromGuest(1, opRequest, nil)
		test.change(&h)
		r.fault = nil
		if got := r.deliver(h, make([]byte, maxPayload+1)); !slices.Equal(got, test.want) || r.open != 0 || (r.fault != nil) != test.fatal {
			t.Errorf("%s: replies %v, %d open, fault %v", name, got, r.open, r.fault)
		}
	}
}

func TestAGuestThatTakesNoRepliesIsGivenUp(t *testing.T) {
	r := newRecorder()
	r.full = true
	for port := range uint32(maxBacklog) {
		r.expect(t, port, opData, nil)
	}
	if r.fault != nil {
		t.Fatal(r.fault)
	}
	r.expect(t, maxBacklog, opData, nil)
	if !errors.Is(r.fault, errBacklog) {
		t.Errorf("the fault is %v", r.fault)
	}
}

func TestCreditIsCountedAcrossTheWrap(t *testing.T) {
	const start = 1<<32 - 10
	c := credit{sent: start}
	expect := func(peerWindow, consumed uint32, want int) {
		t.Helper()
		if c.update(header{window: peerWindow, consumed: start + consumed}); c.available() != want {
			t.Fatalf("with %d consumed of a window of %d, %d may be sent; want %d", consumed, peerWindow, c.available(), want)
		}
	}
	expect(1<<20, 0, maxPayload)
	c.sent += 60
	expect(100, 0, 40)
	expect(100, 20, 60)
	expect(30, 20, 0)
	expect(1<<20, 61, 0) // more than was ever sent
}

// Whatever a guest sends, the switch's memory stays bounded, and a reader gets only what was sent to its connection.
func FuzzPackets(f *testing.F) {
	f.Add(slices.Concat(
		packetOf(fromGuest(1, opData, []byte("hello")), []byte("hello")), packetOf(fromGuest(2, opRequest, nil), nil),
		packetOf(fromGuest(1, opCreditRequest, nil), nil), packetOf(fromGuest(1, opShutdown, nil), nil),
	), false)
	f.Fuzz(func(t *testing.T, stream []byte, full bool) {
		r := newRecorder()
		conn := r.connect(t, 1)
		r.full = full
		var addressed []byte
		for len(stream) > 0 {
			h, payload, err := decodePacket(stream)
			if err != nil {
				break
			}
			if !bytes.HasPrefix(stream, packetOf(h, payload)) {
				t.Fatalf("%+v encodes differently", h)
			}
			if want := fromGuest(1, opData, payload); h == (header{
				want.sourceCID, want.targetCID, want.sourcePort, want.targetPort, h.length, typeStream, opData, h.flags, h.window, h.consumed,
			}) {
				addressed = append(addressed, payload...)
			}
			if replies := r.deliver(h, payload); len(replies) > 1 || r.open > MaxConnections || len(r.conns) > r.open {
				t.Fatalf("%+v: replies %v, %d open, %d reachable", h, replies, r.open, len(r.conns))
			}
			stream = stream[headerSize+len(payload):]
		}
		_, _ = r.Close(), conn.SetDeadline(time.Now().Add(time.Minute))
		if got, _ := io.ReadAll(conn); len(got) > window || !bytes.HasPrefix(addressed, got) {
			t.Fatalf("read %q of %q", got, addressed)
		}
		_ = conn.Close()
	})
}
