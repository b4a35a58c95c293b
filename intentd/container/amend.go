package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// Narrow adds a layer to a container and all beneath it, and returns once every actor there obeys it or is gone.
// What the guest sees of the host stays as it was, so that its mounts do.
func (s *Service) Narrow(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error) {
	if err := wellFormed(proposal); err != nil {
		return Report{}, err
	}
	return s.amend(ctx, ref, deadline, func(now current) (*draft, error) {
		if err := sameImage(proposal, now); err != nil {
			return nil, err
		}
		narrower, err := now.packBeside(proposal)
		if err != nil {
			return nil, err
		}
		err = errors.Join(within(intentOf(proposal), now.terms.Authority.Layers), passesNoMore(proposal, now))
		// The new layer binds every step, whether the file repeats the plan or leaves it out.
		if len(narrower.Steps) > 0 && !slices.Equal(narrower.Steps, now.outline.Steps) {
			err = errors.Join(err, fmt.Errorf("%s has another plan than %s: leave the plan out, or use \"intentd reanchor\"", intentOf(proposal).File, now.Label()))
		}
		outline := restrict(now.outline, narrower)
		outline.Env = keepingHome(proposal.Env, now.terms.Env)
		return now.next(lineage.Narrow, "to "+intentOf(proposal).File, outline), err
	})
}

// Reanchor replaces a container's own layers and plan, within its ceilings and its parent. Its delegates keep their
// layers and gain the new one. It waits like Narrow.
func (s *Service) Reanchor(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error) {
	if err := wellFormed(proposal); err != nil {
		return Report{}, err
	}
	return s.amend(ctx, ref, deadline, func(now current) (*draft, error) {
		return s.reanchored(ctx, now, proposal)
	})
}

// Revise re-anchors a container to a change of its current terms, so that no concurrent transition is lost.
// The terms that change is given have only the container's own layers.
func (s *Service) Revise(ctx context.Context, ref string, change func(Proposal) (Proposal, error), deadline time.Duration) (Report, error) {
	return s.amend(ctx, ref, deadline, func(now current) (*draft, error) {
		proposal, err := change(Own(now.terms))
		if err != nil {
			return nil, fmt.Errorf("container %s: %w", now.Label(), err)
		}
		return s.reanchored(ctx, now, proposal)
	})
}

func (s *Service) reanchored(ctx context.Context, now current, proposal Proposal) (*draft, error) {
	if err := sameImage(proposal, now); err != nil {
		return nil, err
	}
	// What protected the old files stays, and so do the ceilings that the container was made with.
	proposal.Authority.Baseline = resolve.KeepShared(proposal.Authority.Baseline, now.terms.Authority.Baseline)
	proposal.CeilingFiles = union(now.terms.CeilingFiles, proposal.CeilingFiles)
	proposal, err := s.underCeilings(proposal)
	if err != nil {
		return nil, err
	}
	outline, err := now.packBeside(proposal)
	if err != nil {
		return nil, err
	}
	outline = restrict(outline, lineage.Outline{Guards: now.outline.Guards})
	if now.Parent != "" {
		// A change to the parent raises this container's epoch too, so the commit notices one.
		parent, err := s.read(ctx, now.Parent)
		if err == nil {
			err = beneath(proposal, parent)
		}
		if err != nil {
			return nil, err
		}
		outline = restrict(outline, inherited(parent.outline))
		maps.Copy(now.parts, parent.parts)
	}
	return now.next(lineage.Reanchor, "to "+intentOf(proposal).File, outline), nil
}

// underCeilings bounds a proposal by the ceilings as they stand now, and adds them to it.
func (s *Service) underCeilings(proposal Proposal) (Proposal, error) {
	ceilings, err := standing(proposal).Bound(s.now())
	layers := proposal.Authority.Layers
	return withLayers(proposal, slices.Insert(slices.Clone(layers), len(layers)-1, ceilings...)), err
}

// rebound adds each ceiling that has changed since the container last read it, and drops the variables that one no
// longer names.
func (s *Service) rebound(ctx context.Context, ref string) error {
	_, err := s.amend(ctx, ref, DefaultDeadline, func(now current) (*draft, error) {
		layers, env, err := standing(now.terms).Reread(s.now())
		if err != nil || len(layers) == 0 {
			return nil, err
		}
		ceilings, err := now.parts.Pack(withLayers(lineage.Terms{}, layers))
		outline := restrict(now.outline, ceilings)
		outline.Env = env
		if err != nil || slices.Equal(outline.Layers, addLayers(now.outline.Layers, nil)) && len(env) == len(now.outline.Env) {
			return nil, err
		}
		return now.next(lineage.Bound, "a ceiling has changed", outline), nil
	})
	return err
}

// next drafts an epoch whose parts are the container's own, or have been packed with them.
func (now current) next(kind lineage.Kind, reason string, outline lineage.Outline) *draft {
	return &draft{lineage.Transition{Kind: kind, Reason: reason}, outline, now.parts}
}

// amend commits the draft that propose returns, if any, and waits for the actors.
func (s *Service) amend(ctx context.Context, ref string, deadline time.Duration, propose func(current) (*draft, error)) (Report, error) {
	var changed reach
	err := s.decide(ctx, ref, func(now current) (func(*store.Tx) error, error) {
		next, err := propose(now)
		if err != nil || next == nil {
			return nil, err
		}
		if now.Epoch >= grant.MaxEpoch {
			return nil, fmt.Errorf("container %s has had %d epochs, which is the limit: create another", now.Label(), grant.MaxEpoch)
		}
		return func(tx *store.Tx) (err error) {
			if err := s.amendTree(tx, now.Container, *next); err != nil {
				return err
			}
			changed, err = reachOf(tx, now.ID)
			return err
		}, s.enforceable(*next)
	})
	if err != nil || len(changed.containers) == 0 {
		return Report{}, err
	}
	return s.awaitEpoch(ctx, changed, deadline)
}
