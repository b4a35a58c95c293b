package wire

import (
	"fmt"
	"io"
	"net"
	"sync"
)

// A Link carries the standard streams, with flow control, over one connection after another.
// A slow reader holds up only its own stream, and between connections senders wait, so a snapshot loses nothing.
type Link struct {
	mu      sync.Mutex
	changed sync.Cond
	conn    *Conn // nil while detached
	heard   *Conn // the one whose credit counts
	sending int   // messages on their way into conn
	closed  bool
	streams [numStreams]flow
}

// flow is one stream's state. An end uses either the first group of fields or the second.
type flow struct {
	credit   int
	unwanted bool
	source   io.Closer
	unsent   []byte // read from source

	granted int    // what the peer may still send
	held    int    // what it sent that isn't yet written out
	pending []byte // the part of that which Drain hasn't taken
	ended   bool
}

// NewLink returns a detached link.
func NewLink() *Link {
	l := new(Link)
	l.changed.L = &l.mu
	return l
}

// Attach carries on over conn, and invites the peer to send the incoming streams.
func (l *Link) Attach(conn *Conn, incoming ...Stream) error {
	l.update(func() {
		l.conn = conn
		for i := range l.streams {
			l.streams[i].granted = 0
		}
	})
	for _, stream := range incoming {
		if err := l.sendWhen(l.grant(stream)); err != nil {
			return err
		}
	}
	return nil
}

// Detach returns once the link has stopped sending.
func (l *Link) Detach() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conn = nil
	for l.sending > 0 {
		l.changed.Wait()
	}
}

// Close fails all senders, and ends each Drain once it has written what had arrived.
func (l *Link) Close() { l.update(func() { l.closed = true }) }

// Send sends a message, after waiting for a connection.
func (l *Link) Send(message Message) error {
	return l.sendWhen(func() Message { return message })
}

// Receive returns conn's next message that isn't about a stream, and acts on those that are.
// On a new connection, call it before Attach.
func (l *Link) Receive(conn *Conn) (Message, error) {
	l.update(func() {
		if l.heard != conn {
			l.heard = conn
			for i := range l.streams {
				l.streams[i].credit = 0
			}
		}
	})
	for {
		message, err := conn.Receive()
		if err != nil {
			return nil, err
		}
		switch m := message.(type) {
		case *Data:
			l.update(func() { err = l.streams[m.Stream].accept(m.Bytes) })
		case *Credit:
			l.update(func() { l.streams[m.Stream].credit = min(l.streams[m.Stream].credit+int(m.Bytes), Window) })
		case *Unwanted:
			l.update(l.streams[m.Stream].abandon)
		default:
			return message, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (f *flow) accept(bytes []byte) error {
	if len(bytes) > f.granted {
		return fmt.Errorf("%w: data beyond its credit", ErrProtocol)
	}
	f.granted -= len(bytes)
	f.held += len(bytes)
	f.pending = append(f.pending, bytes...)
	f.ended = f.ended || len(bytes) == 0
	return nil
}

func (f *flow) abandon() {
	f.unwanted = true
	if f.source != nil {
		_ = f.source.Close() // its writer is to get EPIPE
	}
}

func (l *Link) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

// sendWhen waits for a connection and for next, which runs under the lock, to return a message.
func (l *Link) sendWhen(next func() Message) error {
	l.mu.Lock()
	for ; !l.closed; l.changed.Wait() {
		if l.conn == nil {
			continue
		}
		if message := next(); message != nil {
			conn := l.conn
			l.sending++
			l.mu.Unlock()
			defer l.update(func() { l.sending-- })
			return conn.Send(message)
		}
	}
	l.mu.Unlock()
	return net.ErrClosed
}
