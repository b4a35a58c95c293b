package run

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
	"github.com/intentd/intentd/vsockd/wire"
)

func TestHundredMegabytesPassUnchangedInConstantMemory(t *testing.T) {
	const size, budget = 100 << 20, 70 << 20
	u := newUser(t, anything)
	sent, got := sha256.New(), sha256.New()
	source := io.TeeReader(io.LimitReader(rand.New(rand.NewSource(1)), size), sent)
	stdout, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	// The guest's memory couldn't hold the stream either.
	cmd := u.Command("run", "--memory", "128MB", "--", "cat")
	cmd.Stdout = sink
	cat := u.StartCommand(cmd)
	sink.Close()
	go io.Copy(cat.Stdin, source)
	if _, err := io.CopyN(got, stdout, size); err != nil {
		t.Fatal(err, cat.Wait())
	}
	if !bytes.Equal(sent.Sum(nil), got.Sum(nil)) {
		t.Error("the bytes changed on their way")
	}
	if peak := peakMemory(t, cmd.Process.Pid); peak > budget {
		t.Errorf("intentd grew to %d MB", peak>>20)
	}
	cat.Stdin.Close()
	cat.Wait().Expect(0).Quiet()
}

func peakMemory(t *testing.T, pid int) (size int) {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(line, &size); err != nil {
		t.Fatal(err)
	}
	return size << 10
}

func TestStreamsStayApartAndCanBeOpenedAgain(t *testing.T) {
	u := newUser(t, anything)
	sh := u.Start("run", "-e", "RAW=\xfe", "--", "sh", "-c",
		`head -n 1 /dev/stdin > /dev/stdout; printf '%s\0\r' "$0$RAW" > /dev/stderr; sleep 1000 & kill -ABRT $$`, "caf\xe9")
	sh.Say("\xff\r")
	// Neither the open stdin nor the child that stays keeps it waiting.
	want(t, sh.Wait().Expect(134).Printed("\xff\r\n").Stderr, "caf\xe9\xfe\x00\r")
}

func TestStreamsThatShareAFileKeepTheirOrder(t *testing.T) {
	u := newUser(t, anything)
	var both bytes.Buffer
	cmd := u.Command("run", "--", "sh", "-c", `for i in $(seq 100); do echo out; echo err >&2; done`)
	cmd.Stdout, cmd.Stderr = &both, &both
	u.StartCommand(cmd).Wait().Expect(0)
	want(t, both.String(), strings.Repeat("out\nerr\n", 100))
}

func TestLostReaderGivesTheCommandSIGPIPE(t *testing.T) {
	u := newUser(t, anything)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cmd := u.Command("run", "--", "yes")
	cmd.Stdout = writer
	yes := u.StartCommand(cmd)
	reader.Read(make([]byte, 1))
	reader.Close()
	yes.Wait().Expect(128 + int(syscall.SIGPIPE)).Quiet()
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	u := newUser(t, anything)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	cmd := u.Command("run", "--", "echo", "result")
	cmd.Stdout = full
	u.StartCommand(cmd).Wait().Expect(125, "no space left")
}

func TestSignalsReachTheCommand(t *testing.T) {
	u := newUser(t, anything)
	// It spins, since a shell that is signalled just before it blocks in read runs the trap only afterwards.
	sh := u.Start("run", "--", "sh", "-c", `trap 'caught=1' USR1; echo ready; until [ "$caught" ]; do :; done; echo caught; exec sleep 1000`)
	sh.Stdout.Await("ready\n")
	sh.Cmd.Process.Signal(syscall.SIGUSR1)
	sh.Stdout.Await("caught\n")
	sh.Cmd.Process.Signal(syscall.SIGTERM)
	sh.Wait().Expect(128 + int(syscall.SIGTERM)).Quiet()
}

func TestFloodOfRefusalsIsBoundedAndCounted(t *testing.T) {
	u := newUser(t, "objective: Flood\nallow:\n  exec: [sh]\n")
	script := fmt.Sprintf(`i=0; while [ $i -lt %d ]; do true > f$i; i=$((i+1)); done 2>/dev/null`, wire.MaxRefusals+7)
	result := u.Intentd("run", "--", "sh", "-c", script).Expect(0, `^intentd: 7 more refusals are not shown$`)
	if shown := strings.Count(result.Stderr, "refused write"); shown != wire.MaxRefusals {
		t.Errorf("%d refusals were shown", shown)
	}
}

func TestRefusedNamesStayText(t *testing.T) {
	u := newUser(t, "objective: Write nothing\nallow:\n  exec: [sh]\n")
	result := u.Intentd("run", "--", "sh", "-c", `exec 2>/dev/null; true > "$0"`, "a\x1b[2J\n\xff").Expect(2, `/a\\x1b\[2J\\n\\xff: exceeds`)
	if strings.Contains(result.Stderr, "\x1b") || strings.Contains(result.Stderr, "\xff") {
		t.Errorf("raw bytes in %q", result.Stderr)
	}
}

func TestInputThatWasReadAheadOutlastsASuspension(t *testing.T) {
	u := newUser(t, anything)
	var numbers strings.Builder
	for i := range 500_000 {
		fmt.Fprintln(&numbers, i)
	}
	u.Write("input", numbers.String())
	input := must.Get(os.Open(u.Path("input")))
	defer input.Close()
	start := func(args ...string) *harness.Process {
		cmd := u.Command(args...)
		cmd.Stdin = input
		return u.StartCommand(cmd)
	}

	run := start("run", "--name", "job", "--", "sh", "-c", "echo waiting; until [ -e go ]; do sleep 0.1; done; cat > copy")
	run.Stdout.Await("waiting\n")
	u.Must("suspend", "job")
	run.Wait().Expect(75)
	u.Write("go", "")
	start("resume", "job").Wait().Expect(0).Quiet()
	if copied := u.Read("copy"); copied != numbers.String() {
		t.Errorf("the command read %d bytes of %d", len(copied), numbers.Len())
	}
}
