package container

import (
	"context"
	"slices"

	"github.com/intentd/intentd/intentd/store"
)

// Change is a batch of news about containers.
type Change struct {
	// Reset says to forget all containers: Updated has every one.
	Reset   bool
	Updated []Listing
	Removed []string
}

// Watch emits every container, and then each that changes, until the context ends.
func (s *Service) Watch(ctx context.Context, emit func(Change) error) error {
	changes := s.store.Subscribe(store.Everything)
	defer changes.Close()
	for topics := []store.Topic{store.Everything}; ; {
		change, err := s.changed(ctx, topics)
		if err == nil && (change.Reset || len(change.Updated)+len(change.Removed) > 0) {
			err = emit(change)
		}
		if err == nil {
			topics, err = changes.Wait(ctx, forever)
		}
		if err != nil {
			return err
		}
	}
}

func (s *Service) changed(ctx context.Context, topics []store.Topic) (change Change, err error) {
	if change.Reset = slices.Contains(topics, store.Everything); change.Reset {
		change.Updated, err = s.List(ctx)
		return change, err
	}
	var ids, remaining []string
	for _, topic := range topics {
		if id, logged := topic.Logged(); logged {
			ids = append(ids, id)
		}
	}
	if change.Updated, err = s.listAmong(ctx, ids); err != nil {
		return Change{}, err
	}
	slices.Reverse(change.Updated) // As in a reset, a parent comes before its delegates.
	for _, listing := range change.Updated {
		remaining = append(remaining, listing.ID)
	}
	change.Removed = without(ids, remaining, itself)
	return change, nil
}
