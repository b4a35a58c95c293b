package container

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Narrow adds a layer to a container and all beneath it, and returns once every actor there obeys it or is gone.
// What the guest sees of the host stays as it was, so that its mounts do.
func (s *Service) Narrow(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error) {
	if err := wellFormed(proposal); err != nil {
		return Report{}, err
	}
	return s.amend(ctx, ref, lineage.Narrow, deadline, func(now current) (*amendment, error) {
		if err := sameImage(proposal, now); err != nil {
			return nil, err
		}
		err := errors.Join(within(intentOf(proposal), now.terms.Authority.Layers), passesNoMore(proposal, now), keepsPlan(proposal, now))
		if err != nil {
			return nil, err
		}
		terms, err := restrict(now.terms, proposal)
		terms.Env = proposal.Env
		return &amendment{terms, withLayers(terms, proposal.Authority.Layers), "to " + intentOf(proposal).File}, err
	})
}

// Reanchor replaces a container's own layers and plan, within its ceilings and its parent. Its delegates keep their
// layers and gain the new one. It waits like Narrow.
func (s *Service) Reanchor(ctx context.Context, ref string, proposal Proposal, deadline time.Duration) (Report, error) {
	if err := wellFormed(proposal); err != nil {
		return Report{}, err
	}
	return s.amend(ctx, ref, lineage.Reanchor, deadline, func(now current) (*amendment, error) {
		return s.reanchored(ctx, now, proposal)
	})
}

// Revise re-anchors a container to a change of its current terms, so that no concurrent transition is lost.
// The terms that change is given have only the container's own layers.
func (s *Service) Revise(ctx context.Context, ref string, change func(Proposal) (Proposal, error), deadline time.Duration) (Report, error) {
	return s.amend(ctx, ref, lineage.Reanchor, deadline, func(now current) (*amendment, error) {
		proposal, err := change(Own(now.terms))
		if err != nil {
			return nil, fmt.Errorf("container %s: %w", now.Label(), err)
		}
		return s.reanchored(ctx, now, proposal)
	})
}

func (s *Service) reanchored(ctx context.Context, now current, proposal Proposal) (*amendment, error) {
	if err := sameImage(proposal, now); err != nil {
		return nil, err
	}
	proposal.Authority.Baseline = resolve.KeepShared(proposal.Authority.Baseline, now.terms.Authority.Baseline)
	// What protected the old files stays, and so do the ceilings that the container was made with.
	terms, err := restrict(proposal, withLayers(now.terms, nil))
	if err == nil {
		terms, err = s.underCeilings(terms)
	}
	if err != nil {
		return nil, err
	}
	if now.Parent != "" {
		// A change to the parent raises this container's epoch too, so the commit notices one.
		parent, err := s.read(ctx, now.Parent)
		if err != nil {
			return nil, err
		}
		if terms, err = s.beneath(parent, terms); err != nil {
			return nil, err
		}
	}
	return &amendment{terms, terms, "to " + intentOf(proposal).File}, nil
}

// underCeilings bounds a proposal by the ceilings as they stand now, and adds them to it.
func (s *Service) underCeilings(proposal Proposal) (lineage.Terms, error) {
	ceilings, err := standing(proposal).Ceilings(s.now(), true)
	if err != nil {
		return lineage.Terms{}, err
	}
	return restrict(proposal, withLayers(lineage.Terms{}, ceilings))
}

// rebound adds each ceiling that has changed since the container last read it.
func (s *Service) rebound(ctx context.Context, ref string) error {
	_, err := s.amend(ctx, ref, lineage.Bound, DefaultDeadline, func(now current) (*amendment, error) {
		ceilings, err := standing(now.terms).Ceilings(s.now(), false)
		if err != nil || len(ceilings) == 0 {
			return nil, err
		}
		terms, err := restrict(now.terms, withLayers(lineage.Terms{}, ceilings))
		if err != nil || len(terms.Authority.Layers) == len(now.terms.Authority.Layers) {
			return nil, err
		}
		return &amendment{terms, withLayers(terms, ceilings), "a ceiling has changed"}, nil
	})
	return err
}

// amendment is a container's new terms, and what its delegates are restricted by.
type amendment struct {
	terms, handedDown lineage.Terms
	reason            string
}

// amend commits the amendment that propose returns, if any, and waits for the actors.
func (s *Service) amend(ctx context.Context, ref string, kind lineage.Kind, deadline time.Duration, propose func(current) (*amendment, error)) (Report, error) {
	var changed reach
	err := s.decide(ctx, ref, func(now current) (func(*store.Tx) error, error) {
		change, err := propose(now)
		if err != nil || change == nil {
			return nil, err
		}
		if now.Epoch >= grant.MaxEpoch {
			return nil, fmt.Errorf("container %s has had %d epochs, which is the limit: create another", now.Label(), grant.MaxEpoch)
		}
		return func(tx *store.Tx) (err error) {
			if err := s.cascade(tx, now.Container, kind, change); err != nil {
				return err
			}
			changed, err = reachOf(tx, now.ID)
			return err
		}, s.enforceable(change.terms)
	})
	if err != nil || len(changed.containers) == 0 {
		return Report{}, err
	}
	return s.awaitEpoch(ctx, changed, deadline)
}

// cascade amends a container, and restricts each one beneath it. One that can't follow is revoked, so that no delegate
// can keep its parent from being narrowed.
func (s *Service) cascade(tx *store.Tx, top store.Container, kind lineage.Kind, change *amendment) error {
	tree, err := tx.Subtree(top)
	if err != nil {
		return err
	}
	heads := map[string]grant.Digest{}
	if _, heads[top.ID], err = s.advance(tx, top, lineage.Transition{Kind: kind, Reason: change.reason}, change.terms); err != nil {
		return err
	}
	step := lineage.Transition{Kind: lineage.Narrow, Reason: fmt.Sprintf("%s of %s, %s", kind, top.Label(), change.reason)}
	for _, delegate := range tree[1:] {
		var parentFollowed bool
		if step.Cause, parentFollowed = heads[delegate.Parent]; !parentFollowed {
			continue
		}
		terms, err := s.follow(tx, delegate, inherited(change.handedDown))
		if _, storeFailed := errors.AsType[*store.Error](err); err == nil {
			_, heads[delegate.ID], err = s.advance(tx, delegate, step, terms)
		} else if !storeFailed {
			err = s.end(tx, delegate, fmt.Sprintf("it could not follow %s: %v", top.Label(), err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow returns a delegate's terms, restricted by an ancestor's.
func (s *Service) follow(tx *store.Tx, delegate store.Container, by lineage.Terms) (lineage.Terms, error) {
	now, err := s.load(tx, delegate)
	if err != nil {
		return lineage.Terms{}, err
	}
	terms, err := restrict(now.terms, by)
	if err == nil && (len(terms.Authority.Layers) > refine.MaxLayers || now.Epoch >= grant.MaxEpoch) {
		err = errors.New("it has too many layers or epochs")
	}
	terms.Env = slices.DeleteFunc(terms.Env, notPassedBy(by))
	return terms, err
}

// keepsPlan lets a narrower file repeat the plan or leave it out. Either way the new layer binds every step.
func keepsPlan(proposal Proposal, now current) error {
	if len(proposal.Plan) == 0 {
		return nil
	}
	same, err := lineage.SamePlan(proposal.Plan, now.terms.Plan)
	if err == nil && !same {
		err = fmt.Errorf("%s has another plan than %s: leave the plan out, or use `intentd reanchor`", intentOf(proposal).File, now.Label())
	}
	return err
}
