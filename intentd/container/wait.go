package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/intentd/store"
)

// statusKilled is the exit status of a process that got SIGKILL.
const statusKilled = 137

// Report says how each actor took a transition or a request.
type Report struct {
	Container store.Container `json:"container"`
	// Delegates are all the containers beneath it.
	Delegates []store.Container `json:"delegates,omitempty"`
	Answers   []Answer          `json:"answers,omitempty"`
}

// Answer is one actor's part of a Report.
type Answer struct {
	Actor store.Actor `json:"actor"`
	// Killed is set if the actor missed the deadline.
	Killed bool `json:"killed,omitempty"`
	// Lapsed is set if a remote actor didn't answer before its lease ran out.
	Lapsed bool `json:"lapsed,omitempty"`
}

// reach is a container, all beneath it, and their live actors.
type reach struct {
	containers []store.Container
	actors     []store.Actor
}

func reachOf(tx *store.Tx, ref string) (all reach, err error) {
	top, err := tx.Find(ref)
	if err != nil {
		return reach{}, err
	}
	if all.containers, err = tx.Subtree(top); err != nil {
		return reach{}, err
	}
	all.actors, err = tx.ActorsAt(store.Live, store.IDs(all.containers)...)
	return all, err
}

// awaitEpoch returns once each actor has acknowledged its container's epoch, or is gone.
func (s *Service) awaitEpoch(ctx context.Context, changed reach, deadline time.Duration) (Report, error) {
	byID := map[string]store.Container{}
	for _, c := range changed.containers {
		byID[c.ID] = c
	}
	deadline = cmp.Or(deadline, DefaultDeadline)
	answers, err := s.await(ctx, changed.actors,
		func(actor store.Actor) time.Duration { return cmp.Or(actor.Lease+actor.Lease/clockDrift, deadline) },
		func(actor store.Actor) bool {
			return byID[actor.Container].State == store.Active && actor.Epoch >= byID[actor.Container].Epoch
		},
		func(actor store.Actor) (Answer, error) {
			if actor.Remote() {
				return s.outlast(ctx, actor, byID[actor.Container]), nil
			}
			return s.kill(ctx, actor, fmt.Sprintf("it didn't acknowledge epoch %d within %s", byID[actor.Container].Epoch, deadline))
		})
	if err != nil {
		err = fmt.Errorf("epoch %d is committed, but an actor may not obey it yet: %w\n  repeat the command to wait again", changed.containers[0].Epoch, err)
	}
	return Report{Container: changed.containers[0], Delegates: changed.containers[1:], Answers: answers}, err
}

// await rings the actors' bells, and returns once each has obeyed, gone, or been handed to overdue.
func (s *Service) await(ctx context.Context, actors []store.Actor, deadline func(store.Actor) time.Duration,
	obeyed func(store.Actor) bool, overdue func(store.Actor) (Answer, error),
) (answers []Answer, failures error) {
	for _, actor := range actors {
		s.bell(actor.Session).Ring("")
	}
	for start := time.Now(); len(actors) > 0; {
		if err := pause(ctx, min(max(time.Since(start)/30, minWaitStep), maxWaitStep)); err != nil {
			return answers, err
		}
		waited := time.Since(start)
		latest, err := s.reread(ctx, actors)
		if err != nil {
			return answers, err
		}
		var pending []store.Actor
		for i, actor := range latest {
			switch {
			case !actor.State.Live() || actor.Session != actors[i].Session || obeyed(actor):
				answers = append(answers, Answer{Actor: actor})
			case waited > deadline(actor):
				answer, err := overdue(actor)
				answers, failures = append(answers, answer), errors.Join(failures, err)
			default:
				pending = append(pending, actor)
			}
		}
		actors = pending
	}
	return answers, failures
}

// reread returns the same actors as they are now.
func (s *Service) reread(ctx context.Context, actors []store.Actor) ([]store.Actor, error) {
	stored, err := view(ctx, s, func(tx *store.Tx) (map[string]store.Actor, error) { return tx.ActorsAgain(actors) })
	if err != nil {
		return nil, err
	}
	latest := make([]store.Actor, len(actors))
	for i, actor := range actors {
		var found bool
		if latest[i], found = stored[actor.ID]; !found { // Only an actor that has ended is ever removed.
			latest[i], latest[i].State = actor, store.Exited
		}
	}
	return s.reap(ctx, latest), nil
}

// kill ends an actor's process, and with it the guest and the host's side of every share and connection.
func (s *Service) kill(ctx context.Context, actor store.Actor, why string) (Answer, error) {
	if actor.Remote() {
		return Answer{Actor: actor}, fmt.Errorf("%s is on %s, and can't be killed from here: %s", actor.Label(), actor.Node, why)
	}
	if err := killProcess(actor.Process); err != nil {
		return Answer{Actor: actor}, fmt.Errorf("%s (pid %d) can't be killed: %w", actor.Label(), actor.Process.PID, err)
	}
	return Answer{Actor: s.bury(ctx, actor, store.Exited, "killed: "+why), Killed: true}, nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
