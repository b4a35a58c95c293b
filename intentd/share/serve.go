package share

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/refine"
)

// connection is one stream of requests.
type connection struct {
	stream   io.ReadWriteCloser
	in, out  []byte
	writing  sync.Mutex
	deferred sync.WaitGroup
	slots    chan struct{}
}

func newConnection(stream io.ReadWriteCloser) *connection {
	return &connection{
		stream: stream, slots: make(chan struct{}, maxDeferred),
		in: make([]byte, relay.MaxMessage), out: make([]byte, protocol.OutHeaderSize, relay.MaxMessage),
	}
}

// Serve answers the relay's two streams, and closes them. It returns nil once the guest has paused or gone, and an
// error if it broke the protocol. It can then be called again.
func (s *Server) Serve(requests, notices net.Conn) error {
	ctx, cancel := context.WithCancel(context.Background())
	s.notices.restart()
	var notifier sync.WaitGroup
	notifier.Go(func() { s.notices.deliver(ctx, notices) })
	c := newConnection(requests)

	err := s.answerAll(ctx, c)
	cancel()
	_ = notices.Close()
	notifier.Wait()
	if err != nil {
		_ = requests.Close() // No reply waits for a guest that is being cut off.
		err = fmt.Errorf("serve the guest's files: %w", err)
	}
	c.deferred.Wait()
	_ = requests.Close()
	return err
}

func (s *Server) answerAll(ctx context.Context, c *connection) error {
	stream := bufio.NewReader(c.stream)
	for {
		message, err := protocol.ReadMessage(stream, c.in, protocol.InHeaderSize)
		if errors.Is(err, protocol.ErrLength) {
			return err
		}
		if err != nil {
			return nil // The relay sends a request that was cut short again, on the next stream.
		}
		r := &request{message: message, reply: c.out}
		r.InHeader, _, _ = protocol.Take[fuse.InHeader](message)
		s.answer(ctx, c, r)
		if s.notices.overflowed() {
			return errors.New("the guest does not confirm the host's notices")
		}
	}
}

func (s *Server) answer(ctx context.Context, c *connection, r *request) {
	err := s.carryOut(r)
	for r.awaits != nil {
		s.await(r.awaits)
		*r = request{InHeader: r.InHeader, message: r.message, reply: c.out}
		err = s.carryOut(r)
	}
	if errors.Is(err, errNoReply) {
		return
	}
	if refusal, refused := errors.AsType[*refine.Refusal](err); refused && s.config.OnRefusal != nil {
		s.config.OnRefusal(refusal)
	}
	if r.stale && r.later == nil && err == nil {
		r.later = func() error {
			ctx, cancel := context.WithTimeout(ctx, settleTimeout)
			defer cancel()
			_ = s.notices.wait(ctx)
			return nil
		}
	}
	if r.later == nil {
		c.send(r, err)
		return
	}
	r.reply, r.forecast = slices.Clone(r.reply), nil // Later requests may change what it says.
	c.slots <- struct{}{}
	c.deferred.Go(func() {
		c.send(r, r.later())
		<-c.slots
	})
}

func (c *connection) send(r *request, err error) {
	if err != nil {
		r.reply = r.reply[:protocol.OutHeaderSize]
	}
	protocol.Seal(r.reply, -int32(errnoOf(err)), r.Unique)
	if r.forecast != nil {
		r.reply = append(r.forecast, r.reply...)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.stream.Write(r.reply); err != nil {
		_ = c.stream.Close() // That ends the reading too.
	}
}
