package container

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/intentd/intentd/internal/must"
)

var histories = flag.Int("histories", 8, "how many random concurrent histories to check")

// The model is one actor's view of its container: a register of the epoch, which is 0 once revoked. An operation's
// output is the epoch that it made or was allowed under. A refusal is always legal, so none is recorded.
var epochModel = porcupine.Model{
	Init: func() any { return uint64(1) },
	Step: func(state, input, output any) (bool, any) {
		epoch := state.(uint64)
		switch input {
		case "revoke":
			return true, uint64(0)
		case "amend":
			return epoch != 0 && output == epoch+1, output
		default:
			return epoch != 0 && output == epoch, epoch
		}
	},
}

// recorder orders calls and returns by a counter that all its users share.
type recorder struct {
	clock *atomic.Int64
	mu    sync.Mutex
	ops   []porcupine.Operation
}

func (r *recorder) record(name string, operation func() (epoch uint64, err error)) error {
	call := r.clock.Add(1)
	epoch, err := operation()
	returned := r.clock.Add(1)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ops = append(r.ops, porcupine.Operation{Input: name, Call: call, Output: epoch, Return: returned})
	}
	return err
}

// simulatedActor does with a Holder what a real one does. Its guest is one number, which sleeps with it.
type simulatedActor struct {
	recorder
	installed atomic.Uint64
}

func dawdle(random *rand.Rand) { time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond) }

// live runs, sleeps and resumes until the container is revoked.
func (a *simulatedActor) live(w *world, holder *Holder, random *rand.Rand) {
	for {
		a.installed.Store(holder.Grant().Epoch)
		err := holder.Running(w.ctx)
		if err == nil {
			err = a.work(w.ctx, holder, random)
		}
		if errors.Is(err, ErrRevoked) {
			must.Do(holder.Close(statusKilled, ""))
			return
		}
		must.Do(holder.Suspended(w.ctx, nil))
		dawdle(random)
		err = a.record("resume", func() (epoch uint64, err error) {
			if holder, _, err = w.Resume(w.ctx, holder.Container().ID, holder.ID()); err != nil {
				return 0, err
			}
			return holder.Grant().Epoch, nil
		})
		if errors.Is(err, ErrRevoked) {
			return
		}
		must.Do(err)
	}
}

// work obeys updates for a while, as a workload runs beside it. The workload doesn't ask the holder: it trusts the guest.
func (a *simulatedActor) work(ctx context.Context, holder *Holder, random *rand.Rand) error {
	awake, sleep := context.WithTimeout(ctx, time.Duration(random.IntN(20))*time.Millisecond)
	var workload sync.WaitGroup
	defer workload.Wait()
	defer sleep()
	workload.Go(func() {
		for ; awake.Err() == nil; time.Sleep(200 * time.Microsecond) {
			must.Do(a.record("use", func() (uint64, error) { return a.installed.Load(), nil }))
		}
	})
	for {
		update, err := holder.Next(awake)
		if err != nil {
			return err
		}
		dawdle(random)
		a.installed.Store(update.Grant.Epoch)
		must.Do(holder.Acknowledge(ctx, update.Grant.Epoch))
	}
}

func TestNothingIsAllowedUnderAnEpochAfterItsReplacementReturns(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		var uses, resumes int
		for seed := range uint64(*histories) {
			commands, actors := playHistory(w, seed)
			for _, actor := range actors {
				if !porcupine.CheckOperations(epochModel, slices.Concat(commands.ops, actor.ops)) {
					t.Fatalf("seed %d: the history is illegal:\n%+v\n%+v", seed, commands.ops, actor.ops)
				}
				for _, op := range actor.ops {
					if op.Input == "use" {
						uses++
					} else {
						resumes++
					}
				}
			}
		}
		if t.Logf("%d uses and %d resumes", uses, resumes); uses == 0 || resumes == 0 {
			t.Error("the histories show too little")
		}
	})
}

// playHistory has two operators amend a container and then revoke it, while actors in it and in a delegate come and go.
func playHistory(w *world, seed uint64) (*recorder, []*simulatedActor) {
	top := must.Get(w.Create(w.ctx, fmt.Sprint("top", seed), reading("a"))).ID
	child := must.Get(w.Delegate(w.ctx, top, fmt.Sprint("child", seed), reading("a"))).ID
	commands := &recorder{clock: new(atomic.Int64)}
	var actors []*simulatedActor
	var all sync.WaitGroup
	for i, ref := range []string{top, top, child} {
		actor, holder := &simulatedActor{recorder: recorder{clock: commands.clock}}, w.join(ref)
		actors = append(actors, actor)
		all.Go(func() { actor.live(w, holder, rand.New(rand.NewPCG(seed, uint64(i)))) })
	}
	for i := range uint64(2) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, 100+i))
			for range 3 + random.IntN(4) {
				dawdle(random)
				amend := []func(context.Context, string, Proposal, time.Duration) (Report, error){w.Narrow, w.Reanchor}[random.IntN(2)]
				err := commands.record("amend", func() (uint64, error) {
					report, err := amend(w.ctx, top, reading("a"), patient)
					return report.Container.Epoch, err
				})
				if err != nil {
					w.fails(err, ErrRevoked)
				}
			}
			must.Do(commands.record("revoke", func() (uint64, error) { return 0, failure(w.Revoke(w.ctx, top, "", patient)) }))
		})
	}
	all.Wait()
	return commands, actors
}

func TestTheModelCatchesALateUse(t *testing.T) {
	for _, command := range []string{"amend", "revoke"} {
		for useAt, legal := range map[int64]bool{2: true, 5: false} {
			history := []porcupine.Operation{
				{Input: command, Output: uint64(2), Call: 1, Return: 4},
				{Input: "use", Output: uint64(1), Call: useAt, Return: useAt + 1},
			}
			if porcupine.CheckOperations(epochModel, history) != legal {
				t.Errorf("%s, with a use at %d: want legal %t", command, useAt, legal)
			}
		}
	}
}
