package server

import (
	"slices"
	"sync"
	"testing"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

func TestASlowActorDoesNotPutOffAnotherContainersRevocation(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	r := f.start()
	operator := r.client(token.Operator)
	must.Get(operator.Create(f.ctx, "slow", f.propose(wide)))
	must.Get(operator.Create(f.ctx, "quick", f.propose(wide)))
	slow, _ := r.run("slow")
	quick, _ := r.run("quick")
	var actors sync.WaitGroup
	actors.Go(func() { // The slow one answers only once the other has been revoked.
		fails(t, f.obey(quick, never), container.ErrRevoked)
		must.Do(quick.Close(137, "revoked"))
		_ = slow.Close(137, "revoked") // Its report says if that was too late.
	})
	var names []string
	fails(t, container.RevokeEach(f.ctx, operator, []string{"slow", "nobody", "quick"}, "", 0, func(report container.Report, err error) error {
		if names = append(names, report.Container.Name); err == nil && report.Answers[0].Lapsed {
			t.Errorf("got %+v", report)
		}
		return err
	}), store.ErrNotFound)
	if actors.Wait(); !slices.Equal(names, []string{"slow", "", "quick"}) {
		t.Errorf("reported on %q", names)
	}
}
