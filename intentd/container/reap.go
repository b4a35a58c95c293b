package container

import (
	"context"
	"errors"

	"github.com/intentd/intentd/intentd/store"
)

// reap finds the actors whose process has died without a word, and corrects them in the list and in the store.
func (s *Service) reap(ctx context.Context, actors []store.Actor) []store.Actor {
	for i, actor := range actors {
		if actor.State.Live() && s.dead(actor) {
			actors[i] = s.bury(ctx, actor, store.Lost, "it went without a word")
		}
	}
	return actors
}

// reapAll is reap for every live actor.
func (s *Service) reapAll(ctx context.Context) error {
	live, err := view(ctx, s, func(tx *store.Tx) ([]store.Actor, error) { return tx.AllActorsAt(store.Live) })
	s.reap(ctx, live)
	return err
}

// dead is false when in doubt. A process that can't be seen from here is judged by its bell.
func (s *Service) dead(actor store.Actor) bool {
	if actor.Remote() {
		return s.now().Sub(actor.Seen) > lostAfter
	}
	handle, err := openProcess(actor.Process)
	if err == nil {
		handle.close()
		return false
	}
	return errors.Is(err, errGone) || s.bell(actor.Session).Deserted()
}

// bury records that an actor's process is dead, unless the actor had the last word.
func (s *Service) bury(ctx context.Context, dead store.Actor, state store.ActorState, reason string) store.Actor {
	buried := finish(dead, state, statusKilled, reason)
	err := s.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
		c, err := tx.Lock(dead.Container)
		if err != nil {
			return err
		}
		actor, err := tx.Actor(dead.ID)
		if err != nil {
			return err
		}
		if buried = actor; !actor.State.Live() || actor.Session != dead.Session {
			return nil
		}
		buried = finish(actor, state, statusKilled, reason)
		if err := tx.SaveActor(buried); err != nil {
			return err
		}
		return s.note(tx, c, string(state), actor.ID, "%s", reason)
	})
	// If that failed the process is no less dead, and the next reader finds so again.
	if err == nil {
		s.bell(dead.Session).Remove()
		if buried.State.Finished() {
			_ = s.dropSnapshot(dead.ID) // Prune tries again, and says what is in the way.
		}
	}
	return buried
}

// finish ends an actor's session. One that still has its snapshot never ran, and can be resumed again.
func finish(actor store.Actor, state store.ActorState, status int, reason string) store.Actor {
	actor.State, actor.Status, actor.Reason, actor.Notes = state, status, clip(reason), nil
	if actor.Snapshot != nil {
		actor.State, actor.Status = store.Suspended, 0
	}
	return actor
}
