package container

import (
	"context"
	"errors"
	"fmt"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// ErrDisowned says that the store no longer holds what an actor has seen in it.
var ErrDisowned = errors.New("the store no longer vouches for this actor")

func (h Hold) fits(actor store.Actor) bool {
	return actor.Session == h.Session && actor.Container == h.Container && actor.State.Live()
}

// holding returns the live actor that a hold names.
func holding(tx *store.Tx, hold Hold) (store.Actor, error) {
	actor, err := tx.Actor(hold.Actor)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return actor, fmt.Errorf("%w: it has no record of it", ErrDisowned)
	case err == nil && !hold.fits(actor):
		return actor, fmt.Errorf("%w: its session has ended", ErrDisowned)
	}
	return actor, err
}

// news says what has happened since a holder last looked. It fails if the container has ended, or if the store is
// behind the holder or has forked from it.
func (s *Service) news(ctx context.Context, hold Hold, seen Position) (News, store.Actor, error) {
	pulse, err := s.store.Pulse(ctx, hold.Actor, s.now())
	actor := pulse.Actor
	if err != nil || hold.fits(actor) && pulse.Head == seen.Head && pulse.State == store.Active {
		return News{Request: Request(actor.Request), Requests: actor.Requests}, actor, err
	}
	news, err := view(ctx, s, func(tx *store.Tx) (news News, err error) {
		if actor, err = holding(tx, hold); errors.Is(err, ErrDisowned) {
			// An actor that was cut off during a revocation is told of that.
			if _, ended := s.active(tx, hold.Container); errors.Is(ended, ErrRevoked) || errors.Is(ended, ErrExpired) {
				return News{}, ended
			}
		}
		if err != nil {
			return News{}, err
		}
		c, err := tx.Container(actor.Container)
		if err != nil {
			return News{}, err
		}
		since, err := tx.Sealed(c.ID, seen.Epoch)
		switch {
		case err != nil:
			return News{}, err
		case len(since) == 0:
			return News{}, fmt.Errorf("%w: it has gone back to before epoch %d", ErrDisowned, seen.Epoch)
		case grant.Sum(since[0]) != seen.Head:
			return News{}, fmt.Errorf("%w: its history has forked at epoch %d", ErrDisowned, seen.Epoch)
		}
		now, err := s.load(tx, c)
		if err != nil || now.Epoch == seen.Epoch {
			return News{}, err
		}
		return issue(now, actor.Step)
	})
	news.Request, news.Requests = Request(actor.Request), actor.Requests
	return news, actor, s.recordExpiry(ctx, hold.Container, err)
}
