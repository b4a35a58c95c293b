package actor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/wire"
)

// session is the connections to a guest, from a Wake to a Parked.
type session struct {
	conn    *wire.Conn
	answers chan wire.Message
	served  chan struct{} // closed once the guest's file relay has let go
	// searched is the wall's Searched.
	searched func(refine.Key) <-chan struct{}
	// attached is set once the link uses conn.
	attached bool
}

// dial connects to a guest, which may still be booting.
func dial(ctx context.Context, to machine.Machine) (*wire.Conn, error) {
	conn, err := machine.DialListener(ctx, to, wire.Port)
	if err != nil {
		return nil, fmt.Errorf("reach the guest: %w", err)
	}
	return wire.ToGuest(conn), nil
}

// wake opens a session. The guest's first answer will be Ready.
func (a *actor) wake(ctx context.Context) error {
	s := &session{answers: make(chan wire.Message, 1), served: make(chan struct{}), searched: a.wall.Searched}
	var listeners [2]net.Listener
	for i, port := range []uint32{relay.RequestPort, relay.NoticePort} {
		var err error
		if listeners[i], err = a.machine.Listen(port); err != nil {
			return err
		}
	}
	go a.serveFiles(ctx, s, listeners)
	if err := a.network.connect(a.machine); err != nil {
		return err
	}

	bounded, cancel := context.WithTimeout(ctx, bootDeadline)
	defer cancel()
	var err error
	if s.conn, err = dial(bounded, a.machine); err != nil {
		return lost(ctx, err)
	}
	context.AfterFunc(ctx, func() { _ = s.conn.Close() }) // a guest that doesn't read must not hold up a sender
	a.session = s
	go func() {
		if err := a.listen(s); err != nil {
			a.end(lost(ctx, err))
		}
	}()

	wake := &wire.Wake{Version: wire.Version, UnixNano: time.Now().UnixNano()}
	rand.Read(wake.Seed[:])
	s.send(wake)
	return nil
}

func (a *actor) wakeUntilReady(ctx context.Context) (*wire.Ready, error) {
	if err := a.wake(ctx); err != nil {
		return nil, err
	}
	return await[*wire.Ready](ctx, a.session)
}

func (a *actor) serveFiles(ctx context.Context, s *session, listeners [2]net.Listener) {
	defer close(s.served)
	var conns [2]net.Conn
	for i, listener := range listeners {
		var err error
		conns[i], err = listener.Accept()
		if errors.Join(err, listener.Close()) != nil {
			return // the machine has ended, and says why
		}
	}
	if err := a.wall.Serve(conns[0], conns[1]); err != nil {
		a.end(lost(ctx, fmt.Errorf("share files: %w", err)))
	}
}

// listen acts on the guest's messages until it parks or the actor must end.
func (a *actor) listen(s *session) error {
	for {
		message, err := a.link.Receive(s.conn)
		if err != nil {
			return fmt.Errorf("lost the guest: %w", err)
		}
		switch m := message.(type) {
		case *wire.Refused:
			a.refusals.fromKernel(m.Access)
		case *wire.LookedUp:
			a.refusals.lookedUp(m.Name)
		case *wire.Exited:
			a.refusals.crowdedOut(m.Unreported)
			// A command that the closing wall has tripped up didn't end of its own accord.
			a.end(cmp.Or(a.authority.Valid(), exited(m, a.setup.Size)))
			return nil
		case *wire.Failed:
			a.end(m)
			return nil
		default:
			if len(s.answers) == cap(s.answers) {
				return unasked(m)
			}
			s.answers <- m
			if _, parked := m.(*wire.Parked); parked {
				return nil
			}
		}
	}
}

func unasked(message wire.Message) error {
	return fmt.Errorf("%w: the guest sent %T unasked", wire.ErrProtocol, message)
}

// lost gives the machine a moment to end the actor with a better reason than a broken connection.
func lost(ctx context.Context, err error) error {
	if !errors.Is(err, wire.ErrProtocol) {
		select {
		case <-ctx.Done():
		case <-time.After(postMortem):
		}
	}
	return err
}

// send leaves a lost connection to listen, which also finds out why. The answer then never comes.
func (s *session) send(message wire.Message) { _ = s.conn.Send(message) }

// await returns the guest's next answer, which must be a T. The guest's time starts when the search of the shares ends:
// it can't freeze, or start a program, while that keeps one of its requests waiting.
func await[T wire.Message](ctx context.Context, s *session) (answer T, err error) {
	var message wire.Message
	var overdue <-chan time.Time
	for searched := s.searched(refine.Write); message == nil; {
		select {
		case message = <-s.answers:
		case <-searched:
			searched, overdue = nil, time.After(answerDeadline)
		case <-overdue:
			return answer, fmt.Errorf("the guest didn't answer within %v", answerDeadline)
		case <-ctx.Done():
			// A quick command ends the actor right behind its Bound, which must still be seen.
			if _, quick := errors.AsType[*ending](context.Cause(ctx)); !quick || len(s.answers) == 0 {
				return answer, context.Cause(ctx)
			}
			message = <-s.answers
		}
	}
	answer, ok := message.(T)
	if !ok {
		err = unasked(message)
	}
	return answer, err
}
