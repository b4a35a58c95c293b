// Package wire holds the messages that an actor's host and its guest exchange, and their one decoder.
//
// The host dials the guest's Port and leads:
//
//	Wake   -> Ready    after a boot or a restore
//	Bind   -> Bound    the command starts, or thaws
//	Freeze -> Ready    before the next Bind, or before Park
//	Park   -> Parked   before a snapshot
//
// Once bound, the guest also sends Data, Refused, LookedUp and at last Exited. Failed ends the conversation at any point.
// Strings travel as bytes: a path or an argument need not be UTF-8.
package wire

import "github.com/intentd/intentd/refine"

const (
	// Version changes with the messages, the tables' layout, and whatever else host and guest must agree on.
	// A guest refuses a host of another version.
	Version = 1
	// Port is where the guest listens for its host.
	Port = 1024
	// PinFile is the fw_cfg file that tells the guest whom to trust.
	PinFile = "opt/intentd/pin"
	// Hostname is every guest's name.
	Hostname = "intentd"
)

// A Message is a pointer to one of the structs in this file.
type Message interface{ kind() kind }

// Wake gives a guest what no snapshot can hold.
type Wake struct {
	Version  int
	Seed     [32]byte
	UnixNano int64
}

// Ready says that no workload is running and that its writes have reached the host. The next ticket must sign Nonce.
type Ready struct {
	Nonce [32]byte
}

// Bind puts an epoch in force. Ticket signs the other two, and Payload is decoded only after that is checked.
type Bind struct {
	Grant   []byte
	Ticket  []byte
	Payload []byte
}

// Bound says that the epoch is in force: the workload runs under it, or not at all.
type Bound struct {
	Epoch uint64
	// Killed names the processes that still mapped a file which this epoch withdrew.
	Killed []Process
}

// Process is a process of the workload, and a file that it had mapped.
type Process struct {
	PID  int
	Name string
	Path string
}

// Freeze stops the workload until the next Bind.
type Freeze struct{}

// Park asks a guest that is Ready to let go of its connections.
type Park struct{}

// Parked is the last message on a connection whose loss the guest survives.
type Parked struct{}

// Signal is for the command's process group.
type Signal struct {
	Number uint8
}

// Resize is the size of the command's terminal.
type Resize struct {
	Rows, Columns uint16
}

// Refused reports an access that the guest's kernel refused, or in record mode would have.
type Refused struct {
	Access refine.Access
}

// LookedUp reports a name that the workload has asked the guest's own nameserver for.
type LookedUp struct {
	Name string
}

// Exited is the end of the workload. All of its output and refusals came before.
type Exited struct {
	// Status is the command's exit status, or 128 plus the signal that killed it.
	Status uint8
	// OutOfMemory counts the processes that were killed for want of memory.
	OutOfMemory uint64
	// Unreported counts the refusals that a flood crowded out.
	Unreported uint64
}

// Failed says why the command won't run, or has been stopped.
type Failed struct {
	Cause  Cause
	Reason string
}

// Cause tells the command's own failures to start from the guest's.
type Cause uint8

// The causes of a Failed.
const (
	GuestFailure Cause = iota
	CommandRefused
	CommandNotFound
)

func (f *Failed) Error() string { return refine.Printable(f.Reason) }

// Data is a piece of a stream, or with no bytes its end. Bytes is valid until the next Receive.
type Data struct {
	Stream Stream
	Bytes  []byte
}

// Credit lets the peer send that many more bytes of a stream.
type Credit struct {
	Stream Stream
	Bytes  uint32
}

// Unwanted says that a stream has lost its reader.
type Unwanted struct {
	Stream Stream
}

// Stream is one of the command's standard streams.
type Stream uint8

// The streams, numbered like their descriptors.
const (
	Stdin Stream = iota
	Stdout
	Stderr
	numStreams
)
