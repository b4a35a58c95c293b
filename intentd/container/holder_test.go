package container

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

func bind(ctx context.Context, guest *grant.Verifier, holder *Holder, of *Grant) error {
	ticket, err := holder.Ticket(ctx, of, guest.Challenge(), grant.Digest{})
	if err != nil {
		return err
	}
	return failure(guest.Accept(of.Signed, ticket, grant.Digest{}))
}

func TestTransitionWaitsForEveryActorBeneathIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a", "b")))
		must.Get(w.Delegate(w.ctx, "top", "child", reading("a", "b")))
		holders := []*Holder{w.join("top"), w.join("child")}
		done := meanwhile(func() (Report, error) { return w.Narrow(w.ctx, "top", reading("a"), patient) })
		for _, holder := range holders {
			guest, first := grant.NewVerifier(must.Get(grant.ParsePin(holder.Pin().Bytes()))), holder.Grant()
			must.Do(bind(w.ctx, guest, holder, first))
			second := must.Get(holder.Next(w.ctx)).Grant
			if second.Epoch != 2 || readable(second.Authority) != "a" {
				t.Fatalf("got %+v", second.Grant)
			}
			must.Do(bind(w.ctx, guest, holder, second))
			w.stillWaiting(done)
			w.fails(holder.Acknowledge(w.ctx, 3), "can't be acknowledged")
			must.Do(holder.Acknowledge(w.ctx, 2, "killed python3"))
			w.fails(bind(w.ctx, grant.NewVerifier(holder.Pin()), holder, first), grant.ErrStale)
		}
		w.fails(failure(holders[0].Ticket(w.ctx, holders[1].Grant(), grant.Nonce{}, grant.Digest{})), grant.ErrContainer)
		if got := <-done; got.err != nil || len(got.Answers) != 2 || !slices.Equal(got.Answers[1].Actor.Notes, []string{"killed python3"}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestRepeatingARevocationWaitsAgain(t *testing.T) {
	onEachStore(t, func(_ *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		holder := w.join("top")
		must.Do(holder.Valid())
		ctx, interrupt := context.WithCancel(w.ctx)
		first := meanwhile(func() (Report, error) { return w.Revoke(ctx, "top", "enough", patient) })
		w.fails(failure(holder.Next(w.ctx)), "enough")
		w.fails(holder.Valid(), ErrRevoked)
		w.fails(bind(w.ctx, grant.NewVerifier(holder.Pin()), holder, holder.Grant()), ErrRevoked)
		interrupt()
		w.fails((<-first).err, context.Canceled)

		second := meanwhile(func() (Report, error) { return w.Revoke(w.ctx, "top", "", patient) })
		w.stillWaiting(second)
		must.Do(holder.Close(statusKilled, "revoked"))
		must.Do((<-second).err)
	})
}

func TestRunningActorExpires(t *testing.T) {
	w := newWorld(t)
	w.ahead.Store(int64(-time.Hour)) // However slow the start is, the service sees it in time.
	holder := must.Get(w.Start(w.ctx, "top", lasting(100*time.Millisecond, reading("a")), Enrolment{}))
	w.ahead.Store(0)
	w.fails(failure(holder.Next(w.ctx)), ErrExpired)
	w.fails(holder.Valid(), ErrExpired)
	must.Do(holder.Close(statusKilled, "expired"))
	w.grantsNothing("top", ErrExpired)
}

func TestActorThatMissesTheDeadlineIsKilled(t *testing.T) {
	for name, command := range map[string]func(*world) (Report, error){
		"narrow": func(w *world) (Report, error) { return w.Narrow(w.ctx, "top", reading("a"), time.Millisecond) },
		"revoke": func(w *world) (Report, error) { return w.Revoke(w.ctx, "top", "", time.Millisecond) },
		"stop":   func(w *world) (Report, error) { return w.Ask(w.ctx, "top", "", Stop, time.Millisecond) },
	} {
		w := newWorld(t)
		must.Get(w.Create(w.ctx, "top", reading("a", "b")))
		deaf := w.deafActor("join", "top")
		must.Do(deaf.Process.Signal(syscall.SIGSTOP))
		answer := must.Get(command(w)).Answers[0]
		if !answer.Killed || !strings.Contains(answer.Actor.Reason, "within 1ms") || must.Get(w.Actors(w.ctx, "top"))[0].State != store.Exited {
			t.Errorf("%s: got %+v", name, answer)
		}
		w.fails(deaf.Wait(), "killed")
	}
}

func TestDeadActorIsNotWaitedForAndItsPidsHeirIsNotKilled(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	heir := w.deafActor("join", "top")
	actor := must.Get(w.Actors(w.ctx, "top"))[0]
	actor.Process.Started-- // The actor was an earlier process with the same pid.
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) error { return tx.SaveActor(actor) }))
	must.Do(killProcess(actor.Process))

	if answer := must.Get(w.Revoke(w.ctx, "top", "", patient)).Answers[0]; answer.Killed || answer.Actor.State != store.Lost {
		t.Errorf("got %+v", answer)
	}
	must.Do(heir.Process.Signal(syscall.SIGTERM))
	w.fails(heir.Wait(), "terminated")
}

