package server

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// obey does what an actor does with the next grant of an epoch, and returns any error that ends it first.
func (f *fleet) obey(holder *container.Holder, epoch uint64) error {
	for {
		update, err := holder.Next(f.ctx)
		if err != nil {
			return err
		}
		if update.Grant != nil && update.Grant.Epoch >= epoch {
			guest := grant.NewVerifier(holder.Pin())
			ticket := must.Get(holder.Ticket(f.ctx, update.Grant, guest.Challenge(), grant.Digest{}))
			must.Get(guest.Accept(update.Grant.Signed, ticket, grant.Digest{}))
			return holder.Acknowledge(f.ctx, update.Grant.Epoch)
		}
	}
}

const never = grant.MaxEpoch

func TestRemoteActorFollowsAnotherReplicasTransitions(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		first, operator := f.start(), f.start().client(token.Operator)
		must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
		holder, _ := first.run("top")
		var actor sync.WaitGroup
		actor.Go(func() {
			must.Do(f.obey(holder, 2))
			fails(t, f.obey(holder, never), container.ErrRevoked)
			must.Do(holder.Close(137, "revoked"))
		})
		narrowed := must.Get(operator.Narrow(f.ctx, "top", f.propose(narrow), 0)).Answers[0]
		revoked := must.Get(operator.Revoke(f.ctx, "top", "", 0)).Answers[0]
		if actor.Wait(); narrowed.Lapsed || narrowed.Actor.Epoch != 2 || revoked.Lapsed || revoked.Actor.State != store.Exited {
			t.Errorf("got %+v and %+v", narrowed, revoked)
		}
	})
}

func TestOnlyACurrentGrantStartsAnActor(t *testing.T) {
	f := newFleet(t, "")
	r, stranger := f.start(), newFleet(t, "").start().client(token.Operator)
	operator, node, state := r.client(token.Operator), r.client(token.Node), t.TempDir()
	must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
	must.Get(stranger.Create(f.ctx, "top", f.propose(wide)))
	signed := must.Get(operator.ExportGrant(f.ctx, "top", ""))
	start := func(signed []byte) error { return failure(node.Start(f.ctx, state, signed, nil)) }

	fails(t, start(nil), "not a grant")
	fails(t, start(bytes.Replace(signed, []byte("Work"), []byte("Play"), 1)), "damaged, or signed by another key")
	fails(t, start(must.Get(stranger.ExportGrant(f.ctx, "top", ""))), store.ErrNotFound)
	fails(t, failure(node.Start(f.ctx, filepath.Join(f.workspace, "state"), signed, nil)), "set INTENTD_HOME")

	must.Do(must.Get(node.Start(f.ctx, state, signed, nil)).Suspended(f.ctx, []byte("files")))
	must.Get(operator.Narrow(f.ctx, "top", f.propose(narrow), 0))
	fails(t, start(signed), grant.ErrStale)

	_, _, err := node.Resume(f.ctx, t.TempDir(), signed, "")
	fails(t, err, "no suspended actor")
	holder, manifest, err := node.Resume(f.ctx, state, signed, "")
	if must.Do(err); holder.Grant().Epoch != 2 || string(manifest) != "files" {
		t.Errorf("resumed at epoch %d with %q", holder.Grant().Epoch, manifest)
	}
	must.Do(holder.Suspended(f.ctx, nil))
	must.Get(operator.Revoke(f.ctx, "top", "", 0))
	_, _, err = node.Resume(f.ctx, state, signed, "")
	fails(t, err, container.ErrRevoked)
}

