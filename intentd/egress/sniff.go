package egress

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// opening is what a client's next bytes are the start of.
type opening int

const (
	opaque opening = iota
	tlsHello
	httpRequest
	plainHTTP2
)

const http2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

// sniff reads only as far as it must, and consumes only the blank lines that may come before a request.
// It takes for TLS or HTTP whatever a lenient server would.
func sniff(reader *bufio.Reader) (opening, error) {
	ahead := lookahead{reader: reader}
	for ahead.take(anyOf(" \t\r\n")) {
		ahead.at = 0
		_, _ = reader.Discard(1) // It is buffered.
	}
	switch {
	case ahead.fromStart().text("\x16\x03"), ahead.fromStart().oddRecord():
		return tlsHello, nil
	case ahead.fromStart().text(http2Preface):
		return plainHTTP2, nil
	case ahead.fromStart().requestLine():
		return httpRequest, nil
	case errors.Is(ahead.err, io.EOF):
		return opaque, nil
	default:
		return opaque, ahead.err
	}
}

// lookahead matches bytes that stay in the reader. Each is looked at once a pattern, however slowly they come.
type lookahead struct {
	reader *bufio.Reader
	at     int
	err    error
}

// oddRecord matches a hello under a version that was never TLS's, or a warning before one. Go's servers take both.
func (l *lookahead) oddRecord() bool {
	anything := func(byte) bool { return true }
	return l.take(anyOf("\x15\x16")) && l.take(func(b byte) bool { return b < 0x10 }) &&
		l.take(anything) && l.take(anything) && l.take(anything) && l.text("\x01")
}

func (l *lookahead) requestLine() bool {
	if !l.run(func(b byte) bool { return httpguts.IsTokenRune(rune(b)) }) {
		return false
	}
	if errors.Is(l.err, bufio.ErrBufferFull) { // One endless word is data, and no method.
		l.err = nil
		return false
	}
	return l.run(anyOf(" \t")) && l.run(func(b byte) bool { return b > ' ' }) && l.run(anyOf(" \t")) &&
		l.take(anyOf("Hh")) && l.take(anyOf("Tt")) && l.take(anyOf("Tt")) && l.take(anyOf("Pp")) && l.text("/")
}

func (l *lookahead) fromStart() *lookahead {
	l.at = 0
	return l
}

func (l *lookahead) take(matches func(byte) bool) bool {
	if l.err != nil && l.at >= l.reader.Buffered() {
		return false
	}
	seen, err := l.reader.Peek(l.at + 1)
	if err != nil {
		l.err = err
	}
	if err != nil || !matches(seen[l.at]) {
		return false
	}
	l.at++
	return true
}

// run takes one or more.
func (l *lookahead) run(matches func(byte) bool) (took bool) {
	for l.take(matches) {
		took = true
	}
	return took
}

func (l *lookahead) text(wanted string) bool {
	for index := range len(wanted) {
		if !l.take(anyOf(wanted[index : index+1])) {
			return false
		}
	}
	return true
}

func anyOf(set string) func(byte) bool {
	return func(b byte) bool { return strings.IndexByte(set, b) >= 0 }
}
