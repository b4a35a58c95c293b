package container

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// Carriage is a node's request to be an actor under an exported grant.
type Carriage struct {
	Grant   []byte
	Command []string
	// Node says where the actor runs.
	Node string
	// Resume asks for the oldest suspended actor among Sleepers, the actors whose files the node has.
	Resume   bool
	Sleepers []string
}

// Carry registers an actor on another machine, which must renew a lease through Await. A new actor needs the grant of
// the current epoch. For a resumed one the grant may be older, since it gets the current one either way.
func (s *Service) Carry(ctx context.Context, carriage Carriage, lease time.Duration) (admission Admission, err error) {
	id, err := grant.PeekContainer(carriage.Grant)
	if err != nil {
		return Admission{}, err
	}
	key, err := s.PublicKey(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return Admission{}, fmt.Errorf("the grant's container was %w: it has been removed, or is another server's", store.ErrNotFound)
	} else if err != nil {
		return Admission{}, err
	}
	claims, err := grant.OpenClaims(key, carriage.Grant)
	if err != nil {
		return Admission{}, err
	}
	if err := s.rebound(ctx, id); err != nil {
		return Admission{}, err
	}
	by := store.Actor{Session: newID(), Node: clip(carriage.Node), Lease: lease, Seen: s.now()}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		c, err := tx.Lock(id)
		if err != nil {
			return err
		}
		if carriage.Resume {
			admission, err = s.wake(tx, c, by, "", func(a store.Actor) bool {
				return a.Remote() && a.Step == claims.Step && slices.Contains(carriage.Sleepers, a.ID)
			})
		} else {
			admission, err = s.enrol(tx, c, by, Enrolment{Step: claims.Step, Command: carriage.Command})
		}
		if err != nil {
			return err
		}
		return stillHolds(claims, admission, carriage.Resume)
	})
	if err == nil {
		_ = s.dropOldActors(ctx, id) // The next registration tries again.
	}
	return admission, err
}

func stillHolds(carried grant.Claims, admission Admission, mayBeOlder bool) error {
	now, err := grant.OpenClaims(admission.Key, admission.News.Grant)
	if err != nil {
		return err
	}
	if err := now.Continues(carried); err != nil {
		return fmt.Errorf("%w: the grant comes from a history that this store doesn't have", lineage.ErrBroken)
	}
	if carried.Epoch < now.Epoch && !mayBeOlder {
		return fmt.Errorf("the grant is stale, as %w: it is of epoch %d, and %s is at epoch %d\n  \"intentd grant export %[3]s\" writes the current one",
			grant.ErrStale, carried.Epoch, admission.Container.Label(), now.Epoch)
	}
	return nil
}

// Await is News for a remote holder, which it keeps waiting until there is some or patience runs out. It returns the
// length of the renewed lease. That counts from the holder's request, which came before the store was read: so it ends
// less than one lease after any transition that the answer doesn't tell of.
func (s *Service) Await(ctx context.Context, hold Hold, seen Position, patience time.Duration) (News, time.Duration, error) {
	changes := s.store.Subscribe(store.EpochOf(hold.Container), store.RequestTo(hold.Actor))
	defer changes.Close()
	for end := time.Now().Add(patience); ; {
		news, actor, err := s.news(ctx, hold, seen)
		if err == nil && s.now().Sub(actor.Seen) > seenEvery {
			err = s.Tell(ctx, hold, Progress{Event: eventSeen})
		}
		if err != nil || news.Grant != nil || news.Requests > seen.Requests {
			return news, actor.Lease, err
		}
		if heard, err := changes.Wait(ctx, min(time.Until(end), actor.Lease/2)); err != nil || len(heard) == 0 {
			return news, actor.Lease, err
		}
	}
}

// outlast gives up on a remote actor whose lease has run out. It is frozen, and can thaw only under the current epoch.
func (s *Service) outlast(ctx context.Context, actor store.Actor, c store.Container) Answer {
	if c.State != store.Active {
		actor = s.bury(ctx, actor, store.Lost, "its lease ran out")
	}
	actor.Notes = nil
	return Answer{Actor: actor, Lapsed: true}
}
