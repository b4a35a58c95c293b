package fakeguest

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

// The vhost-user requests.
const (
	GetFeatures  = 1
	SetFeatures  = 2
	SetMemTable  = 5
	SetVringNum  = 8
	SetVringAddr = 9
	SetVringBase = 10
	GetVringBase = 11
	SetVringKick = 12
	SetVringCall = 13
	GetConfig    = 24
)

const (
	// MemorySize is the size of the guest's memory.
	MemorySize = 1 << 20
	// MappedAt is where the frontend claims to have mapped it.
	MappedAt = 0x7f00_0000_0000
	// Patience bounds every wait for the backend.
	Patience = time.Minute

	featureEventIndex = 1 << 29
)

// A Frontend is QEMU's end of a vhost-user socket, with a guest's memory.
type Frontend struct {
	Conn       *net.UnixConn
	MemoryFile *os.File
	Memory     []byte
	tb         testing.TB
}

// A Queue is a Ring that a backend serves.
type Queue struct {
	*Ring
	kick, call *os.File
	tb         testing.TB
}

func own(tb testing.TB, fd int, err error) *os.File {
	tb.Helper()
	must.Pass(tb, err)
	file := os.NewFile(uintptr(fd), "fakeguest")
	tb.Cleanup(func() { _ = file.Close() })
	return file
}

// NewMemory returns a memfd of MemorySize with the given seals.
func NewMemory(tb testing.TB, seals int) *os.File {
	fd, err := unix.MemfdCreate("fakeguest", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	file := own(tb, fd, err)
	must.Pass(tb, file.Truncate(MemorySize))
	_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals)
	must.Pass(tb, err)
	return file
}

// NewEvent returns an eventfd.
func NewEvent(tb testing.TB) *os.File {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	return own(tb, fd, err)
}

// Connect runs serve on the backend's end. The returned function waits for its result.
func Connect(tb testing.TB, serve func(*net.UnixConn) error) (f *Frontend, wait func() error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	var ends [2]*net.UnixConn
	for i, fd := range fds {
		file := own(tb, fd, err)
		conn, err := net.FileConn(file)
		must.Pass(tb, errors.Join(err, file.Close()))
		ends[i] = conn.(*net.UnixConn)
	}
	f = &Frontend{Conn: ends[0], MemoryFile: NewMemory(tb, unix.F_SEAL_SHRINK), tb: tb}
	must.Pass(tb, f.Conn.SetDeadline(time.Now().Add(Patience)))
	f.Memory, err = unix.Mmap(int(f.MemoryFile.Fd()), 0, MemorySize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	must.Pass(tb, err)

	result := make(chan error, 1)
	go func() { result <- serve(ends[1]) }()
	wait = sync.OnceValue(func() error {
		select {
		case err := <-result:
			return err
		case <-time.After(Patience):
			panic("the backend is still serving")
		}
	})
	tb.Cleanup(func() {
		_, _ = f.Conn.Close(), wait()
		must.Pass(tb, unix.Munmap(f.Memory))
	})
	return f, wait
}

// Send sends a request, whose payload is bytes or fixed-size numbers. A backend that has hung up is not its concern.
func (f *Frontend) Send(request uint32, payload any, files ...*os.File) {
	message, err := binary.Append(nil, binary.NativeEndian, []uint32{request, 1, uint32(binary.Size(payload))})
	must.Pass(f.tb, err)
	message, err = binary.Append(message, binary.NativeEndian, payload)
	must.Pass(f.tb, err)
	var rights []byte
	for _, file := range files {
		rights = append(rights, unix.UnixRights(int(file.Fd()))...)
	}
	_, _, _ = f.Conn.WriteMsgUnix(message, rights, nil)
}

// Call sends a request and returns the payload of its reply.
func (f *Frontend) Call(request uint32, payload any) []byte {
	f.tb.Helper()
	f.Send(request, payload)
	var header [3]uint32
	must.Pass(f.tb, binary.Read(f.Conn, binary.NativeEndian, &header))
	reply := make([]byte, header[2])
	_, err := io.ReadFull(f.Conn, reply)
	must.Pass(f.tb, err)
	return reply
}

// ShareMemory negotiates the event index and sends the memory table.
func (f *Frontend) ShareMemory() {
	f.Send(SetFeatures, uint64(featureEventIndex))
	f.Send(SetMemTable, []uint64{1, 0, MemorySize, MappedAt, 0}, f.MemoryFile)
}

// Start starts an empty queue, in the index'th RingBytes of memory.
func (f *Frontend) Start(index uint32, size uint16) *Queue {
	base := uint64(index) * RingBytes
	clear(f.Memory[base : base+RingBytes])
	q := &Queue{Ring: NewRing(f.Memory, base, size), kick: NewEvent(f.tb), call: NewEvent(f.tb), tb: f.tb}
	f.Send(SetVringNum, []uint32{index, uint32(size)})
	f.Send(SetVringBase, []uint32{index, 0})
	f.Send(SetVringAddr, []uint64{uint64(index), MappedAt + q.Descriptors, MappedAt + q.Used, MappedAt + q.Avail, 0})
	f.Send(SetVringCall, uint64(index), q.call)
	f.Send(SetVringKick, uint64(index), q.kick)
	return q
}

// Offer offers a chain, and kicks only if the device asked for it, as Linux does.
func (q *Queue) Offer(head uint16) {
	if q.Ring.Offer(head); q.WantsKick() {
		must.Pass(q.tb, binary.Write(q.kick, binary.NativeEndian, uint64(1)))
	}
}

// Await is Collect, but sleeps until an interrupt if there is nothing to collect.
func (q *Queue) Await() (head uint16, written uint32) {
	q.tb.Helper()
	for {
		q.InterruptAt(q.Collected)
		if head, written, ok := q.Collect(); ok {
			return head, written
		}
		must.Pass(q.tb, q.call.SetReadDeadline(time.Now().Add(Patience)))
		must.Pass(q.tb, binary.Read(q.call, binary.NativeEndian, new(uint64)))
	}
}
