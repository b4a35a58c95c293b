package harness

import (
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
)

// A Process is intentd, running.
type Process struct {
	Cmd            *exec.Cmd
	Stdin          io.WriteCloser
	Stdout, Stderr *Output

	t     testing.TB
	ended chan struct{}
}

// Start starts intentd on pipes.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	return u.StartCommand(u.Command(args...))
}

// StartCommand starts a Command, on pipes for those of its streams that aren't set.
func (u *User) StartCommand(cmd *exec.Cmd) *Process {
	u.t.Helper()
	p := &Process{Cmd: cmd, t: u.t, ended: make(chan struct{})}
	p.Stdout, p.Stderr = newOutput(p), newOutput(p)
	if cmd.Stdin == nil {
		var err error
		p.Stdin, err = cmd.StdinPipe()
		must.Pass(u.t, err)
	}
	if cmd.Stdout == nil {
		cmd.Stdout = p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = p.Stderr
	}
	must.Pass(u.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		close(p.ended)
	}()
	return p
}

// Say sends a line of input.
func (p *Process) Say(line string) {
	p.t.Helper()
	if _, err := io.WriteString(p.Stdin, line+"\n"); err != nil {
		p.t.Fatalf("%v\n%s", err, p.result())
	}
}

// Shell has a command that is sh run a line, and returns its output, with stderr's.
func (p *Process) Shell(line string) string {
	p.t.Helper()
	p.Say("{ " + line + "\n} 2>&1; echo '<done>'")
	return strings.TrimSuffix(p.Stdout.Await("<done>\n"), "<done>\n")
}

// Wait waits for the end.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(Patience):
		p.t.Fatalf("gave up waiting for the end of\n%s", p.result())
	}
	result := p.result()
	result.Status = p.Cmd.ProcessState.ExitCode()
	return result
}

func (p *Process) result() Result {
	return Result{t: p.t, args: p.Cmd.Args, Stdout: p.Stdout.String(), Stderr: p.Stderr.String()}
}

// Output collects a stream.
type Output struct {
	of    *Process
	grown chan struct{}

	mu      sync.Mutex
	text    strings.Builder
	awaited int
}

func newOutput(of *Process) *Output { return &Output{of: of, grown: make(chan struct{}, 1)} }

func (o *Output) Write(bytes []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.grown <- struct{}{}:
	default:
	}
	return o.text.Write(bytes)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Await returns what has come since the last call, up to and including text.
func (o *Output) Await(text string) string {
	o.of.t.Helper()
	deadline, ended := time.After(Patience), o.of.ended
	for {
		if before, _, found := strings.Cut(o.String()[o.awaited:], text); found {
			o.awaited += len(before) + len(text)
			return before + text
		}
		select {
		case <-o.grown:
		case <-ended:
			deadline, ended = time.After(10*time.Second), nil // a terminal is still being read
		case <-deadline:
			o.of.t.Fatalf("%q never came from\n%s", text, o.of.result())
		}
	}
}
