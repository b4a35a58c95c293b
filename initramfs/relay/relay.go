// Package relay carries FUSE messages between the guest's kernel and the host's server.
//
// Each stream is plain FUSE, whose messages start with their length. The first carries requests and replies. The
// second carries the host's notices, since applying one takes locks that a request in flight may hold. A notice that
// is a bare header is a barrier, which the relay answers with one byte.
//
// The relay is a process of its own, because one that starts a program from a mount that it serves can deadlock.
package relay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The host's vsock ports.
const (
	RequestPort = 564
	NoticePort  = 565
)

const processName = "relay"

// What the relay is told over its control socket. It answers each with the same byte.
const (
	commandAttach byte = iota
	commandPause
)

// The descriptors that the relay inherits.
const (
	deviceFd = 3 + iota
	controlFd
)

// Relay controls the relay's process, which ends when its parent does.
type Relay struct {
	pid     int
	control int
}

// Start mounts the host's tree at root and starts the relay, by running this program again: see [Invoked].
// Whatever touches the tree waits until the relay is connected.
func Start(root string) (*Relay, error) {
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("open /dev/fuse: %w", err)
	}
	defer unix.Close(device)
	if err := mount(device, root); err != nil {
		return nil, fmt.Errorf("mount the host's tree at %s: %w", root, err)
	}
	return startProcess(device)
}

func startProcess(device int) (*Relay, error) {
	control, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("start the relay: %w", err)
	}
	defer unix.Close(control[1])
	pid, err := syscall.ForkExec("/proc/self/exe", []string{processName}, &syscall.ProcAttr{
		Env:   []string{"GOGC=off"},
		Files: []uintptr{0, 1, 2, deviceFd: uintptr(device), controlFd: uintptr(control[1])},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the relay: %w", err), unix.Close(control[0]))
	}
	relay := &Relay{pid: pid, control: control[0]}
	// Waiting keeps the relay's start-up on this side of a snapshot.
	return relay, relay.Pause()
}

func mount(device int, root string) error {
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	options := fmt.Sprintf("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions", device)
	if err := unix.Mount("intentd", root, "fuse", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return err
	}
	var stat unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, root, unix.AT_STATX_DONT_SYNC, 0, &stat); err != nil {
		return err
	}
	setting := fmt.Sprintf("/sys/class/bdi/%d:%d/read_ahead_kb", stat.Dev_major, stat.Dev_minor)
	return os.WriteFile(setting, []byte(strconv.Itoa(readAheadKiB)), 0)
}

// Pid returns the id of the relay's process. Once that has ended, the tree is dead.
func (r *Relay) Pid() int { return r.pid }

// Connect dials the host and attaches the relay to it.
func (r *Relay) Connect() error {
	requests, err := dial(RequestPort)
	if err != nil {
		return err
	}
	defer unix.Close(requests)
	notices, err := dial(NoticePort)
	if err != nil {
		return err
	}
	defer unix.Close(notices)
	return r.attach(requests, notices)
}

func dial(port uint32) (int, error) {
	fd, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, fmt.Errorf("reach the host's files: %w", err)
	}
	err = errors.Join(
		unix.SetsockoptUint64(fd, unix.AF_VSOCK, unix.SO_VM_SOCKETS_BUFFER_MAX_SIZE, receiveWindow),
		unix.SetsockoptUint64(fd, unix.AF_VSOCK, unix.SO_VM_SOCKETS_BUFFER_SIZE, receiveWindow),
		unix.SetsockoptTimeval(fd, unix.AF_VSOCK, unix.SO_VM_SOCKETS_CONNECT_TIMEOUT, &unix.Timeval{Sec: connectSeconds}),
	)
	if err == nil {
		// A signal abandons the attempt, and leaves the socket ready for another.
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = unix.Connect(fd, &unix.SockaddrVM{CID: unix.VMADDR_CID_HOST, Port: port})
		}
	}
	if err != nil {
		return 0, errors.Join(fmt.Errorf("reach the host's files: %w", err), unix.Close(fd))
	}
	return fd, nil
}

// attach gives a paused relay copies of two blocking stream sockets.
func (r *Relay) attach(requests, notices int) error {
	return r.command(commandAttach, unix.UnixRights(requests, notices))
}

// Pause returns once every request that was sent has been answered, and the streams are closed.
// Later requests wait for the next connection, so each is carried out exactly once.
func (r *Relay) Pause() error { return r.command(commandPause, nil) }

func (r *Relay) command(command byte, rights []byte) error {
	message := []byte{command}
	if err := unix.Sendmsg(r.control, message, rights, nil, unix.MSG_NOSIGNAL); err != nil {
		return fmt.Errorf("the relay has stopped: %w", err)
	}
	if count, _ := unix.Read(r.control, message); count != len(message) {
		return fmt.Errorf("the relay has stopped: %w", io.ErrUnexpectedEOF)
	}
	return nil
}
