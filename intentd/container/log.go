package container

import (
	"context"
	"errors"

	"github.com/intentd/intentd/intentd/store"
)

// Log passes a container's entries to emit, oldest first. With follow it goes on until nothing more can happen: the
// container has ended and its actors have gone, or it has been removed.
func (s *Service) Log(ctx context.Context, ref string, follow bool, emit func([]store.Entry) error) error {
	c, err := s.Get(ctx, ref)
	if err != nil {
		return err
	}
	var changes *store.Subscription
	if follow {
		changes = s.store.Subscribe(store.LogOf(c.ID))
		defer changes.Close()
	}
	for after := int64(0); ; {
		over, err := s.over(ctx, c.ID)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		page, err := view(ctx, s, func(tx *store.Tx) ([]store.Entry, error) { return tx.Log(c.ID, after, logPage) })
		if len(page) > 0 && err == nil {
			after, err = page[len(page)-1].Sequence, emit(page)
		}
		switch {
		case err != nil:
			return err
		case len(page) == logPage:
		case over || !follow:
			return nil
		default:
			if _, err := changes.Wait(ctx, recheckEvery); err != nil {
				return err
			}
		}
	}
}

// over brings a container's log up to date with expiry and deaths, and reports whether it is complete.
func (s *Service) over(ctx context.Context, id string) (bool, error) {
	var c store.Container
	live, err := view(ctx, s, func(tx *store.Tx) (live []store.Actor, err error) {
		if c, err = tx.Container(id); err != nil {
			return nil, err
		}
		return tx.ActorsAt(store.Live, id)
	})
	if err != nil {
		return false, err
	}
	if c.State != c.StateAt(s.now()) {
		_ = s.recordExpiry(ctx, id, ErrExpired)
	}
	return len(s.reap(ctx, live)) == 0 && c.State != store.Active, nil
}
