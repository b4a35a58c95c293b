package machine_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/internal/must"
)

// onlyChild returns the pid of the one process that this one has running.
func onlyChild(t *testing.T) int {
	t.Helper()
	var children []int
	for _, path := range must.Get(filepath.Glob("/proc/[0-9]*/status")) {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			children = append(children, must.Get(strconv.Atoi(filepath.Base(filepath.Dir(path)))))
		}
	}
	if len(children) != 1 {
		t.Fatalf("the children are %v", children)
	}
	return children[0]
}

func TestAMachineThatEndsByItselfSaysWhy(t *testing.T) {
	for _, test := range []struct {
		end             func(machine.Machine)
		reason, console string
	}{
		{func(m machine.Machine) { open(m, "exit") }, "kernel panicked", "Attempted to kill init"},
		{func(m machine.Machine) { open(m, "poweroff") }, "powered off", "Power down"},
		{func(machine.Machine) { must.Pass(t, unix.Kill(onlyChild(t), unix.SIGKILL)) }, "QEMU ended (signal: killed)", ""},
	} {
		m := boot(t, machine.Config{})
		listener, conn := must.Get(m.Listen(port)), open(m, "echo")
		test.end(m)
		exit, ok := errors.AsType[*machine.ExitError](m.Wait())
		if !ok || !strings.Contains(exit.Reason, test.reason) || !strings.Contains(exit.Console, test.console) {
			t.Errorf("got %#v, want %q and %q", exit, test.reason, test.console)
		}
		_, errRead := io.ReadAll(conn)
		if _, errAccept := listener.Accept(); errRead == nil || errAccept == nil {
			t.Errorf("afterwards a read gave %v, and an accept %v", errRead, errAccept)
		}
	}
}

func TestQEMUIsSandboxedInItsOwnSessionAndOutlivesTheThreadThatAskedForIt(t *testing.T) {
	m := prepare(t, machine.Config{})
	booted := make(chan error)
	go func() {
		runtime.LockOSThread() // so the thread ends with the goroutine
		booted <- m.Boot(t.Context())
	}()
	must.Pass(t, <-booted)
	if _, err := m.Dial(t.Context(), port+1); !errors.Is(err, unix.ECONNREFUSED) {
		t.Fatal(err)
	}
	pid := onlyChild(t)
	if status := must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))); !strings.Contains(string(status), "Seccomp:\t2") {
		t.Errorf("QEMU has no seccomp filter:\n%s", status)
	}
	if must.Get(unix.Getsid(pid)) != pid {
		t.Error("QEMU is in the terminal's session")
	}
}

func TestQEMUDiesWithAParentThatIsKilled(t *testing.T) {
	const role = "MACHINE_TEST_PARENT"
	if os.Getenv(role) != "" {
		m := boot(t, machine.Config{})
		fmt.Println(onlyChild(t))
		must.Pass(t, m.Wait())
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), role+"=1")
	output := must.Get(parent.StdoutPipe())
	must.Pass(t, parent.Start())
	pid := must.Get(strconv.Atoi(strings.TrimSpace(must.Get(bufio.NewReader(output).ReadString('\n')))))
	qemu := must.Get(unix.PidfdOpen(pid, 0))
	defer unix.Close(qemu)

	must.Pass(t, parent.Process.Kill())
	_ = parent.Wait()
	ended, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ended, err = unix.Poll([]unix.PollFd{{Fd: int32(qemu), Events: unix.POLLIN}}, int(patience.Milliseconds()))
	}
	if ended != 1 {
		t.Error("QEMU is still running", err, unix.PidfdSendSignal(qemu, unix.SIGKILL, nil, 0))
	}
}
