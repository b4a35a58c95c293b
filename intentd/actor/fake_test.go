package actor

import (
	"bytes"
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/actor/console"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd"
	"github.com/intentd/intentd/vsockd/wire"
)

// fakeMachine has no guest: the test plays that part.
type fakeMachine struct {
	machine.Machine
	vsock *vsockd.Switch
	life  context.Context
	end   context.CancelFunc
}

func (m *fakeMachine) Restore(context.Context, machine.Snapshot) error { return nil }
func (m *fakeMachine) Listen(port uint32) (net.Listener, error)        { return m.vsock.Listen(port) }

func (m *fakeMachine) Dial(ctx context.Context, port uint32) (machine.Conn, error) {
	return m.vsock.Dial(ctx, port)
}

func (m *fakeMachine) Wait() error {
	<-m.life.Done()
	return nil
}

func (m *fakeMachine) Close() error {
	m.end()
	return m.vsock.Close()
}

// play is an actor in a real container called job, whose guest is the test.
type play struct {
	*testing.T
	*wire.Conn
	containers *container.Service
	machine    *fakeMachine
	signals    chan os.Signal
	outcome    chan Outcome
	stderr     bytes.Buffer
}

func propose(intent string) container.Proposal {
	return container.Propose(must.Get(resolve.Load(resolve.Request{File: resolve.DefaultFile, Content: []byte(intent)})))
}

// wakeFake returns once the actor waits for its guest's first Ready.
func wakeFake(t *testing.T) *play {
	home := t.TempDir()
	t.Setenv("INTENTD_HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "config"))
	t.Chdir(t.TempDir())
	host, guestSide := vsockd.Pair()
	p := &play{
		T: t, containers: must.Get(container.Open(t.Context(), home)), machine: &fakeMachine{vsock: host},
		signals: make(chan os.Signal), outcome: make(chan Outcome, 1),
	}
	p.machine.life, p.machine.end = context.WithCancel(t.Context())
	actual := newMachine
	newMachine = func(guest.Image, Size, []byte) (machine.Machine, error) { return p.machine, nil }
	t.Cleanup(func() {
		newMachine = actual
		guestSide.Close()
		p.containers.Close()
	})

	listener := must.Get(guestSide.Listen(wire.Port))
	holder := must.Get(p.containers.Start(t.Context(), "job", propose("objective: Play\nallow:\n  read: [.]\n"), container.Enrolment{}))
	options := Options{Console: console.New(strings.NewReader(""), &bytes.Buffer{}, &p.stderr), Signals: p.signals}
	go func() { p.outcome <- Run(t.Context(), holder, &Warm{}, Command{Args: []string{"play"}}, options) }()
	p.Conn = wire.ToHost(must.Get(listener.Accept()))
	receive[*wire.Wake](p)
	must.Get(guestSide.Dial(t.Context(), relay.RequestPort))
	must.Get(guestSide.Dial(t.Context(), relay.NoticePort))
	return p
}

// bindFake returns once the actor has been told that its command runs.
func bindFake(t *testing.T) *play {
	p := wakeFake(t)
	p.Send(&wire.Ready{})
	receive[*wire.Bind](p)
	p.Send(&wire.Bound{Epoch: 1})
	receive[*wire.Data](p) // the end of stdin
	return p
}

// receive skips to the next message of a type.
func receive[T wire.Message](p *play) T {
	for {
		if message, ok := must.Get(p.Receive()).(T); ok {
			return message
		}
	}
}

func (p *play) expect(status int, reason string) Outcome {
	p.Helper()
	outcome := <-p.outcome
	if outcome.Status != status || (outcome.Err == nil) != (reason == "") || (reason != "" && !strings.Contains(outcome.Err.Error(), reason)) {
		p.Errorf("got %+v, want status %d and %q", outcome, status, reason)
	}
	if p.machine.life.Err() == nil {
		p.Error("the machine outlived its actor")
	}
	return outcome
}