func TestActorInAnotherPidNamespaceIsJudgedByItsBell(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	deaf := w.deafActor("join", "top")
	actor := must.Get(w.Actors(w.ctx, "top"))[0]
	actor.Process.Namespaces = "elsewhere"
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) error { return tx.SaveActor(actor) }))
	w.fails(failure(w.Revoke(w.ctx, "top", "", time.Millisecond)), "can't be killed")
	must.Do(deaf.Process.Kill())
	w.fails(deaf.Wait(), "killed")
	must.Get(w.Revoke(w.ctx, "top", "", patient))
}

func TestHolderStopsWhenTheStoreCantBeTrusted(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		"gone back":           func(w *world) { w.exec("DELETE FROM transitions WHERE epoch = 2") },
		"forked":              func(w *world) { w.exec("UPDATE transitions SET sealed = terms WHERE epoch = 2") },
		"no record":           func(w *world) { w.exec("DELETE FROM actors") },
		"no such table":       func(w *world) { w.exec("DROP TABLE transitions") },
		"removed or replaced": func(w *world) { must.Do(os.Remove(filepath.Join(w.dir, "store.db"))) },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel() // No bell rings, so each waits for the holder to look by itself.
			w := newWorld(t)
			must.Get(w.Create(w.ctx, "top", reading("a", "b")))
			must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
			holder := w.join("top")
			spoil(w)
			w.fails(failure(holder.Next(w.ctx)), want)
			w.fails(holder.Valid(), want)
		})
	}
}

func TestResumedActorGetsTheCurrentEpochOnce(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a", "b")))
		sleeper := w.join("top")
		done := meanwhile(func() (Report, error) { return w.Ask(w.ctx, "top", "", Suspend, patient) })
		if update := must.Get(sleeper.Next(w.ctx)); update.Request != Suspend {
			t.Fatalf("got %+v", update)
		}
		w.stillWaiting(done)
		must.Do(sleeper.Suspended(w.ctx, []byte("files")))
		must.Do((<-done).err)
		must.Get(w.Narrow(w.ctx, "top", reading("a"), patient))

		woken := make(chan *Holder, 4)
		var all sync.WaitGroup
		for range cap(woken) {
			all.Go(func() {
				if holder, manifest, err := w.Resume(w.ctx, "top", ""); err != nil {
					w.fails(err, "no suspended actor")
				} else if woken <- holder; string(manifest) != "files" {
					t.Errorf("the manifest is %q", manifest)
				}
			})
		}
		all.Wait()
		holder := <-woken
		if len(woken) != 0 || holder.Dir() != sleeper.Dir() || readable(holder.Grant().Authority) != "a" {
			t.Errorf("%d more resumes won, and the first reads %q", len(woken), readable(holder.Grant().Authority))
		}
		w.fails(sleeper.Acknowledge(w.ctx, 2), ErrDisowned)
		must.Do(holder.Running(w.ctx))
		must.Do(holder.Close(0, ""))
		w.fails(failure(w.resume("top")), "no suspended actor")
	})
}

func TestSnapshotOutlivesAFailedResumeButNotAChangedByte(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	sleeper := w.join("top")
	snapshot := filepath.Join(sleeper.Dir(), SnapshotFolder)
	must.Do(os.Mkdir(snapshot, 0o700))
	must.Do(sleeper.Suspended(w.ctx, []byte("files")))
	must.Do(must.Get(w.resume("top")).Close(statusFailed, "QEMU is missing"))
	crashed := w.deafActor("resume", "top")
	must.Do(crashed.Process.Kill())
	w.fails(crashed.Wait(), "killed")
	must.Do(must.Get(w.resume("top")).Close(statusFailed, ""))
	must.Get(os.Stat(snapshot))

	actor := must.Get(w.Actors(w.ctx, "top"))[0]
	actor.Snapshot[len(actor.Snapshot)/2] ^= 1
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) error { return tx.SaveActor(actor) }))
	w.fails(failure(w.resume("top")), lineage.ErrBroken)
	w.fails(failure(w.Verify(w.ctx, "top")), lineage.ErrBroken)
}

