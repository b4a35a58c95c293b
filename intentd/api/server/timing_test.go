package server

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

func TestALeaseCountsFromItsRequest(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	f.lease = container.MinLease
	r := f.start()
	must.Get(r.containers.Create(f.ctx, "top", f.propose(wide)))
	var prompt atomic.Bool
	var requests atomic.Int32
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if requests.Add(1); !prompt.Load() {
			time.Sleep(f.lease)
		}
		r.handler.ServeHTTP(w, request)
	}))
	defer slow.Close()
	holder := must.Get(r.clientAt(slow.URL, token.Node).Start(f.ctx, t.TempDir(), must.Get(r.containers.ExportGrant(f.ctx, "top", "")), nil))
	defer holder.Close(0, "")

	// The third request follows the answers to the registration and to one renewal.
	for last := false; !last && !t.Failed(); time.Sleep(10 * time.Millisecond) {
		last = requests.Load() >= 3
		fails(t, holder.Valid(), container.ErrLapsed)
	}
	prompt.Store(true)
	f.awaitLease(holder)
}

func TestAShutdownEndsStreamsAndLetsARevocationFinish(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	leaving, staying := f.start(), f.start()
	operator := leaving.client(token.Operator)
	must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
	holder, _ := staying.run("top")

	var calls sync.WaitGroup
	calls.Go(func() {
		if report, err := operator.Revoke(f.ctx, "top", "", 0); err != nil || report.Answers[0].Actor.State != store.Exited {
			t.Errorf("got %+v, %v", report, err)
		}
	})
	fails(t, f.obey(holder, never), container.ErrRevoked)
	fails(t, operator.Watch(f.ctx, func(container.Change) error {
		calls.Go(leaving.stop)
		return nil
	}), container.ErrUnreachable)
	must.Do(holder.Close(137, "revoked"))
	calls.Wait()
}
