package container

import (
	"context"
	"fmt"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// ExportGrant returns the opaque form of a container's current epoch, for a node to carry.
func (s *Service) ExportGrant(ctx context.Context, ref, step string) ([]byte, error) {
	now, err := s.read(ctx, ref)
	if err != nil {
		return nil, err
	}
	news, err := issue(now, step)
	return news.Grant, err
}

// issue signs the current epoch's grant, for one step of the plan or for the whole intent.
func issue(now current, stepName string) (News, error) {
	whole := grant.Grant{
		Claims:    grant.Claims{Container: now.ID, Epoch: now.Epoch, Chain: now.history.Chain, Root: now.Root, Step: stepName},
		Authority: now.terms.Authority,
	}
	whole.Authority.Layers = slices.Clone(whole.Authority.Layers)
	for i := range whole.Authority.Layers {
		whole.Authority.Layers[i].Text = ""
	}
	if stepName != "" {
		step, err := resolve.FindStep(now.terms.Plan, stepName)
		if err != nil {
			return News{}, fmt.Errorf("container %s: %w", now.Label(), err)
		}
		whole.Authority.Layers = append(whole.Authority.Layers, step.Layer)
	}
	signed, err := whole.Sign(now.key)
	return News{Grant: signed, Image: now.terms.Image, Env: now.terms.Env}, err
}

// Ticket signs one bind for a live actor. It refuses a grant older than the epoch that the actor has acknowledged: for
// any later one, a transition that replaced it is still waiting.
func (s *Service) Ticket(ctx context.Context, hold Hold, signedGrant []byte, nonce grant.Nonce, payload grant.Digest) ([]byte, error) {
	return view(ctx, s, func(tx *store.Tx) ([]byte, error) {
		actor, err := holding(tx, hold)
		if err != nil {
			return nil, err
		}
		c, err := s.active(tx, actor.Container)
		if err != nil {
			return nil, err
		}
		key, err := s.keys.Find(c.Signer)
		if err != nil {
			return nil, err
		}
		claims, err := grant.OpenClaims(lineage.Public(key), signedGrant)
		switch {
		case err != nil:
			return nil, err
		case claims.Container != c.ID || claims.Step != actor.Step:
			return nil, fmt.Errorf("grant: %w", grant.ErrContainer)
		case claims.Epoch < actor.Epoch:
			return nil, fmt.Errorf("grant: %w", grant.ErrStale)
		}
		return grant.Ticket{Nonce: nonce, Grant: grant.Sum(signedGrant), Payload: payload}.Sign(key)
	})
}
