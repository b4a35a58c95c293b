package server

import (
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

func TestRunningReplicasTakeUpARotatedKeyAndKeepTheOld(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		first, second := f.start().client(token.Operator), f.start()
		other := second.client(token.Operator)
		must.Get(first.Create(f.ctx, "old", f.propose(wide)))
		rotated := must.Get(f.open().RotateKey())
		must.Get(first.Create(f.ctx, "new", f.propose(wide)))
		for name, wantRotated := range map[string]bool{"old": false, "new": true} {
			must.Get(other.Narrow(f.ctx, name, f.propose(narrow), 0))
			holder, _ := second.run(name)
			must.Do(holder.Close(0, ""))
			if audit := must.Get(first.Verify(f.ctx, name)); len(audit.Transitions) != 2 || rotated.Equal(holder.Pin().Key) != wantRotated {
				t.Errorf("%s is signed by %x: %+v", name, holder.Pin().Key, audit)
			}
		}
	})
}

func TestATokenEndsWithItsLifetime(t *testing.T) {
	r := newFleet(t, "").start()
	create := func(lifetime time.Duration) (string, error) {
		return r.tokens.Create(t.Context(), "", token.Viewer, lifetime)
	}
	must.Get(r.tokens.Check(t.Context(), must.Get(create(time.Hour))))
	fails(t, failure(r.tokens.Check(t.Context(), must.Get(create(time.Nanosecond)))), token.ErrUnknown)
	fails(t, failure(create(-time.Hour)), "can't last")
}
