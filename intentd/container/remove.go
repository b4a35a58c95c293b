package container

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/store"
)

// Remove deletes a container with its delegates, logs and files. Unless forced, it refuses one that has actors or
// active delegates. With force it revokes it first.
func (s *Service) Remove(ctx context.Context, ref string, force bool) error {
	if force {
		revoked, err := s.Revoke(ctx, ref, "to be removed", 0)
		if err != nil {
			return err
		}
		ref = revoked.Container.ID
	}
	doomed, err := view(ctx, s, func(tx *store.Tx) (reach, error) { return reachOf(tx, ref) })
	if err != nil {
		return err
	}
	s.reap(ctx, doomed.actors)
	var actors []store.Actor
	err = s.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
		top, err := lockRef(tx, ref)
		if err == nil {
			_, actors, err = s.delete(tx, top)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.removeFiles(actors)
}

// ErrInUse marks a container that can't be removed without force.
var ErrInUse = errors.New("is in use")

// delete removes a locked container and all beneath it from the store, and returns them and their actors.
func (s *Service) delete(tx *store.Tx, top store.Container) (tree []store.Container, gone []store.Actor, err error) {
	if tree, err = tx.Subtree(top); err != nil {
		return nil, nil, err
	}
	inUse := func(what string) error {
		return fmt.Errorf("container %s %w: %s\n  \"intentd rm --force %[1]s\" revokes and removes it", top.Label(), ErrInUse, what)
	}
	for _, c := range tree[1:] {
		if c.StateAt(s.now()) == store.Active {
			return nil, nil, inUse("it has the delegate " + c.Label())
		}
	}
	if gone, err = tx.Actors(store.IDs(tree)...); err != nil {
		return nil, nil, err
	}
	for _, actor := range gone {
		resumable := actor.State == store.Suspended && actor.Container == top.ID && top.StateAt(s.now()) == store.Active
		if actor.State.Live() || resumable {
			return nil, nil, inUse(fmt.Sprintf("%s is %s", actor.Label(), actor.State))
		}
	}
	return tree, gone, tx.DeleteContainers(store.IDs(tree))
}

// Prune removes the containers that are revoked or expired, the unnamed ones that are idle, and files that belong to
// none. It returns what it removed.
func (s *Service) Prune(ctx context.Context) ([]store.Container, error) {
	all, err := view(ctx, s, (*store.Tx).Containers)
	if err != nil {
		return nil, err
	}
	removed, err := s.removeUnused(ctx, slices.DeleteFunc(all, func(c store.Container) bool {
		return c.Name != "" && c.StateAt(s.now()) == store.Active
	}))
	return removed, errors.Join(err, s.sweep(ctx))
}

// removeUnused removes those of the containers that aren't in use.
func (s *Service) removeUnused(ctx context.Context, candidates []store.Container) (removed []store.Container, err error) {
	if err := s.reapAll(ctx); err != nil {
		return nil, err
	}
	// Families are locked in one order, so that two prunes can't deadlock.
	slices.SortStableFunc(candidates, func(a, b store.Container) int { return strings.Compare(a.Family, b.Family) })
	for batch := range slices.Chunk(candidates, removeBatch) {
		var containers []store.Container
		var actors []store.Actor
		err := s.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
			containers, actors = nil, nil
			for _, c := range batch {
				c, err := tx.Lock(c.ID)
				if err == nil {
					var tree []store.Container
					var gone []store.Actor
					tree, gone, err = s.delete(tx, c)
					containers, actors = append(containers, tree...), append(actors, gone...)
				}
				if err != nil && !errors.Is(err, ErrInUse) && !errors.Is(err, store.ErrNotFound) {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return removed, err
		}
		removed = append(removed, containers...)
		if err := s.removeFiles(actors); err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// dropOldRuns keeps unnamed containers, and what dead actors left, from piling up.
func (s *Service) dropOldRuns(ctx context.Context) error {
	old, err := view(ctx, s, func(tx *store.Tx) ([]store.Container, error) { return tx.Unnamed(keptRuns, removeBatch) })
	if err == nil {
		_, err = s.removeUnused(ctx, old)
	}
	return err
}

// dropOldActors keeps a container's finished actors from piling up.
func (s *Service) dropOldActors(ctx context.Context, id string) error {
	finished, err := view(ctx, s, func(tx *store.Tx) ([]store.Actor, error) { return tx.ActorsAt(store.Finished, id) })
	if err != nil || len(finished) <= keptRuns {
		return err
	}
	old := finished[:len(finished)-keptRuns]
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Lock(id); err != nil {
			return err
		}
		return tx.DeleteActors(old)
	})
	if err != nil {
		return err
	}
	return s.removeFiles(old)
}
