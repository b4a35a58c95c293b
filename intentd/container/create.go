package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
)

// ErrNameTaken marks a name that another container has.
var ErrNameTaken = errors.New("already exists")

// Create commits a container with no actor.
func (s *Service) Create(ctx context.Context, name string, proposal Proposal) (created store.Container, err error) {
	first, err := firstDraft(proposal)
	if err = errors.Join(CheckName(name), err); err == nil {
		err = s.enforceable(first)
	}
	if err != nil {
		return created, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		created, err = s.found(tx, store.Container{Name: name}, first)
		return err
	})
	return created, err
}

func firstDraft(proposal Proposal) (first draft, err error) {
	if err := wellFormed(proposal); err != nil {
		return draft{}, err
	}
	first = draft{step: lineage.Transition{Kind: lineage.Create, Reason: "from " + intentOf(proposal).File}, parts: lineage.Parts{}}
	first.outline, err = first.parts.Pack(proposal)
	return first, err
}

// Delegate commits a container within another. It keeps the parent's layers, and follows the parent's transitions.
func (s *Service) Delegate(ctx context.Context, ref, name string, proposal Proposal) (created store.Container, err error) {
	if err := errors.Join(CheckName(name), wellFormed(proposal)); err != nil {
		return created, err
	}
	err = s.decide(ctx, ref, func(parent current) (func(*store.Tx) error, error) {
		if err := beneath(proposal, parent); err != nil {
			return nil, err
		}
		own, err := parent.packBeside(proposal)
		if err != nil {
			return nil, err
		}
		reason := "from " + intentOf(proposal).File + ", within " + parent.Label()
		first := parent.next(lineage.Delegate, reason, restrict(own, inherited(parent.outline)))
		first.step.Cause = parent.history.Head()
		return func(tx *store.Tx) error {
			line, err := tx.Ancestry(parent.ID)
			if err != nil {
				return err
			}
			if len(line) >= MaxDepth {
				return fmt.Errorf("%s is %d containers deep, which is the limit: delegate from one of its ancestors", parent.Label(), MaxDepth)
			}
			if created, err = s.found(tx, store.Container{Name: name, Parent: parent.ID, Family: parent.Family}, *first); err != nil {
				return err
			}
			return s.note(tx, parent.Container, "delegated", "", "to %s", name)
		}, s.enforceable(*first)
	})
	return created, err
}

// beneath checks that a proposal stays within a parent.
func beneath(proposal Proposal, parent current) error {
	if err := withinImage(proposal, parent); err != nil {
		return err
	}
	return errors.Join(within(intentOf(proposal), Inherited(parent.terms.Authority).Layers), passesNoMore(proposal, parent))
}

// found stores a container at its first epoch. It is given the container's name and its place in a family, if any.
func (s *Service) found(tx *store.Tx, c store.Container, first draft) (store.Container, error) {
	if c.Name != "" {
		if err := tx.Exclude("name " + c.Name); err != nil {
			return store.Container{}, err
		}
	}
	if _, err := tx.Named(c.Name); err == nil {
		return store.Container{}, fmt.Errorf("container %s %w: choose another name, or \"intentd rm %[1]s\"", c.Name, ErrNameTaken)
	} else if !errors.Is(err, store.ErrNotFound) {
		return store.Container{}, err
	}
	key, err := s.keys.Current()
	if err != nil {
		return store.Container{}, err
	}
	c.ID, c.Signer, c.Created = newID(), lineage.KeyID(lineage.Public(key)), s.now()
	c.Family = cmp.Or(c.Family, c.ID)
	epoch, err := s.sign(c, first.step, first.outline)
	if err == nil {
		err = tx.AddEpochs(epoch)
	}
	if err == nil {
		err = tx.AddParts(c, first.outline.Needs(), first.parts)
	}
	if err != nil {
		return store.Container{}, err
	}
	return epoch.Container, tx.AddSigner(c.Signer)
}

// CheckName refuses a name that could be mistaken for a flag or an id, or that would need quoting.
func CheckName(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch {
	case name == "" || len(name) > MaxName || strings.Trim(name[:1], alphanumeric) != "" || strings.Trim(name, alphanumeric+"._-") != "":
		return fmt.Errorf("%.80q can't be a name: use up to %d letters, digits, dots, dashes and underscores, and start with a letter or digit",
			name, MaxName)
	case len(name) >= store.ShortID && strings.Trim(name, "0123456789abcdef") == "":
		return fmt.Errorf("%q can't be a name: it would be mistaken for an id", name)
	}
	return nil
}
