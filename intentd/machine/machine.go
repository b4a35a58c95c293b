// Package machine is the interface behind which a hypervisor stands. Package qemu implements it.
package machine

import (
	"context"
	"io"
	"net"

	"github.com/intentd/intentd/intentd/guest"
)

// A Machine is one virtual machine, with no disk and no network card: it has a console and vsock. It is started once, by Boot or Restore,
// and never outlives the process that started it.
type Machine interface {
	// Fingerprint names all that a snapshot of this machine depends on: guest, hypervisor, size and kernel arguments.
	Fingerprint() string

	// Boot starts the guest's kernel. The context bounds the start, not the machine's life.
	Boot(ctx context.Context) error
	// Restore continues from a snapshot, on a private copy of its memory, and gives the guest a new vsock device.
	// CPUs and memory are the snapshot's. Nothing runs if the snapshot is damaged or isn't the one expected.
	Restore(ctx context.Context, snapshot Snapshot) error

	// Listen accepts the guest's connections to a port of the host. It may be called before the machine starts.
	// The connections are Conns.
	Listen(port uint32) (net.Listener, error)
	// Dial waits for the guest's vsock driver, then connects. It fails with ECONNREFUSED if nothing listens.
	// A guest's listener survives a snapshot, so this is how to wake a restored guest.
	Dial(ctx context.Context, port uint32) (Conn, error)

	// Save removes the vsock device, which breaks every connection, writes a snapshot and ends the machine.
	// The file appears whole or not at all. If it can't be written, the guest runs on with a new device; a guest
	// that doesn't stop in time is ended.
	Save(ctx context.Context, path string) (Snapshot, error)

	// Wait blocks until the machine has ended. It returns nil after Save or Close, and otherwise an *ExitError.
	Wait() error
	// Close ends the machine at once, closes its listeners and connections, and frees its memory.
	Close() error
}

// A Conn is a vsock stream.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// Config describes a machine.
type Config struct {
	Guest      guest.Image // for Boot
	KernelArgs []string    // after the default ones, which they override
	CPUs       int         // 0 means DefaultCPUs
	MemoryMiB  int         // 0 means DefaultMemoryMiB

	// Files reach the guest by fw_cfg, under names such as "opt/intentd/pin". A restored guest reads the new contents,
	// but remembers the names and lengths that it booted with, so those must stay the same.
	Files map[string][]byte

	// Console, if set, receives the guest's serial output, which is untrusted.
	Console io.Writer
}

// A Snapshot is a saved machine.
type Snapshot struct {
	Path   string
	Digest string // hex SHA-256 of the file; if it is empty, Restore checks only for accidental damage
}
