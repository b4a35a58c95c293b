package container

import (
	"context"

	"github.com/intentd/intentd/intentd/store"
)

// Listing is a container and what runs in it.
type Listing struct {
	store.Container
	// Status is the state, or for an active container "running", "suspended" or "idle".
	Status    string `json:"status"`
	Running   int    `json:"running"`
	Suspended int    `json:"suspended"`
}

// List returns every container, oldest first.
func (s *Service) List(ctx context.Context) ([]Listing, error) {
	var all []store.Container
	actors, err := view(ctx, s, func(tx *store.Tx) (_ []store.Actor, err error) {
		if all, err = tx.Containers(); err != nil {
			return nil, err
		}
		return tx.AllActorsAt(store.Unfinished)
	})
	return s.listings(all, s.reap(ctx, actors)), err
}

// listAmong returns those that exist of the containers with some ids, newest first.
func (s *Service) listAmong(ctx context.Context, ids []string) ([]Listing, error) {
	var some []store.Container
	actors, err := view(ctx, s, func(tx *store.Tx) (_ []store.Actor, err error) {
		if some, err = tx.ContainersAmong(ids); err != nil {
			return nil, err
		}
		return tx.ActorsAt(store.Unfinished, ids...)
	})
	return s.listings(some, s.reap(ctx, actors)), err
}

func (s *Service) listings(containers []store.Container, actors []store.Actor) []Listing {
	running, suspended := map[string]int{}, map[string]int{}
	for _, actor := range actors {
		if actor.State.Live() {
			running[actor.Container]++
		} else if actor.State == store.Suspended {
			suspended[actor.Container]++
		}
	}
	listings, now := make([]Listing, len(containers)), s.now()
	for i, c := range containers {
		c.State = c.StateAt(now)
		listings[i] = newListing(c, running[c.ID], suspended[c.ID])
	}
	return listings
}

func newListing(c store.Container, running, suspended int) Listing {
	listing := Listing{Container: c, Status: "idle", Running: running, Suspended: suspended}
	switch {
	case c.State != store.Active:
		listing.Status = string(c.State)
	case running > 0:
		listing.Status = string(store.Running)
	case suspended > 0:
		listing.Status = string(store.Suspended)
	}
	return listing
}

// Actors lists a container's actors and gates, oldest first.
func (s *Service) Actors(ctx context.Context, ref string) ([]store.Actor, error) {
	actors, err := view(ctx, s, func(tx *store.Tx) ([]store.Actor, error) {
		c, err := tx.Find(ref)
		if err != nil {
			return nil, err
		}
		return tx.Actors(c.ID)
	})
	return s.reap(ctx, actors), err
}

// Detail is one container with its actors.
type Detail struct {
	Listing
	Actors []store.Actor `json:"actors"`
}

// Describe returns one container with its actors.
func (s *Service) Describe(ctx context.Context, ref string) (Detail, error) {
	c, err := s.Get(ctx, ref)
	if err != nil {
		return Detail{}, err
	}
	actors, err := s.Actors(ctx, c.ID)
	return Detail{s.listings([]store.Container{c}, actors)[0], actors}, err
}
