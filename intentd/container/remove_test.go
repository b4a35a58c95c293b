package container

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/grant"
)

func (w *world) labels() (labels []string) {
	for _, listing := range must.Get(w.List(w.ctx)) {
		labels = append(labels, listing.Name+":"+listing.Status)
	}
	return labels
}

func TestRemovalRevivesNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		must.Get(w.Delegate(w.ctx, "top", "child", reading("a")))
		w.fails(w.Remove(w.ctx, "top", false), "the delegate child")
		sleeper := w.join("child")
		guest := grant.NewVerifier(sleeper.Pin())
		w.fails(w.Remove(w.ctx, "child", false), "is running")
		must.Do(sleeper.Suspended(w.ctx, nil))
		w.fails(w.Remove(w.ctx, "child", false), "is suspended")

		must.Do(w.Remove(w.ctx, "top", true))
		w.fails(failure(w.Get(w.ctx, "child")), store.ErrNotFound)
		w.fails(failure(os.Stat(sleeper.Dir())), os.ErrNotExist)

		must.Get(w.Create(w.ctx, "child", reading("a")))
		w.fails(failure(w.resume("child")), "no suspended actor")
		namesake := w.join("child")
		w.fails(bind(w.ctx, guest, namesake, namesake.Grant()), grant.ErrContainer)
	})
}

func TestPruneTakesOnlyWhatHasEnded(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "idle", reading("a")))
		must.Get(w.Create(w.ctx, "expired", lasting(time.Hour, reading("a"))))
		must.Get(w.Delegate(w.ctx, "idle", "revoked", reading("a")))
		must.Get(w.Delegate(w.ctx, "revoked", "leaf", reading("a")))
		must.Get(w.Revoke(w.ctx, "revoked", "", 0))
		must.Do(must.Get(w.Start(w.ctx, "", reading("a"), Enrolment{})).Close(0, ""))
		must.Do(must.Get(w.Start(w.ctx, "", reading("a"), Enrolment{})).Suspended(w.ctx, nil))
		running := must.Get(w.Start(w.ctx, "", reading("a"), Enrolment{}))
		defer running.Close(0, "")
		must.Do(os.MkdirAll(filepath.Join(w.ActorDir("orphan"), "read-only", "file"), 0o700))
		must.Do(os.Chmod(filepath.Join(w.ActorDir("orphan"), "read-only"), 0))
		w.ahead.Store(int64(2 * time.Hour))

		removed := must.Get(w.Prune(w.ctx))
		if got := w.labels(); len(removed) != 4 || !slices.Equal(got, []string{"idle:idle", ":suspended", ":running"}) {
			t.Errorf("removed %d, and left %v", len(removed), got)
		}
		if folders := must.Get(os.ReadDir(w.actorsDir())); len(folders) != 2 {
			t.Errorf("left the folders %v", folders)
		}
	})
}

func TestPruneGivesDiskBack(t *testing.T) {
	dir := t.TempDir()
	sizeAfter := func(work func(*Service)) int64 {
		service := must.Get(Open(t.Context(), dir))
		work(service)
		must.Do(service.Close())
		return must.Get(os.Stat(filepath.Join(dir, "store.db"))).Size()
	}
	large := reading("a")
	large.Image = string(make([]byte, 1<<20))
	empty := sizeAfter(func(*Service) {})
	full := sizeAfter(func(s *Service) {
		must.Get(s.Revoke(t.Context(), must.Get(s.Create(t.Context(), "large", large)).ID, "", 0))
	})
	if pruned := sizeAfter(func(s *Service) { must.Get(s.Prune(t.Context())) }); full < 1<<20 || pruned > empty {
		t.Errorf("%d bytes when empty, %d when full, %d when pruned", empty, full, pruned)
	}
}

func TestFinishedRunsDontPileUp(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "named", reading("a")))
	must.Do(must.Get(w.Start(w.ctx, "", reading("a"), Enrolment{})).Suspended(w.ctx, nil))
	for run := range keptRuns + 3 {
		who := Enrolment{Command: []string{fmt.Sprint(run)}}
		must.Do(must.Get(w.Start(w.ctx, "", reading("a"), who)).Close(0, ""))
		must.Do(must.Get(w.Join(w.ctx, "named", who)).Close(0, ""))
	}
	labels, actors := w.labels(), must.Get(w.Actors(w.ctx, "named"))
	if len(labels) != 2+keptRuns || labels[1] != ":suspended" || len(actors) > keptRuns+1 {
		t.Errorf("kept %d containers, the second %s, and %d actors", len(labels), labels[1], len(actors))
	}
	if folders, bells := must.Get(os.ReadDir(w.actorsDir())), must.Get(os.ReadDir(w.bellsDir())); len(folders) != 1 || len(bells) != 0 {
		t.Errorf("kept %d folders and %d bells", len(folders), len(bells))
	}
}

func TestFinishedRemoteActorsDontPileUp(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	carriage := Carriage{Grant: must.Get(w.ExportGrant(w.ctx, "top", ""))}
	running := must.Get(w.Carry(w.ctx, carriage, DefaultLease))
	for range keptRuns + 3 {
		must.Do(w.Tell(w.ctx, must.Get(w.Carry(w.ctx, carriage, DefaultLease)).Hold, Progress{Event: EventExited}))
	}
	if actors := must.Get(w.Actors(w.ctx, "top")); len(actors) != keptRuns+2 || actors[0].ID != running.Hold.Actor {
		t.Errorf("kept %d actors, the first %s", len(actors), actors[0].State)
	}
}

func TestFinishedActorLeavesItsOutputAndNoScratch(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	holder, crashed := w.join("top"), w.deafActor("join", "top")
	actors := must.Get(w.Actors(w.ctx, "top"))
	for _, actor := range actors {
		must.Do(os.Mkdir(filepath.Join(w.ActorDir(actor.ID), SnapshotFolder), 0o700))
		must.Do(os.WriteFile(filepath.Join(w.ActorDir(actor.ID), "output"), nil, 0o600))
	}
	must.Do(holder.Close(0, ""))
	must.Do(crashed.Process.Kill())
	w.fails(crashed.Wait(), "killed")
	must.Do(must.Get(w.Start(w.ctx, "next", reading("a"), Enrolment{})).Close(0, ""))
	for _, actor := range actors {
		if left := must.Get(os.ReadDir(w.ActorDir(actor.ID))); len(left) != 1 || left[0].Name() != "output" {
			t.Errorf("left %v", left)
		}
	}
}

func TestAKeyThatCantBeReadLeavesNoImageToPrune(t *testing.T) {
	w, proposal := newWorld(t), reading("a")
	proposal.Image = "sha256:1"
	must.Get(w.Create(w.ctx, "top", proposal))
	if images := must.Get(w.Images(w.ctx)); !images[proposal.Image] {
		t.Errorf("the images in use are %v", images)
	}
	must.Do(os.Chmod(w.keysDir()+"/1.pem", 0o644))
	w.fails(failure(New(w.store, w.dir).Images(w.ctx)), "chmod 600")
}
