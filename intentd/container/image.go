package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
)

// sameImage keeps a family on one root. Its layers name files by path, and in another root those are other files.
func sameImage(proposal Proposal, outer current) error {
	if proposal.Image == outer.terms.Image {
		return nil
	}
	const none = "the host's /usr"
	return fmt.Errorf("the root of %s is %s, and can't become %s\n  keep that root, or create another container",
		outer.Label(), cmp.Or(outer.terms.Image, none), cmp.Or(proposal.Image, none))
}

// withinImage checks what the layers can't, for a delegate.
func withinImage(proposal Proposal, parent current) error {
	if err := sameImage(proposal, parent); err != nil || proposal.Image == "" {
		return err
	}
	if err := resolve.SharesWithin(proposal.Authority.Baseline, parent.terms.Authority.Baseline); err != nil {
		return fmt.Errorf("%s exceeds %s: %w", intentOf(proposal).File, parent.Label(), err)
	}
	return nil
}

// Images returns the ids of the images that containers can still run.
func (s *Service) Images(ctx context.Context) (map[string]bool, error) {
	return view(ctx, s, func(tx *store.Tx) (map[string]bool, error) {
		all, err := tx.Containers()
		if err != nil {
			return nil, err
		}
		all = slices.DeleteFunc(all, func(c store.Container) bool { return c.State != store.Active })
		heads, err := tx.Heads(store.IDs(all))
		ids := map[string]bool{}
		for _, c := range all {
			switch outline, err := s.outlineAt(c, heads[c.ID]); {
			case err == nil:
				ids[outline.Image] = true
			case !errors.Is(err, ErrExpired) && !errors.Is(err, lineage.ErrBroken): // Those run nothing.
				return nil, err
			}
		}
		return ids, err
	})
}

// Image returns the id of a container's image, which is empty for the host's /usr.
func (s *Service) Image(ctx context.Context, ref string) (string, error) {
	return view(ctx, s, func(tx *store.Tx) (string, error) {
		c, err := tx.Find(ref)
		if err != nil {
			return "", err
		}
		heads, err := tx.Heads([]string{c.ID})
		if err != nil {
			return "", err
		}
		outline, err := s.outlineAt(c, heads[c.ID])
		return outline.Image, err
	})
}
