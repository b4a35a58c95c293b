package differential

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vmtest/differential/script"
)

var (
	decisions = flag.Int("decisions", 12_000, "how many generated steps the kernel decides: a quarter of them on a share")
	seed      = flag.Int64("seed", 1, "the seed of the generated steps")
)

func agrees(t *testing.T, s *sequence, decisions int) {
	must.Pass(t, s.run(decisions))
	t.Logf("%d decisions\nallowed: %v\nrefused: %v", s.decided, s.allowed, s.refused)
	for op := range s.allowed {
		if s.refused[op] == 0 && op != script.Nameless {
			t.Errorf("%s was never refused", op)
		}
	}
	for op := range s.refused {
		if s.allowed[op] == 0 {
			t.Errorf("%s was never allowed", op)
		}
	}
}

func TestKernelOnTmpfs(t *testing.T) {
	v := boot(t, 1, "")
	t.Run("agrees with the model", func(t *testing.T) { agrees(t, newSequence(t, v, *seed, "/generated"), *decisions*3/4) })
	t.Run("forgets a verdict before its generation comes round", func(t *testing.T) { outlastGenerations(t, v) })

	for _, hook := range []string{"forget_reused", "forget_moved"} {
		t.Run("is caught without "+hook, func(t *testing.T) {
			v.send(t, script.Batch{Rehook: true, Detached: hook})
			s := newSequence(t, v, *seed, "/"+hook)
			found, caught := errors.AsType[*disagreement](s.run(100_000))
			if !caught || found.got != unix.EACCES && found.wanted != unix.EACCES {
				t.Fatalf("no stale verdict in %d decisions: %v", s.decided, found)
			}
			t.Logf("caught at decision %d", s.decided)
		})
	}
}

func TestKernelOnAShareAgreesWithTheModel(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	must.Pass(t, err)
	agrees(t, newSequence(t, boot(t, 1, folder), *seed, folder+"/generated"), *decisions/4)
}

// only starts an epoch in which just these paths can be read.
func only(t *testing.T, v *vm, readable ...string) {
	var layer refine.Layer
	for _, name := range readable {
		layer.Allow = append(layer.Allow, rule(refine.Read, name))
	}
	v.install(t, refine.Authority{Layers: []refine.Layer{layer}})
}

func each(op script.Op, paths ...string) (steps []script.Step) {
	for _, path := range paths {
		steps = append(steps, script.Step{Op: op, Path: path})
	}
	return steps
}

// expect sends a batch, in which each of the member's steps must return the same.
func expect(t *testing.T, v *vm, wanted unix.Errno, batch script.Batch) {
	t.Helper()
	results := v.send(t, batch)
	succeeded(t, batch.Outsider, results.Outsider)
	for index, got := range results.Member {
		if got != wanted {
			t.Fatalf("%+v returned %d (%[2]v), want %d (%[3]v)", batch.Member[index], got, wanted)
		}
	}
}

// outlastGenerations caches verdicts, makes them stale, and asks for some after each power of two of folder moves.
func outlastGenerations(t *testing.T, v *vm) {
	const powers, filesEach = 16, 8
	files := func(folder string, power int) (paths []string) {
		for index := range filesEach {
			paths = append(paths, fmt.Sprintf("%s/%d.%d", folder, power, index))
		}
		return paths
	}
	only(t, v, "/open")
	v.outside(t, each(script.Mkdir, "/open", "/one", "/other")...)
	for power := range powers {
		v.outside(t, each(script.Create, files("/open", power)...)...)
		expect(t, v, 0, script.Batch{Member: each(script.OpenRead, files("/open", power)...)})
	}
	v.outside(t, script.Step{Op: script.Rename, Path: "/open", To: "/shut"})
	for power := range powers {
		expect(t, v, unix.EACCES, script.Batch{Member: each(script.OpenRead, files("/shut", power)...)})
		if power < powers-1 {
			v.outside(t, script.Step{Op: script.Exchange, Path: "/one", To: "/other", Again: 1<<power - 1})
		}
	}
}

// A file is read while another CPU swaps it, or a folder above it, between two places.
func TestConcurrentRenamesLeaveNoWrongVerdict(t *testing.T) {
	v := boot(t, 2, "")
	const rounds, swaps = 10, 200
	v.outside(t, each(script.Mkdir, "/a", "/b", "/a/x", "/b/y", "/a/x/in", "/b/y/in")...)
	v.outside(t, each(script.Create, "/a/x/in/f", "/b/y/in/g")...)
	only(t, v, "/a")
	expect(t, v, 0, script.Batch{Member: each(script.Hold, "/a/x/in/f")})
	read := []script.Step{{Op: script.ReadHeld, Again: 2 * swaps}}

	for _, swap := range []script.Step{{Path: "/a/x", To: "/b/y"}, {Path: "/a/x/in/f", To: "/b/y/in/g"}} {
		swap.Op, swap.Again = script.Exchange, swaps-1
		// A walk that took the name from before a swap, and the folder from after, would end at one of these.
		only(t, v, "/a/y", "/b/x", "/a/x/in/g")
		for range rounds {
			expect(t, v, unix.EACCES, script.Batch{Member: read, Outsider: []script.Step{swap}})
		}
		only(t, v, "/a/x/in/f", "/b/y/in")
		for range rounds {
			expect(t, v, 0, script.Batch{Member: read, Outsider: []script.Step{swap}})
		}
		// Now the verdict changes with each swap, and none from before the last may be left in the cache.
		only(t, v, "/a")
		for round := range 2 * rounds {
			swap.Again = 10 * round
			v.send(t, script.Batch{Member: read, Outsider: []script.Step{swap}})
			expect(t, v, [...]unix.Errno{unix.EACCES, 0}[round%2], script.Batch{Member: each(script.ReadHeld, "")})
		}
	}
}