func TestRequests(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		w.fails(failure(w.Ask(w.ctx, "top", "", Suspend, 0)), "no running actor")
		holder, bystander := w.join("top"), w.join("top")
		for range 2 {
			done := meanwhile(func() (Report, error) { return w.Ask(w.ctx, "top", holder.ID()[:8], Suspend, patient) })
			must.Get(holder.Next(w.ctx))
			must.Do(holder.Decline(w.ctx, "the disk is full"))
			w.fails((<-done).err, "goes on: the disk is full")
		}

		snapshot := filepath.Join(holder.Dir(), SnapshotFolder)
		must.Do(os.Mkdir(snapshot, 0o700))
		must.Do(holder.Suspended(w.ctx, nil))
		done := meanwhile(func() (Report, error) { return w.Ask(w.ctx, "top", "", Stop, patient) })
		if update := must.Get(bystander.Next(w.ctx)); update.Request != Stop {
			t.Errorf("the other actor got %+v", update)
		}
		must.Do(bystander.Close(143, "stopped"))
		must.Do((<-done).err)
		w.fails(failure(os.Stat(snapshot)), os.ErrNotExist)
		w.fails(failure(w.resume("top")), "no suspended actor")
	})
}

func TestLogIsFollowedUntilTheContainerEnds(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		entries := make(chan store.Entry, 16)
		go func() {
			defer close(entries)
			must.Do(w.Log(w.ctx, "top", true, func(page []store.Entry) error {
				for _, entry := range page {
					entries <- entry
				}
				return nil
			}))
		}()
		holder := w.join("top")
		holder.Refused(&refine.Refusal{Target: "/w/\xff\x00"})
		for entry := range entries {
			if entry.Refusal != nil && entry.Refusal.Target == "/w/\xff\x00" {
				break
			}
		}
		must.Do(holder.Close(0, ""))
		must.Get(w.Revoke(w.ctx, "top", "", 0))
		var rest []string
		for entry := range entries {
			rest = append(rest, entry.Kind)
		}
		if !slices.Equal(rest, []string{"exited", "revoke"}) {
			t.Errorf("got %v", rest)
		}
	})
}

func TestLogIsBoundedButKeepsTransitions(t *testing.T) {
	w := newWorld(t)
	c := must.Get(w.Create(w.ctx, "top", reading("a")))
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) error { return tx.Append(c.ID, make([]store.Entry, store.MaxLogEntries)...) }))
	holder := w.join("top")
	holder.journal.writing.Lock()
	for range maxJournal + 7 {
		holder.Refused(&refine.Refusal{Target: strings.Repeat("x", maxText+1)})
	}
	holder.journal.writing.Unlock()
	must.Do(holder.Close(0, ""))
	log := w.log("top")
	if len(log) != 1+store.MaxLogEntries || log[0].Kind != "create" || log[len(log)-2].Text != "7 more entries came too fast to log" {
		t.Errorf("%d entries, from %+v to %.80v", len(log), log[0], log[len(log)-2])
	}
	if target := log[len(log)-3].Refusal.Target; len(target) != maxText {
		t.Errorf("%d bytes of a target were logged", len(target))
	}
}

func TestRemoteActorIsLostOnlyAfterALongSilence(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		admission := must.Get(w.Carry(w.ctx, Carriage{Grant: must.Get(w.ExportGrant(w.ctx, "top", ""))}, MinLease))
		claims := must.Get(grant.OpenClaims(admission.Key, admission.News.Grant))
		renewAfter := func(silence time.Duration) error {
			w.ahead.Add(int64(silence))
			must.Get(w.List(w.ctx))
			_, _, err := w.Await(w.ctx, admission.Hold, Position{Epoch: 1, Head: claims.Head()}, 0)
			return err
		}
		must.Do(renewAfter(lostAfter - patient))
		must.Do(renewAfter(lostAfter - patient))
		w.fails(renewAfter(lostAfter+time.Second), ErrDisowned)
	})
}

func TestDelegateAtTheLimitOfLayersIsRevokedAndItsParentNarrowed(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a", "b")))
	crowded := reading("a")
	for i := range refine.MaxLayers - 2 {
		crowded.Authority.Layers = append(crowded.Authority.Layers, intentOf(reading(fmt.Sprint("a/", i))))
	}
	must.Get(w.Delegate(w.ctx, "top", "child", crowded))
	w.fails(failure(w.Narrow(w.ctx, "child", reading(), 0)), "the limit is 256")
	must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
	w.fails(failure(w.Terms(w.ctx, "child")), "could not follow top")
}
