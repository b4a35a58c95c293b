package run

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/vmtest/harness"
)

const withoutSecret = anything + "deny:\n  read: [./secret]\n"

func newUserWithSecret(t *testing.T) *harness.User {
	t.Helper()
	u := newUser(t, anything)
	u.Write("narrower.yaml", withoutSecret)
	u.Write("secret", "one\ntwo\nthree\n")
	u.Write("public", "open\n")
	return u
}

func TestHostsEditsAreSeenInMidRun(t *testing.T) {
	u := newUser(t, "objective: Watch\nallow:\n  read: [./f]\n  exec: [readable]\n")
	u.Write("f", "old\n")
	sh := u.Start("run", "--", "sh")
	want(t, sh.Shell("cat f"), "old\n")
	u.Write("next", "new\n")
	if err := os.Rename(u.Path("next"), u.Path("f")); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the new content", func() bool { return sh.Shell("cat f") == "new\n" })
}

func TestNarrowingReachesOpenFilesAndMappings(t *testing.T) {
	u := newUserWithSecret(t)
	u.Write("hold.py", `import mmap, signal
with open("secret", "r+") as file:
    held = mmap.mmap(file.fileno(), 0)
held[:3] = b"ONE"
print("mapped", flush=True)
signal.pause()
`)
	sh := u.Start("run", "--name", "job", "--", "sh")
	sh.Say("python3 -I hold.py &")
	sh.Stdout.Await("mapped\n")
	want(t, sh.Shell("exec 3<secret; read line <&3; echo $line"), "ONE\n")

	u.Intentd("narrow", "job", "-f", "narrower.yaml", "--deadline", "2m").Expect(0, `killed python3 \(pid \d+\), which had mapped .*/secret`)
	want(t, u.Read("secret"), "ONE\ntwo\nthree\n")
	want(t, sh.Shell("read line <&3 || echo refused; wait $! 2>/dev/null; echo $?; cat public"), "refused\n137\nopen\n")

	u.Must("reanchor", "job", "-f", "intent.yaml", "--deadline", "2m")
	want(t, sh.Shell("tail -n 1 secret"), "three\n")
	sh.Say("exit")
	sh.Wait().Expect(0, `^narrower.yaml:6: refused read .*/secret`, `^intentd: epoch 2 killed python3`)
}

func TestReanchoringSharesANewFolder(t *testing.T) {
	u := newUser(t, anything)
	u.Write("../home/notes/today", "noted\n")
	u.Write("wider.yaml", anything+"  read: [~/notes]\n")
	sh := u.Start("run", "--name", "job", "--", "sh")
	want(t, sh.Shell("test -e ~/notes/today || echo absent"), "absent\n")
	u.Must("trust", "-f", "wider.yaml")
	u.Must("reanchor", "job", "-f", "wider.yaml", "--deadline", "2m")
	want(t, sh.Shell("cat ~/notes/today"), "noted\n")
}

func TestResumeInstallsTheCurrentEpochBeforeTheFirstInstruction(t *testing.T) {
	u := newUserWithSecret(t)
	// The loop has no pause to hide a window in. It tells by the clock, which is set on waking, whether it has slept.
	u.Write("spin.py", `import os, sys, time
secret = os.open("secret", os.O_RDONLY)
os.pread(secret, 3, 0)
print("spinning", flush=True)
while True:
    now = time.time()
    try:
        os.pread(secret, 3, 0)
    except PermissionError:
        break
    last_allowed = now
print(last_allowed, time.time())
`)
	spin := u.Start("run", "--name", "job", "--", "python3", "-I", "spin.py")
	spin.Stdout.Await("spinning\n")
	u.Must("suspend", "job")
	spin.Wait().Expect(75, "intentd resume job")
	asleep := time.Now()
	u.Must("narrow", "job", "-f", "narrower.yaml")
	time.Sleep(2 * time.Second) // a gap for the clock to jump

	woken := time.Now()
	var lastAllowed, firstRefused float64
	fmt.Sscan(u.Intentd("resume", "job").Expect(0, `^narrower.yaml:6: refused read`).Stdout, &lastAllowed, &firstRefused)
	if seconds := func(at time.Time) float64 { return float64(at.UnixMicro()) / 1e6 }; lastAllowed > seconds(asleep) {
		t.Errorf("a read was allowed %.3f s after the suspend", lastAllowed-seconds(asleep))
	} else if firstRefused < seconds(woken) || firstRefused > seconds(time.Now()) {
		t.Errorf("the guest's clock was %.3f s from the resume", firstRefused-seconds(woken))
	}
}

func TestSuspendKeepsFilesAndOutputWhole(t *testing.T) {
	u := newUser(t, anything)
	u.Write("edited", "before\n")
	sh := u.Start("run", "--name", "job", "--", "sh")
	want(t, sh.Shell("echo gone > unlinked; exec 3<unlinked 4>log; rm unlinked; echo private > /tmp/own; cat edited"), "before\n")
	sh.Say("(i=0; until [ -e enough ]; do i=$((i+1)); echo $i; echo $i >&4; done); cat edited /tmp/own - <&3; exit")
	var printed string
	for range 3 {
		sh.Stdout.Await("0\n")
		u.Must("suspend", "job")
		printed += sh.Wait().Expect(75).Stdout
		u.AwaitNoProcesses()
		u.Write("edited", "meanwhile\n")
		sh = u.Start("resume", "job")
	}
	u.Write("enough", "")
	printed += sh.Wait().Expect(0).Quiet().Stdout

	var counted strings.Builder
	for i := range strings.Count(u.Read("log"), "\n") {
		fmt.Fprintln(&counted, i+1)
	}
	want(t, u.Read("log"), counted.String())
	want(t, printed, "before\n<done>\n"+counted.String()+"meanwhile\nprivate\ngone\n")
}

