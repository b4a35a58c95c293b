package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/vmtest/harness"
)

func TestFirstRunsShareOneWarmSnapshotAndNothingElse(t *testing.T) {
	u := newUser(t, anything)
	cache := t.TempDir()
	u.Env = append(u.Env, "XDG_CACHE_HOME="+cache)
	const script = `cat /proc/sys/kernel/random/boot_id; od -An -N16 -tx1 /dev/urandom; grep -F '[stack]' /proc/self/maps; mkdir /tmp/own ~/own`
	var runs []*harness.Process
	for range 3 {
		runs = append(runs, u.Start("run", "--", "sh", "-ec", script))
	}
	seen := map[string]bool{}
	for _, run := range runs {
		for line := range strings.Lines(run.Wait().Expect(0).Quiet().Stdout) {
			seen[line] = true
		}
	}
	if len(seen) != 3*len(runs) {
		t.Errorf("the actors have something in common: %v", seen)
	}

	snapshots, _ := filepath.Glob(filepath.Join(cache, "intentd/warm/*"))
	if len(snapshots) != 1 {
		t.Fatalf("the cache holds %q", snapshots)
	}
	if err := os.Truncate(snapshots[0], 1<<20); err != nil {
		t.Fatal(err)
	}
	want(t, u.Must("run", "--", "echo", "made again"), "made again\n")
}

func TestAnEmulatedKernelAvoidsTheInstructionThatQEMUGetsWrong(t *testing.T) {
	u := newUser(t, "objective: Look at the processor\nallow:\n  read: [.]\n  exec: [grep, /usr/bin/ld.so]\n")
	u.Env = append(u.Env, "INTENTD_ACCEL=tcg")
	want(t, u.Must("run", "--", "grep", "-owE", "cx16|popcnt", "/proc/cpuinfo"), "popcnt\n")
	if levels := u.Must("run", "--", "/usr/bin/ld.so", "--help"); !strings.Contains(levels, "x86-64-v2 (supported") {
		t.Errorf("programs no longer find x86-64-v2:\n%s", levels)
	}
}
