package relay

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

func TestMain(m *testing.M) {
	if Invoked() {
		Main()
	}
	m.Run()
}

// pair returns a connected socket's end for the test, and a descriptor for the relay.
func pair(t *testing.T, kind int) (*os.File, int) {
	fds, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	must.Pass(t, err)
	ours := os.NewFile(uintptr(fds[0]), "socket")
	t.Cleanup(func() { ours.Close() })
	return ours, fds[1]
}

// start returns a relay, and its kernel: a socket that, like /dev/fuse, keeps messages apart.
func start(t *testing.T) (*Relay, *os.File) {
	kernel, device := pair(t, unix.SOCK_SEQPACKET)
	defer unix.Close(device)
	relay, err := startProcess(device)
	must.Pass(t, err)
	t.Cleanup(func() {
		unix.Close(relay.control)
		var status unix.WaitStatus
		if _, err := unix.Wait4(relay.Pid(), &status, 0, nil); err != nil || status != 0 {
			t.Errorf("without its parent, the relay ended with %v, %v", status, err)
		}
	})
	return relay, kernel
}

func attach(t *testing.T, relay *Relay) (requests, notices *os.File) {
	requests, theirRequests := pair(t, unix.SOCK_STREAM)
	notices, theirNotices := pair(t, unix.SOCK_STREAM)
	defer unix.Close(theirRequests)
	defer unix.Close(theirNotices)
	must.Pass(t, relay.attach(theirRequests, theirNotices))
	return requests, notices
}

func message(length int, filler byte) []byte {
	data := bytes.Repeat([]byte{filler}, length)
	binary.LittleEndian.PutUint32(data, uint32(length))
	return data
}

func write(t *testing.T, to io.Writer, data []byte) {
	t.Helper()
	_, err := to.Write(data)
	must.Pass(t, err)
}

// expect reads once, so it also checks where a message ends.
func expect(t *testing.T, from io.Reader, want []byte) {
	t.Helper()
	got := make([]byte, MaxMessage)
	count, err := from.Read(got)
	must.Pass(t, err)
	if !bytes.Equal(got[:count], want) {
		t.Fatalf("got %d bytes (%.8x), want %d (%.8x)", count, got, len(want), want)
	}
}

func TestRepliesArriveWholeHoweverTheStreamCutsThem(t *testing.T) {
	relay, kernel := start(t)
	requests, _ := attach(t, relay)
	var replies [][]byte
	for index := range 200 {
		replies = append(replies, message([]int{replyHeaderSize, 17, 4096, 100_001}[index%4], byte(index+1)))
	}
	for _, cut := range []int{7, 4093, MaxMessage} {
		some := replies[:min(len(replies), cut)]
		go func() {
			for piece := range slices.Chunk(slices.Concat(some...), cut) {
				_, _ = requests.Write(piece)
			}
		}()
		for _, reply := range some {
			expect(t, kernel, reply)
		}
	}
}

func TestABarrierIsAnsweredAfterTheNoticesBeforeIt(t *testing.T) {
	relay, kernel := start(t)
	_, notices := attach(t, relay)
	write(t, notices, slices.Concat(message(40, 1), message(replyHeaderSize, 0), message(40, 2)))
	_, err := io.ReadFull(notices, make([]byte, 1))
	must.Pass(t, err)
	must.Pass(t, unix.SetNonblock(int(kernel.Fd()), true))
	expect(t, kernel, message(40, 1))
	must.Pass(t, unix.SetNonblock(int(kernel.Fd()), false))
	expect(t, kernel, message(40, 2))
}

func TestARequestCrossesAPauseExactlyOnce(t *testing.T) {
	relay, kernel := start(t)
	write(t, kernel, message(40, 0))
	for round := range byte(3) {
		requests, _ := attach(t, relay)
		expect(t, requests, message(40, round))
		paused := make(chan error)
		go func() { paused <- relay.Pause() }()
		if rest, err := io.ReadAll(requests); len(rest) > 0 || err != nil {
			t.Fatalf("the stream ended with %x, %v", rest, err)
		}
		write(t, kernel, message(40, round+1))
		write(t, requests, message(24, round+1))
		requests.Close()
		must.Pass(t, <-paused)
		expect(t, kernel, message(24, round+1))
	}
}

func TestAForecastHoldsUntilTheNextReplyOrNotice(t *testing.T) {
	relay, kernel := start(t)
	requests, notices := attach(t, relay)
	const folder = 7
	forecast := Forecast{Folder: folder, Attributes: [104]byte{1, 2, 3}, Names: *NoNames()}
	forecast.Names.Add([]byte("taken"))
	encode := func(values ...any) (data []byte) {
		for _, value := range values {
			data, _ = binary.Append(data, binary.LittleEndian, value)
		}
		return data
	}
	reply := func(body []byte) []byte { return encode(uint32(replyHeaderSize+len(body)), uint32(0), uint64(2), body) }
	announce := func() {
		write(t, requests, encode(uint32(replyHeaderSize+binary.Size(forecast)), [12]byte{}, forecast, reply(nil)))
		expect(t, kernel, reply(nil))
	}
	// ask expects the relay's own answer or, if that is nil, that the host is asked.
	ask := func(opcode uint32, node uint64, name string, answer []byte) {
		t.Helper()
		request := encode(uint32(requestHeaderSize+len(name)+1), opcode, uint64(2), node, [16]byte{}, []byte(name+"\x00"))
		if write(t, kernel, request); answer == nil {
			expect(t, requests, request)
		} else {
			expect(t, kernel, reply(answer))
		}
	}

	announce()
	ask(opGetattr, folder, "", forecast.Attributes[:])
	ask(opLookup, folder, "free", make([]byte, entrySize))
	ask(opLookup, folder, "taken", nil)
	ask(opLookup, folder, strings.Repeat("n", maxName+1), nil)
	ask(opGetattr, folder+1, "", nil)

	write(t, requests, reply(nil))
	expect(t, kernel, reply(nil))
	ask(opGetattr, folder, "", nil)

	write(t, notices, message(40, 0))
	expect(t, kernel, message(40, 0))
	announce() // The notice has overtaken it.
	ask(opGetattr, folder, "", nil)
	forecast.Notices++
	announce()
	ask(opGetattr, folder, "", forecast.Attributes[:])

	requests.Close()
	requests, _ = attach(t, relay)
	ask(opGetattr, folder, "", nil)
}
