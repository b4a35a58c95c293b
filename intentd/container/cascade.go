package container

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// A cascade gives a locked container, and those beneath it, their next epochs. It reads and writes many at once.
type cascade struct {
	*Service
	tx *store.Tx
	// tree has the top first, and each delegate after its parent.
	tree   []store.Container
	heads  map[string]store.Head
	epochs []store.Epoch
	// causes has the chain's new hash for each container that has moved.
	causes map[string]grant.Digest
	// endings has, for each container that grants nothing any more, the reason that its delegates are given.
	endings map[string]string
}

func (s *Service) newCascade(tx *store.Tx, top store.Container) (*cascade, error) {
	tree, err := tx.Subtree(top)
	if err != nil {
		return nil, err
	}
	heads, err := tx.Heads(store.IDs(tree))
	return &cascade{Service: s, tx: tx, tree: tree, heads: heads, causes: map[string]grant.Digest{}, endings: map[string]string{}}, err
}

// amendTree gives a container new terms, and restricts each one beneath it by them.
func (s *Service) amendTree(tx *store.Tx, top store.Container, next draft) error {
	c, err := s.newCascade(tx, top)
	if err != nil {
		return err
	}
	if err := tx.AddParts(top, next.outline.Needs(), next.parts); err != nil {
		return err
	}
	if err := c.advance(top, next.step, next.outline); err != nil {
		return err
	}
	step := lineage.Transition{Kind: lineage.Narrow, Reason: fmt.Sprintf("%s of %s, %s", next.step.Kind, top.Label(), next.step.Reason)}
	return c.descend(func(delegate store.Container) error {
		if delegate.State != store.Active {
			return c.end(delegate, "")
		}
		outline, err := c.restricted(delegate, inherited(next.outline))
		if err != nil { // So that no delegate can keep its parent from being narrowed.
			return c.end(delegate, fmt.Sprintf("it could not follow %s: %v", top.Label(), err))
		}
		return c.advance(delegate, step, outline)
	})
}

// endTree makes a container and all beneath it final. It verifies nothing, so that damage can't keep a container alive.
func (s *Service) endTree(tx *store.Tx, top store.Container, reason string) error {
	c, err := s.newCascade(tx, top)
	if err == nil {
		err = c.end(top, reason)
	}
	if err != nil {
		return err
	}
	return c.descend(nil)
}

// descend ends each delegate whose parent has ended, passes the others to follow, and stores all the new epochs.
func (c *cascade) descend(follow func(store.Container) error) (err error) {
	for _, delegate := range c.tree[1:] {
		if reason, ended := c.endings[delegate.Parent]; ended {
			err = c.end(delegate, reason)
			c.endings[delegate.ID] = reason
		} else {
			err = follow(delegate)
		}
		if err == nil && len(c.epochs) == cascadeBatch {
			err, c.epochs = c.tx.AddEpochs(c.epochs...), nil
		}
		if err != nil {
			return err
		}
	}
	return c.tx.AddEpochs(c.epochs...)
}

// restricted returns a delegate's terms, restricted by an ancestor's.
func (c *cascade) restricted(delegate store.Container, by lineage.Outline) (lineage.Outline, error) {
	outline, err := c.outlineAt(delegate, c.heads[delegate.ID])
	if err != nil {
		return outline, err
	}
	outline = restrict(outline, by)
	outline.Env = slices.DeleteFunc(outline.Env, notPassedBy(by.Env))
	if len(outline.Layers) > refine.MaxLayers || delegate.Epoch >= grant.MaxEpoch {
		return outline, errors.New("it has too many layers or epochs")
	}
	return outline, nil
}

// end makes one container final: expired if its time is up, else revoked.
func (c *cascade) end(one store.Container, reason string) error {
	c.endings[one.ID] = strings.TrimSuffix("with its ancestor "+one.Label()+": "+reason, ": ")
	if one.State != store.Active {
		return nil
	}
	step := lineage.Transition{Kind: lineage.Revoke, Reason: reason}
	if one.StateAt(c.now()) == store.Expired {
		step = lineage.Transition{Kind: lineage.Expire}
	}
	err := c.advance(one, step, lineage.Outline{})
	if errors.Is(err, lineage.ErrBroken) {
		// With its key gone nothing can be signed. A summary that disagrees with the chain grants nothing either.
		one.State = stateAfter(step.Kind)
		return c.tx.SaveContainer(one)
	}
	return err
}

func (c *cascade) advance(one store.Container, step lineage.Transition, outline lineage.Outline) error {
	head := c.heads[one.ID]
	one.Epoch = max(one.Epoch, head.Epoch)
	step.Previous, step.Cause = grant.Sum(head.Sealed), c.causes[one.Parent]
	epoch, err := c.sign(one, step, outline)
	if err == nil {
		c.epochs, c.causes[one.ID] = append(c.epochs, epoch), grant.Sum(epoch.Link.Sealed)
	}
	return err
}
