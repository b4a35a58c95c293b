package container

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
)

// BenchmarkNarrow is the host's share of a narrowing: from the call until a prompt actor's acknowledgement is seen.
func BenchmarkNarrow(b *testing.B) {
	for _, delegates := range []int{0, 100, 1000} {
		b.Run(fmt.Sprint("delegates=", delegates), func(b *testing.B) {
			w := newWorld(b)
			must.Get(w.Create(w.ctx, "top", reading("a")))
			for i := range delegates {
				must.Get(w.Delegate(w.ctx, "top", fmt.Sprint("child", i), reading("a")))
			}
			holder := w.join("top")
			go func() {
				for update, err := holder.Next(w.ctx); err == nil; update, err = holder.Next(w.ctx) {
					_ = holder.Acknowledge(w.ctx, update.Grant.Epoch)
				}
			}()
			for b.Loop() {
				must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
			}
		})
	}
}

// BenchmarkIdleHolder reports the share of a core that following the store takes.
func BenchmarkIdleHolder(b *testing.B) {
	w := newWorld(b)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	w.join("top")
	used := func() time.Duration {
		var usage syscall.Rusage
		must.Do(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	for b.Loop() {
		time.Sleep(5 * recheckEvery)
	}
	b.ReportMetric(100*float64(used()-before)/float64(b.Elapsed()), "%core")
}
