package width

import (
	"sync"
	"testing"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/internal/must"
)

// BenchmarkRegisteredActors has actors with no guest, which obey at once. Their work counts too.
func BenchmarkRegisteredActors(b *testing.B) {
	grow(b, 3, func(b *testing.B, actors int) []job {
		s, ctx := stock(b, wideIntent), b.Context()
		var following sync.WaitGroup
		for range actors {
			holder := must.Get(s.Join(ctx, "top", container.Enrolment{}))
			following.Go(func() {
				for update, err := holder.Next(ctx); err == nil; update, err = holder.Next(ctx) {
					must.Do(holder.Acknowledge(ctx, update.Grant.Epoch))
				}
				must.Do(holder.Close(0, ""))
			})
		}
		b.Cleanup(func() { following.Wait(); must.Do(s.Close()) })
		return []job{s.command("narrow"), s.command("ps"), s.command("ps-one")}
	})
}