func TestOnlyTheLatestSnapshotResumes(t *testing.T) {
	u := newUserWithSecret(t)
	u.Must("run", "-d", "--name", "job", "--", "sleep", "1000")
	u.Must("suspend", "job")
	found, _ := filepath.Glob(filepath.Join(u.State, "actors/*/snapshot/snapshot"))
	snapshot := found[0]
	move := func(from, to string) {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Link(snapshot, u.Path("old")); err != nil {
		t.Fatal(err)
	}
	u.Must("resume", "job", "-d")
	u.Intentd("resume", "job").Expect(125, "no suspended actor")
	u.Must("suspend", "job")

	move(snapshot, u.Path("latest"))
	u.Intentd("resume", "job").Expect(125, "snapshot can't be restored")
	move(u.Path("old"), snapshot)
	u.Intentd("resume", "job").Expect(125, "snapshot can't be restored")
	move(u.Path("latest"), snapshot)
	u.Must("resume", "job", "-d")
	u.Must("suspend", "job")

	u.Must("revoke", "job", "--reason", "enough")
	u.Intentd("resume", "job").Expect(125, "revoked.*enough")
}

func TestRemovalWaitsForASuspendedCommandToEnd(t *testing.T) {
	u := newUser(t, anything)
	sh := u.Start("run", "--rm", "--name", "job", "--", "sh")
	want(t, sh.Shell("echo alive"), "alive\n")
	u.Must("suspend", "job")
	sh.Wait().Expect(75, "intentd resume job --rm")
	sh = u.Start("resume", "job", "--rm")
	sh.Say("echo done >&2; exit 3")
	sh.Wait().Expect(3, "done")
	u.Intentd("log", "job").Expect(1, "not found")
}

func TestResumeReadsTheCeilingAgain(t *testing.T) {
	u := newUserWithSecret(t)
	u.Write("ceiling.yaml", anything)
	sh := u.Start("run", "--name", "job", "--ceiling", "ceiling.yaml", "--", "sh")
	want(t, sh.Shell("head -n 1 secret"), "one\n")
	u.Must("suspend", "job")
	u.Write("ceiling.yaml", withoutSecret)
	sh = u.Start("resume", "job")
	sh.Say("cat public secret; exit")
	sh.Wait().Expect(1, `ceiling.yaml:6: refused read .*/secret: exceeds the ceiling`).Printed("open\n")
}

func TestExpiryStopsTheRunningAndTheSleeping(t *testing.T) {
	u := newUser(t, anything)
	u.Write("brief.yaml", anything+"expires: 2s\n")
	u.Must("run", "-d", "--name", "job", "--", "sleep", "1000")
	u.Must("suspend", "job")
	sh := u.Start("run", "--in", "job", "--", "sh")
	want(t, sh.Shell("echo alive"), "alive\n")
	u.Intentd("narrow", "job", "-f", "brief.yaml")
	sh.Wait().Expect(137, "expired")
	u.Intentd("resume", "job").Expect(125, "expired")
}

func TestRevokingAParentStopsADelegateWhoseReaderIsStuck(t *testing.T) {
	u := newUserWithSecret(t)
	u.Must("create", "--name", "parent")
	u.Must("delegate", "parent", "-f", "narrower.yaml", "--name", "child")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	cmd := u.Command("run", "--in", "child", "--", "sh", "-c", "head -c 200K /dev/zero; while :; do echo >> pulse; echo beat >&2; done")
	cmd.Stdout = writer
	sh := u.StartCommand(cmd)
	sh.Stderr.Await("beat\n")

	u.Must("revoke", "parent", "--deadline", "2m")
	pulse := u.Read("pulse")
	for _, name := range u.Processes() {
		if name != "intentd" {
			t.Errorf("revoke returned with %s running", name)
		}
	}
	reader.Close()
	sh.Wait().Expect(137, "revoked")
	want(t, u.Read("pulse"), pulse)
}

func TestActorThatMissesTheDeadlineIsKilled(t *testing.T) {
	u := newUserWithSecret(t)
	u.Must("run", "-d", "--name", "job", "--", "sleep", "1000")
	for pid, name := range u.Processes() {
		if name != "intentd" {
			syscall.Kill(pid, syscall.SIGSTOP)
		}
	}
	u.Intentd("narrow", "job", "-f", "narrower.yaml", "--deadline", "300ms").Expect(0, "300ms")
	u.AwaitNoProcesses()
}

func TestCommandRunsOnWhenItsSnapshotCannotBeWritten(t *testing.T) {
	u := newUser(t, anything)
	sh := u.Start("run", "--name", "job", "--", "sh")
	want(t, sh.Shell("exec 3>log"), "")
	folders, _ := filepath.Glob(filepath.Join(u.State, "actors/*/snapshot"))
	declines := func(why string) {
		t.Helper()
		u.Intentd("suspend", "job").Expect(1, "could not be suspended, and goes on: .*"+why)
		want(t, sh.Shell("echo "+why+" >&3; tail -n 1 log"), why+"\n")
	}
	limitFiles := func(size uint64) {
		if err := unix.Prlimit(sh.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}

	// Before the guest gives up its vsock device, and then halfway through the snapshot, as on a full disk.
	if err := os.Mkdir(filepath.Join(folders[0], "shares"), 0o755); err != nil {
		t.Fatal(err)
	}
	declines("is a directory")
	limitFiles(8 << 20)
	declines("file too large")
	if left, _ := filepath.Glob(filepath.Join(folders[0], "*snapshot*")); len(left) > 0 {
		t.Errorf("half a snapshot stays in %q", left)
	}
	limitFiles(unix.RLIM_INFINITY)
	u.Must("suspend", "job")
	sh.Wait().Expect(75)
}
