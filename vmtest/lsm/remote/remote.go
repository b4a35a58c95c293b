// Package remote is what the tests and their guest say to each other, over net/rpc.
package remote

import (
	"net/netip"
	"syscall"

	"github.com/intentd/intentd/kernel/kap"
)

// Every puppet shares one arena of memory with the guest's PID 1, for what syscalls point to.
const (
	Arena     = 0x2000_0000
	ArenaSize = 4 << 20
)

// User is the uid and gid of every puppet, and owns Workspace.
const (
	User      = 1000
	Workspace = "/w"
)

// Mirror is a FUSE mount of the guest's root. The rules know a file in it by its name without this folder.
const Mirror = "/mirror"

// ServedPorts accept TCP connections on each of the guest's addresses.
var ServedPorts = []int{7000, 7001, 7002, 7003}

// Stage is how the guest is set for a test, once every puppet is dead and the events are forgotten.
type Stage struct {
	// Files fill Workspace. A name that ends in a slash is a folder.
	Files map[string]string
	Epoch kap.Epoch
	// Narrowed leaves the hooks of an earlier narrowing attached, which saves attaching them again.
	Narrowed bool
}

// Place is the cgroup that a puppet is in.
type Place int

// A Stranger is in neither of KAP's cgroups.
const (
	Member Place = iota
	Trusted
	Stranger
)

// Puppet describes a process of one thread that makes the syscalls it is told to, and no others.
type Puppet struct {
	Place        Place
	Capabilities uint32
}

// Memory is a part of the arena.
type Memory struct {
	Address uintptr
	Bytes   []byte
}

// Call is one syscall.
type Call struct {
	PID    int
	Stores []Memory
	Number uintptr
	Args   [6]uintptr
	// Repeats makes the call so many more times. Counter, if set, is the address of 16 bits that go up each time.
	Repeats int
	Counter uintptr
}

// Result is how a syscall returned, or else how its process ended: at once, or after an exec.
type Result struct {
	Value  uintptr
	Errno  syscall.Errno
	Ended  bool
	Status syscall.WaitStatus
}

// Report is the events since the last one, and the drops since the boot.
type Report struct {
	Events  []kap.Event
	Dropped uint64
}

// Name makes an address stand for a host name.
type Name struct {
	Addr netip.Addr
	Name string
}
