// Package console is the host's end of a command's standard streams: pipes, a terminal, or a detached actor's files.
package console

import (
	"io"
	"os"
	"sync"

	"github.com/intentd/intentd/vsockd/wire"
)

// A Console carries the command's bytes unchanged, and fits intentd's own notices between them.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Joined is set if Stdout and Stderr are one file.
	Joined bool

	terminal *terminal // nil unless a person is typing
	shared   *interleaver
	closing  sync.Once
}

// New returns a console on plain streams.
func New(stdin io.Reader, stdout, stderr io.Writer) *Console {
	shared := newInterleaver(stderr, nil)
	return &Console{Stdin: stdin, Stdout: stdout, Stderr: shared, shared: shared}
}

// OnFiles returns a console on a process's standard files. It is interactive if the first two are the process's terminal.
func OnFiles(stdin, stdout, stderr *os.File) *Console {
	c := &Console{Stdin: stdin, Stdout: stdout, Joined: sameFile(stdout, stderr), terminal: findTerminal(stdin, stdout)}
	if c.terminal != nil {
		c.Stdout = c.terminal
	}
	if c.Joined {
		c.shared = newInterleaver(c.Stdout, c.terminal)
		c.Stdout = c.shared
	} else {
		c.shared = newInterleaver(stderr, nil)
	}
	c.Stderr = c.shared
	return c
}

func sameFile(a, b *os.File) bool {
	first, firstErr := a.Stat()
	second, secondErr := b.Stat()
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Size returns the terminal's size, or nil if the console isn't interactive.
func (c *Console) Size() *wire.Resize {
	if c.terminal == nil {
		return nil
	}
	return c.terminal.size()
}

// MakeRaw hands an interactive console's keys to the guest's pty, until Close.
func (c *Console) MakeRaw() error {
	if c.terminal == nil {
		return nil
	}
	return c.terminal.makeRaw()
}

// Notice prints lines of intentd's own on stderr, once the command is between lines and not drawing a screen.
// It never blocks.
func (c *Console) Notice(text string) { c.shared.notice(text) }

// Close puts the terminal back as it was found, and prints the notices that were held back.
func (c *Console) Close() {
	c.closing.Do(func() {
		if c.terminal != nil {
			c.terminal.restore()
		}
		c.shared.close()
	})
}
