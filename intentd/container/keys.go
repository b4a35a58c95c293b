package container

import (
	"context"
	"crypto/ed25519"
	"fmt"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
)

// PublicKey returns the key that signs a container, or with no ref the one that will sign the next.
func (s *Service) PublicKey(ctx context.Context, ref string) (ed25519.PublicKey, error) {
	if ref == "" {
		return public(s.keys.Current())
	}
	c, err := s.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return public(s.keys.Find(c.Signer))
}

// RotateKey makes a new key sign the containers made from now on, and returns it.
func (s *Service) RotateKey() (ed25519.PublicKey, error) {
	return public(s.keys.Rotate())
}

func public(key ed25519.PrivateKey, err error) (ed25519.PublicKey, error) {
	if err != nil {
		return nil, err
	}
	return lineage.Public(key), nil
}

// CheckKeys fails if the store is in use with a signing key that this service lacks.
func (s *Service) CheckKeys(ctx context.Context) error {
	signers, err := view(ctx, s, (*store.Tx).Signers)
	if err == nil && len(signers) == 0 {
		return s.claimStore(ctx)
	}
	for _, id := range signers {
		if _, err := s.keys.Find(id); err != nil {
			return fmt.Errorf("the store is in use with the signing key %s, which isn't in %s\n  give every replica the same keys", id, s.keysDir())
		}
	}
	return err
}

// claimStore records the first signer. Of replicas that start together with different keys, only one gets to.
func (s *Service) claimStore(ctx context.Context) error {
	key, err := s.PublicKey(ctx, "")
	if err != nil {
		return err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		if err := tx.Exclude("signers"); err != nil {
			return err
		}
		if signers, err := tx.Signers(); err != nil || len(signers) > 0 {
			return err
		}
		return tx.AddSigner(lineage.KeyID(key))
	})
	if err != nil {
		return err
	}
	return s.CheckKeys(ctx)
}