func TestCutOffActorIsFrozenAndThawsOnlyUnderTheCurrentEpoch(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		f.lease = container.MinLease
		r := f.start()
		operator := r.client(token.Operator)
		must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
		holder, link := r.run("top")
		defer holder.Close(0, "")

		link.sever()
		if answer := must.Get(operator.Narrow(f.ctx, "top", f.propose(narrow), 0)).Answers[0]; !answer.Lapsed {
			t.Errorf("got %+v", answer)
		}
		fails(t, holder.Valid(), container.ErrLapsed)
		if update := must.Get(holder.Next(f.ctx)); !update.Lapsed {
			t.Fatalf("got %+v", update)
		}

		link.mend()
		if update := must.Get(holder.Next(f.ctx)); update.Grant == nil || update.Grant.Epoch != 2 {
			t.Fatalf("got %+v", update)
		}
		fails(t, holder.Valid(), container.ErrLapsed) // The lease is for an epoch that it doesn't obey yet.
		must.Do(holder.Acknowledge(f.ctx, 2))
		f.awaitLease(holder)
	})
}

// awaitLease allows for a machine so loaded that a lease runs out by itself.
func (f *fleet) awaitLease(holder *container.Holder) {
	for err := holder.Valid(); err != nil; err = holder.Valid() {
		if time.Sleep(10 * time.Millisecond); !errors.Is(err, container.ErrLapsed) {
			f.t.Fatal(err)
		}
	}
}

func TestActorThatIgnoresANarrowingRunsOutOfLease(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "")
	f.lease = container.MinLease
	r := f.start()
	must.Get(r.containers.Create(f.ctx, "top", f.propose(wide)))
	holder, _ := r.run("top")
	defer holder.Close(0, "")
	must.Get(r.containers.Narrow(f.ctx, "top", f.propose(narrow), 0))
	fails(t, holder.Valid(), container.ErrLapsed)

	report, err := r.client(token.Operator).Ask(f.ctx, "top", "", container.Stop, time.Millisecond)
	if fails(t, err, "can't be killed from here"); len(report.Answers) != 1 || report.Answers[0].Killed {
		t.Errorf("got %+v", report)
	}
}

func TestRevocationOutlastsALeaseGivenBeforeARestart(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		f.lease = 2 * container.MinLease
		old := f.start()
		must.Get(old.containers.Create(f.ctx, "top", f.propose(wide)))
		holder, link := old.run("top")
		link.sever()
		old.stop()

		f.lease = container.MinLease
		restarted := f.start()
		must.Get(restarted.client(token.Operator).Revoke(f.ctx, "top", "enough", time.Millisecond))
		fails(t, holder.Valid(), container.ErrLapsed)

		link.target.Store(restarted)
		link.mend()
		fails(t, f.obey(holder, 1), container.ErrRevoked)
		must.Do(holder.Close(137, "revoked"))
	})
}

func TestActorAndTransitionsOutliveACrashOfTheDatabase(t *testing.T) {
	f := newFleet(t, postgres.URL(t))
	f.lease = container.MinLease
	first, second := f.start(), f.start()
	operator := second.client(token.Operator)
	must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
	must.Get(operator.Narrow(f.ctx, "top", f.propose(narrow), 0))
	holder, link := first.run("top")
	defer holder.Close(0, "")

	postgres.Crash()
	fails(t, failure(operator.Revoke(f.ctx, "top", "", 0)), container.ErrUnreachable)
	if update := must.Get(holder.Next(f.ctx)); !update.Lapsed {
		t.Errorf("got %+v", update)
	}
	first.stop()
	link.target.Store(second)
	must.Do(postgres.Restart())

	must.Do(f.obey(holder, 2))
	f.awaitLease(holder)
	for errors.Is(failure(operator.Verify(f.ctx, "top")), container.ErrUnreachable) { // The pool may still have dead connections.
	}
	if audit := must.Get(operator.Verify(f.ctx, "top")); len(audit.Transitions) != 2 {
		t.Errorf("got %+v", audit)
	}
}

