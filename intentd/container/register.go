package container

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
)

// Enrolment describes the calling process as an actor or a gate.
type Enrolment struct {
	// Gate is set for a gate, which is never suspended.
	Gate bool
	// Step limits the grant to one step of the plan.
	Step    string
	Command []string
}

// Start commits a container, which may have no name, and registers the calling process in it.
func (s *Service) Start(ctx context.Context, name string, proposal Proposal, who Enrolment) (*Holder, error) {
	first, err := firstDraft(proposal)
	if err != nil {
		return nil, err
	}
	if err := CheckName(name); name != "" && err != nil {
		return nil, err
	}
	holder, _, err := s.hold(ctx, func(tx *store.Tx, by store.Actor) (Admission, error) {
		created, err := s.found(tx, store.Container{Name: name}, first)
		if err != nil {
			return Admission{}, err
		}
		return s.enrol(tx, created, by, who)
	})
	if err == nil {
		holder.inBackground(s.dropOldRuns)
	}
	return holder, err
}

// Join registers the calling process in an existing container, after reading its ceilings again.
func (s *Service) Join(ctx context.Context, ref string, who Enrolment) (*Holder, error) {
	if err := s.rebound(ctx, ref); err != nil {
		return nil, err
	}
	holder, _, err := s.hold(ctx, func(tx *store.Tx, by store.Actor) (Admission, error) {
		c, err := lockRef(tx, ref)
		if err != nil {
			return Admission{}, err
		}
		return s.enrol(tx, c, by, who)
	})
	if err == nil {
		holder.inBackground(func(ctx context.Context) error {
			_, err := s.Actors(ctx, holder.Container().ID) // The dead count as finished.
			return errors.Join(err, s.dropOldActors(ctx, holder.Container().ID))
		})
	}
	return holder, err
}

// Resume claims a suspended actor for the calling process, after reading the container's ceilings again, and returns
// the manifest that Suspended signed. With no actorID it takes the oldest.
func (s *Service) Resume(ctx context.Context, ref, actorID string) (holder *Holder, manifest []byte, err error) {
	if err := s.rebound(ctx, ref); err != nil {
		return nil, nil, err
	}
	if _, err := s.Actors(ctx, ref); err != nil { // An actor whose resume died goes back to sleep.
		return nil, nil, err
	}
	return s.hold(ctx, func(tx *store.Tx, by store.Actor) (Admission, error) {
		c, err := lockRef(tx, ref)
		if err != nil {
			return Admission{}, err
		}
		return s.wake(tx, c, by, actorID, func(a store.Actor) bool { return !a.Remote() && strings.HasPrefix(a.ID, actorID) })
	})
}

// hold registers the calling process through admit. The bell is there before the registration is, so no ring is missed.
func (s *Service) hold(ctx context.Context, admit func(tx *store.Tx, by store.Actor) (Admission, error)) (*Holder, []byte, error) {
	process, err := self()
	if err != nil {
		return nil, nil, err
	}
	by := store.Actor{Process: process, Session: newID()}
	source := &localSource{service: s}
	if source.listener, err = s.bell(by.Session).Listen(); err != nil {
		return nil, nil, err
	}
	var admission Admission
	err = s.store.Update(ctx, func(tx *store.Tx) (err error) {
		admission, err = admit(tx, by)
		return err
	})
	if err != nil {
		return nil, nil, errors.Join(err, source.Close())
	}
	holder, err := NewHolder(source, admission, s.ActorDir(admission.Hold.Actor))
	return holder, admission.Manifest, err
}

// enrol adds an actor, whose session by describes, to a locked container.
func (s *Service) enrol(tx *store.Tx, c store.Container, by store.Actor, who Enrolment) (Admission, error) {
	now, err := s.load(tx, c)
	if err != nil {
		return Admission{}, err
	}
	actor := by
	actor.ID, actor.Container, actor.Started = newID(), c.ID, s.now()
	actor.Gate, actor.Step, actor.Command = who.Gate, who.Step, who.Command
	if who.Gate {
		return s.admit(tx, now, actor, "gate", strings.Join(who.Command, " "))
	}
	return s.admit(tx, now, actor, "start", strings.Join(who.Command, " "))
}

// wake gives the oldest suspended actor that fits, in a locked container, the session that by describes.
func (s *Service) wake(tx *store.Tx, c store.Container, by store.Actor, asked string, fits func(store.Actor) bool) (Admission, error) {
	now, err := s.load(tx, c)
	if err != nil {
		return Admission{}, err
	}
	actors, err := tx.Actors(c.ID)
	if err != nil {
		return Admission{}, err
	}
	at := slices.IndexFunc(actors, func(a store.Actor) bool { return a.State == store.Suspended && fits(a) })
	if at < 0 {
		return Admission{}, noActor(c, "suspended", asked)
	}
	actor := actors[at]
	snapshot, err := now.history.OpenSnapshot(lineage.Public(now.key), actor.ID, actor.Snapshot)
	if err != nil {
		return Admission{}, damaged(c, err)
	}
	actor.Session, actor.Process, actor.Node, actor.Lease, actor.Seen = by.Session, by.Process, by.Node, by.Lease, by.Seen
	actor.Request, actor.Requests, actor.Reason, actor.Declined = "", 0, "", ""
	admission, err := s.admit(tx, now, actor, "resume", fmt.Sprintf("from a snapshot of epoch %d", snapshot.Epoch))
	admission.Resumed, admission.Manifest = true, snapshot.Manifest
	return admission, err
}

// admit records an actor as starting under the current epoch, and hands it that epoch's grant.
func (s *Service) admit(tx *store.Tx, now current, actor store.Actor, kind, text string) (Admission, error) {
	news, err := issue(now, actor.Step)
	if err != nil {
		return Admission{}, err
	}
	actor.State, actor.Epoch = store.Starting, now.Epoch
	if err = tx.SaveActor(actor); err == nil {
		err = s.note(tx, now.Container, kind, actor.ID, "%s", text)
	}
	if err == nil && actor.Step != "" {
		err = s.logProof(tx, now, actor)
	}
	hold := Hold{Container: now.ID, Actor: actor.ID, Session: actor.Session}
	return Admission{Hold: hold, Container: now.Container, Key: lineage.Public(now.key), News: news}, err
}

func (s *Service) logProof(tx *store.Tx, now current, actor store.Actor) error {
	step, err := resolve.FindStep(now.terms.Plan, actor.Step)
	if err != nil {
		return err
	}
	tree, err := lineage.Commit(now.outline, lineage.Public(now.key))
	if err != nil {
		return err
	}
	proof, err := tree.Prove(step)
	if err != nil {
		return err
	}
	return s.note(tx, now.Container, "proof", actor.ID, "step %s is leaf %d of %d under root %s, by the path %s",
		proof.Step, proof.Index, proof.Size, tree.Root(), proof.Path)
}

func noActor(c store.Container, state, actorID string) error {
	return fmt.Errorf("container %s has no %s: \"intentd ps %[1]s\" lists its actors", c.Label(), strings.TrimSpace(state+" actor "+actorID))
}
