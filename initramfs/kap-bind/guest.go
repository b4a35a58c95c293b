package main

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mdlayher/vsock"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/kernel/kap"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

const pinPath = "/sys/firmware/qemu_fw_cfg/by_name/" + wire.PinFile + "/raw"

// guest is PID 1's state. It belongs to the goroutine that converses with the host, except where noted.
type guest struct {
	lsm      *kap.LSM
	relay    *relay.Relay
	tree     *mounts.Tree
	launcher launcher
	listener net.Listener
	link     *wire.Link

	verifier *grant.Verifier
	command  *command
	attached bool // the link uses the current connection

	// members is held while igroup is used, since the command can end in the middle of a transition.
	members sync.Mutex
	igroup  *kap.IGroup

	host    atomic.Pointer[wire.Conn]
	halting sync.Mutex // never unlocked
}

// listen opens the one socket that outlives the vsock device, so a restored guest waits for its host without polling.
func listen() (net.Listener, error) {
	return vsock.ListenContextID(unix.VMADDR_CID_ANY, wire.Port, nil)
}

// converse obeys one connection. It returns nil only if the host has parked the guest.
func (g *guest) converse() error {
	stream, err := g.listener.Accept()
	if err != nil {
		return err
	}
	host := wire.ToHost(stream)
	g.host.Store(host)
	for ready := g.command == nil; err == nil; {
		var message wire.Message
		if message, err = g.link.Receive(host); err != nil {
			g.host.Store(nil)
			return fmt.Errorf("lost the host: %w", err)
		}
		switch m := message.(type) {
		case *wire.Wake:
			ready, err = true, g.wake(m)
		case *wire.Freeze:
			ready, err = true, g.freeze()
		case *wire.Bind:
			ready, err = false, g.bind(m)
		case *wire.Park:
			if ready {
				return g.park()
			}
			err = errors.New("told to park a workload that isn't frozen")
		default:
			err = g.command.obey(message)
		}
	}
	return err
}

func (g *guest) wake(wake *wire.Wake) error {
	if wake.Version != wire.Version {
		return errors.New(`it belongs to another version of intentd: build it again, with "make build" or "intentd setup"`)
	}
	if err := refresh(wake); err != nil {
		return err
	}
	if g.verifier == nil {
		pinned, err := readFile(pinPath)
		if err != nil {
			return err
		}
		pin, err := grant.ParsePin(pinned)
		if err != nil {
			return err
		}
		g.verifier = grant.NewVerifier(pin)
	}
	if err := g.relay.Connect(); err != nil {
		return err
	}
	return g.challenge()
}

func (g *guest) freeze() error {
	if g.command == nil {
		return errors.New("told to freeze before any bind")
	}
	g.members.Lock()
	defer g.members.Unlock()
	if err := g.igroup.Freeze(); err != nil {
		return err
	}
	unix.Sync()
	return g.challenge()
}

func (g *guest) challenge() error {
	return g.host.Load().Send(&wire.Ready{Nonce: g.verifier.Challenge()})
}

func (g *guest) park() error {
	if err := g.relay.Pause(); err != nil {
		return err
	}
	g.link.Detach()
	g.attached = false
	host := g.host.Swap(nil)
	return errors.Join(host.Send(&wire.Parked{}), host.Close())
}

// attach lets the streams flow over the current connection.
func (g *guest) attach() error {
	if g.attached {
		return nil
	}
	g.attached = true
	return g.link.Attach(g.host.Load(), wire.Stdin)
}

// sayLastWords waits a moment afterwards, so that the host reads them before it sees the machine end.
func (g *guest) sayLastWords(cause error) {
	host := g.host.Load()
	if host == nil {
		return
	}
	failed, ok := errors.AsType[*wire.Failed](cause)
	if !ok {
		failed = &wire.Failed{Reason: cause.Error()}
	}
	failed.Reason = failed.Reason[:min(len(failed.Reason), maxReason)]
	go host.Send(failed) //nolint:errcheck // the host may be why
	time.Sleep(lastWordsDeadline)
}
