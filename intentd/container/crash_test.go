package container

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
)

var kills = flag.Int("kills", 24, "at how many random points to kill a process that is using the store")

func init() {
	// It prints each container and epoch that a command has returned.
	roles["busy"] = func(ctx context.Context, s *Service, _ []string) {
		say := func(report Report) { fmt.Println(report.Container.ID, report.Container.Epoch) }
		for {
			top := must.Get(s.Create(ctx, "top-"+newID(), reading("a", "b")))
			say(Report{Container: top})
			child := must.Get(s.Delegate(ctx, top.ID, "child-"+newID(), reading("a", "b")))
			say(Report{Container: child})
			must.Do(must.Get(s.Join(ctx, child.ID, Enrolment{})).Suspended(ctx, []byte("files")))
			say(must.Get(s.Narrow(ctx, top.ID, reading("a"), 0)))
			holder, _, err := s.Resume(ctx, child.ID, "")
			must.Do(err)
			must.Do(holder.Running(ctx))
			must.Do(holder.Close(0, ""))
			say(must.Get(s.Reanchor(ctx, top.ID, reading("b"), 0)))
			say(must.Get(s.Revoke(ctx, top.ID, "", 0)))
		}
	}
	roles["full disk"] = fillDisk
}

func TestKillingACommandLosesNothingItAcknowledged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var dir string
	for round := range *kills {
		cmdLines := random.IntN(8)
		if round%4 == 0 {
			dir, cmdLines = t.TempDir(), 0 // Some kills land in the first use.
		}
		cmd, output := spawn(t, "busy", dir)
		acknowledged := map[string]uint64{}
		for lines := 0; ; lines++ {
			if lines == cmdLines {
				time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
				must.Do(cmd.Process.Kill())
			}
			var id string
			var epoch uint64
			if !output.Scan() {
				break
			}
			must.Get(fmt.Sscan(output.Text(), &id, &epoch))
			acknowledged[id] = epoch
		}
		if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
			t.Fatalf("round %d: the process ended by itself: %v", round, err)
		}
		checkRecovered(t, dir, acknowledged)
	}
}

func checkRecovered(t *testing.T, dir string, acknowledged map[string]uint64) {
	s := must.Get(Open(t.Context(), dir))
	defer s.Close()
	for id, epoch := range acknowledged {
		if c := must.Get(s.Get(t.Context(), id)); c.Epoch < epoch {
			t.Errorf("epoch %d was acknowledged, and the store has %d", epoch, c.Epoch)
		}
	}
	for _, c := range must.Get(s.List(t.Context())) {
		must.Get(s.Verify(t.Context(), c.ID))
		if c.Running > 0 {
			t.Errorf("a dead actor counts as running: %+v", c)
		}
		if c.Parent != "" && must.Get(s.Get(t.Context(), c.Parent)).Epoch != c.Epoch {
			t.Errorf("half a cascade was kept: %+v", c)
		}
	}
	must.Get(s.Create(t.Context(), "after-"+newID(), reading("a")))
}

// The disk is a small tmpfs, in namespaces of the test's own.
func TestFullDisk(t *testing.T) {
	cmd := exec.Command(must.Get(os.Executable()), t.TempDir(), t.TempDir())
	cmd.Env = append(os.Environ(), roleVariable+"=full disk")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	const want = `create: true
revoke: <nil>
revoke with no reserve: true, killed 1
acknowledged: revoked 2
failed: active 1
prune on opening a full disk: <nil> 1
`
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
	}
}

func fillDisk(ctx context.Context, _ *Service, args []string) {
	dir := args[0]
	must.Do(syscall.Mount("disk", dir, "tmpfs", 0, "size=4m"))
	fill := func() {
		filler := must.Get(os.OpenFile(filepath.Join(dir, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
		defer filler.Close()
		for failure(filler.Write(make([]byte, 4096))) == nil {
		}
	}
	s := must.Get(Open(ctx, dir))
	must.Get(s.Create(ctx, "acknowledged", reading("a")))
	must.Get(s.Create(ctx, "failed", reading("a")))
	actor := exec.Command(must.Get(os.Executable()), dir, "join", "failed")
	actor.Env = append(os.Environ(), roleVariable+"=deaf")
	must.Get(actor.StdinPipe())
	output := must.Get(actor.StdoutPipe())
	must.Do(actor.Start())
	must.Get(output.Read(make([]byte, 1)))

	fill()
	fmt.Println("create:", strings.Contains(fmt.Sprint(failure(s.Create(ctx, "late", reading("a")))), "disk is full"))
	fmt.Println("revoke:", failure(s.Revoke(ctx, "acknowledged", "", 0)))
	fill()
	report, err := s.Revoke(ctx, "failed", "", 0)
	fmt.Printf("revoke with no reserve: %t, killed %d\n", strings.Contains(fmt.Sprint(err), "NOT revoked"), len(report.Answers))
	_, _ = actor.Wait(), s.Close()

	must.Do(os.Remove(filepath.Join(dir, "filler")))
	s = must.Get(Open(ctx, dir))
	for _, c := range must.Get(view(ctx, s, (*store.Tx).Containers)) {
		must.Get(s.Verify(ctx, c.ID))
		fmt.Printf("%s: %s %d\n", c.Name, c.State, c.Epoch)
	}
	must.Do(s.Close())
	fill()
	removed, err := must.Get(Open(ctx, dir)).Prune(ctx)
	fmt.Println("prune on opening a full disk:", err, len(removed))
}
