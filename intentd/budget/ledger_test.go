package budget

import (
	"errors"
	"fmt"
	"math/rand"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

var postgres postgrestest.Server

func TestMain(m *testing.M) {
	config := must.Get(os.MkdirTemp("", "config"))
	defer os.RemoveAll(config)
	must.Get(0, os.Setenv("XDG_CONFIG_HOME", config))
	defer postgres.Close()
	m.Run()
}

func onEachStore(t *testing.T, test func(*testing.T, *container.Service)) {
	for name, open := range map[string]func(*testing.T) *container.Service{
		"sqlite": func(t *testing.T) *container.Service { return must.Get(container.Open(t.Context(), t.TempDir())) },
		"postgres": func(t *testing.T) *container.Service {
			return container.New(must.Get(store.OpenPostgres(t.Context(), postgres.URL(t))), t.TempDir())
		},
	} {
		t.Run(name, func(t *testing.T) {
			containers := open(t)
			defer containers.Close()
			test(t, containers)
		})
	}
}

// writing proposes one operation for each folder, with a ceiling on size.
func writing(sizes map[string]int64) container.Proposal {
	layer := refine.Layer{Kind: refine.KindIntent, File: "intent.yaml", Objective: "Write"}
	for folder, size := range sizes {
		action := write(folder, size)
		layer.Operations = append(layer.Operations, action.Declaration(folder))
	}
	return container.Proposal{Objective: layer.Objective, Authority: refine.Authority{Workspace: "/w", Layers: []refine.Layer{layer}}}
}

func write(name string, size int64) refine.Action {
	return refine.Action{
		Object: refine.Capability{Token: "fs.write"}.With(refine.PathParam, name), Verb: "write", Calls: 1,
		Amounts: []refine.Amount{{Name: refine.Size, Value: size}},
	}
}

var errAbandoned = errors.New("abandoned after the charge")

// spender returns what a gate in the container would charge with.
func spender(t *testing.T, containers *container.Service, name string) func(abandon bool, actions ...refine.Action) (paid bool) {
	ledger := NewLedger(containers, must.Get(containers.Get(t.Context(), name)).ID)
	policy := refine.CompileOperations(must.Get(containers.Terms(t.Context(), name)).Authority)
	return func(abandon bool, actions ...refine.Action) bool {
		err := containers.Store().Update(t.Context(), func(tx *store.Tx) error {
			if _, err := ledger.Charge(tx, policy, actions); err != nil || !abandon {
				return err
			}
			return errAbandoned
		})
		if _, refused := errors.AsType[*refine.Refusal](err); err != nil && !refused && !errors.Is(err, errAbandoned) {
			t.Error(err)
		}
		return err == nil
	}
}

func TestLedgersAgreeWithPlainCounters(t *testing.T) {
	onEachStore(t, func(t *testing.T, containers *container.Service) {
		ceilings := map[string]map[string]int64{"parent": {"/a": 300, "/b": 120}, "left": {"/a": 90, "/b": 120}, "right": {"/a": 250, "/b": 20}}
		must.Get(containers.Create(t.Context(), "parent", writing(ceilings["parent"])))
		must.Get(containers.Delegate(t.Context(), "parent", "left", writing(ceilings["left"])))
		must.Get(containers.Delegate(t.Context(), "parent", "right", writing(ceilings["right"])))

		random, names := rand.New(rand.NewSource(1)), []string{"parent", "left", "right"}
		gates, spent, outcomes := map[string]func(bool, ...refine.Action) bool{}, map[[2]string]int64{}, map[bool]int{}
		for step := range 200 {
			name := names[random.Intn(len(names))]
			if gates[name] == nil || random.Intn(20) == 0 { // A restart.
				gates[name] = spender(t, containers, name)
			}
			var actions []refine.Action
			cost := map[[2]string]int64{}
			for range 1 + random.Intn(3) {
				folder, size := []string{"/a", "/b"}[random.Intn(2)], random.Int63n(5)
				actions = append(actions, write(fmt.Sprint(folder, "/", random.Intn(4)), size))
				if cost[[2]string{name, folder}] += size; name != "parent" {
					cost[[2]string{"parent", folder}] += size
				}
			}
			abandon := random.Intn(5) == 0
			want := !abandon
			for of, size := range cost {
				want = want && spent[of]+size <= ceilings[of[0]][of[1]]
			}
			if got := gates[name](abandon, actions...); got != want {
				t.Fatalf("step %d: %s charged %v: got %t with %v spent", step, name, actions, got, spent)
			}
			for of, size := range cost {
				if want {
					spent[of] += size
				}
			}
			if !abandon {
				outcomes[want]++
			}
		}
		if outcomes[true] < 20 || outcomes[false] < 20 {
			t.Errorf("the history is one-sided: %v", outcomes)
		}
	})
}

func TestConcurrentChargesNeverOverspend(t *testing.T) {
	onEachStore(t, func(t *testing.T, containers *container.Service) {
		proposal := writing(map[string]int64{"/a": 7})
		must.Get(containers.Create(t.Context(), "parent", proposal))
		var paid atomic.Int32
		var calls sync.WaitGroup
		for _, name := range []string{"left", "right"} {
			must.Get(containers.Delegate(t.Context(), "parent", name, proposal))
		}
		for _, name := range []string{"left", "right", "left", "parent"} {
			charge := spender(t, containers, name)
			for call := range 10 {
				calls.Go(func() {
					if charge(false, write(fmt.Sprint("/a/", call), 1)) {
						paid.Add(1)
					}
				})
			}
		}
		if calls.Wait(); paid.Load() != 7 {
			t.Errorf("%d charges of 1 went through a ceiling of 7", paid.Load())
		}
	})
}