func TestANodeKeepsItsOwnFilesAndTokenFromAGrant(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	operator, node := r.client(token.Operator), r.client(token.Node)
	const secret = "allow: {connect: [example.com]}\nsecrets: {%s: [example.com]}"
	for _, test := range []struct{ rules, variable, want string }{
		{wide + "\nenv: [INTENTD_TOKEN]", "", "this node's own credential"},
		{wide + "\nenv: [INTENTD_DB]", "", "this node's own credential"},
		{wide + "\nenv: [OTHER_TOKEN, INTENTD_TOKEN=given]", "", ""},
		{fmt.Sprintf(secret, "INTENTD_TOKEN"), "", "this node's own credential"},
		{fmt.Sprintf(secret, "OTHER_TOKEN"), "", ""},
		{"allow: {write: [.]}", "XDG_CACHE_HOME", "could let the workload change"},
		{"allow: {write: ['**/*.yaml']}", "XDG_CONFIG_HOME", "could let the workload change"},
		{"allow: {write: [own/intentd/warm]}", "XDG_CACHE_HOME", "could let the workload change"},
		{"allow: {read: [.], write: [b]}", "XDG_CACHE_HOME", ""},
		{"allow: {write: [.]}\ndeny: {write: [own]}", "XDG_CACHE_HOME", ""},
	} {
		t.Run(test.rules, func(t *testing.T) {
			must.Get(operator.Create(f.ctx, "top", f.propose(test.rules)))
			defer func() { must.Do(operator.Remove(f.ctx, "top", true)) }()
			signed := must.Get(operator.ExportGrant(f.ctx, "top", ""))
			if test.variable != "" { // Only now, since the node's folders aren't those of the operator's machine.
				t.Setenv(test.variable, filepath.Join(f.workspace, "own"))
			}
			holder, err := node.Start(f.ctx, t.TempDir(), signed, nil)
			if err == nil {
				must.Do(holder.Close(0, ""))
			}
			if test.want != "" {
				fails(t, err, test.want)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestANodesOwnCeilingBoundsWhatItCarries(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	operator := r.client(token.Operator)
	must.Get(operator.Create(f.ctx, "top", f.propose(narrow)))
	holder, _ := r.run("top")
	defer holder.Close(0, "")
	granted, secret := holder.Grant().Authority, f.propose(narrow+"\nenv: [SECRET]")
	beyond := f.propose(wide)

	// A server in this process would read the same file, so the node's part is tried alone.
	f.setCeiling("expires: 1h\nallow: {read: [a]}\ndeny: {read: [a/key]}")
	bounded := must.Get(resolve.OnNode(granted, nil, "", t.TempDir(), time.Now()))
	if key := f.workspace + "/a/key"; !admits(granted, refine.Read, key) || admits(bounded, refine.Read, key) ||
		!admits(bounded, refine.Read, f.workspace+"/a/other") || bounded.Expiry().IsZero() {
		t.Errorf("got %+v", bounded.Layers)
	}
	fails(t, failure(resolve.OnNode(beyond.Authority, nil, "", t.TempDir(), time.Now())), "this node's ceiling doesn't admit")
	fails(t, failure(resolve.OnNode(secret.Authority, secret.Env, "", t.TempDir(), time.Now())), "env SECRET")
}

func TestARunningActorStopsAtAnEpochBeyondItsNodesCeiling(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	must.Get(r.containers.Create(f.ctx, "top", f.propose("allow: {read: [a, b, c]}")))
	within, beyond := f.propose(wide), f.propose(narrow)
	holder, _ := r.run("top")
	// The service reads no ceiling to narrow, so only the node sees these.
	narrowUnder := func(ceiling string, proposal container.Proposal, epoch uint64) (err error) {
		f.setCeiling(ceiling)
		var actor sync.WaitGroup
		actor.Go(func() {
			if err = f.obey(holder, epoch); err != nil {
				must.Do(holder.Close(137, err.Error()))
			}
		})
		must.Get(r.containers.Narrow(f.ctx, "top", proposal, 0))
		actor.Wait()
		return err
	}
	must.Do(narrowUnder(wide+"\ndeny: {read: [a/key]}", within, 2))
	if authority := holder.Grant().Authority; admits(authority, refine.Read, f.workspace+"/a/key") || !admits(authority, refine.Read, f.workspace+"/a/other") {
		t.Errorf("got %+v", authority.Layers)
	}
	fails(t, narrowUnder("allow: {read: [b]}", beyond, 3), "this node's ceiling doesn't admit")
	fails(t, holder.Valid(), "this node's ceiling doesn't admit")
}
