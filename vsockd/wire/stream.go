package wire

import (
	"bytes"
	"io"
)

// Pour sends all of source as a stream, and then the stream's end. It closes source, early if the peer loses its reader.
// A source that fails has ended.
func (l *Link) Pour(stream Stream, source io.ReadCloser) error {
	defer source.Close()
	f := &l.streams[stream]
	l.update(func() { f.source = source })

	buffer := make([]byte, MaxChunk)
	for unwanted := false; !unwanted; {
		size, readErr := source.Read(buffer)
		l.update(func() { f.unsent = buffer[:size] })
		for more := size > 0; more && !unwanted; {
			err := l.sendWhen(func() Message {
				if unwanted = f.unwanted; unwanted {
					return &Data{Stream: stream}
				}
				if f.credit == 0 {
					return nil
				}
				chunk := f.unsent[:min(len(f.unsent), f.credit)]
				f.unsent, f.credit = f.unsent[len(chunk):], f.credit-len(chunk)
				more = len(f.unsent) > 0
				return &Data{Stream: stream, Bytes: chunk}
			})
			if err != nil {
				return err
			}
		}
		if readErr != nil {
			return l.Send(&Data{Stream: stream})
		}
	}
	return nil
}

// Unsent returns what Pour has taken from its source, and a detached link has yet to send.
func (l *Link) Unsent(stream Stream) []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(l.streams[stream].unsent)
}

// Drain writes a stream to sink until it ends or the link closes. If sink fails, Drain tells the peer and returns that error.
func (l *Link) Drain(stream Stream, sink io.Writer) error {
	f := &l.streams[stream]
	var taken []byte
	for {
		l.mu.Lock()
		for len(f.pending) == 0 && !f.ended && !l.closed {
			l.changed.Wait()
		}
		taken, f.pending = f.pending, taken[:0]
		l.mu.Unlock()
		if len(taken) == 0 {
			return nil
		}

		// A message that can't be sent means a lost connection, which whoever receives will report.
		if _, err := sink.Write(taken); err != nil {
			_ = l.Send(&Unwanted{Stream: stream})
			return err
		}
		var low bool
		l.update(func() {
			f.held -= len(taken)
			low = f.granted+f.held <= Window/2
		})
		if low {
			_ = l.sendWhen(l.grant(stream))
		}
	}
}

// grant offers the peer all the room that a stream has.
func (l *Link) grant(stream Stream) func() Message {
	return func() Message {
		f := &l.streams[stream]
		room := Window - f.held - f.granted
		f.granted += room
		return &Credit{Stream: stream, Bytes: uint32(room)}
	}
}
