package container

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// Why a container grants nothing. Errors that wrap them also say when and why.
var (
	ErrRevoked = errors.New("revoked")
	ErrExpired = errors.New("expired")
)

// current is a container whose history and terms have been verified, and that still grants something.
type current struct {
	store.Container
	key     ed25519.PrivateKey
	history lineage.History
	// The terms are what the outline and its parts unpack to.
	outline lineage.Outline
	parts   lineage.Parts
	terms   lineage.Terms
}

// Terms returns a container's verified current terms. It fails with ErrRevoked or ErrExpired once they grant nothing.
func (s *Service) Terms(ctx context.Context, ref string) (lineage.Terms, error) {
	now, err := s.read(ctx, ref)
	return now.terms, err
}

// TermsIn is Terms within a transaction.
func (s *Service) TermsIn(tx *store.Tx, c store.Container) (lineage.Terms, error) {
	now, err := s.load(tx, c)
	return now.terms, err
}

// read loads a container in a transaction of its own.
func (s *Service) read(ctx context.Context, ref string) (current, error) {
	now, err := view(ctx, s, func(tx *store.Tx) (current, error) {
		found, err := tx.Find(ref)
		if err != nil {
			return current{}, err
		}
		return s.load(tx, found)
	})
	return now, s.recordExpiry(ctx, ref, err)
}

// load decides from what is signed, and never from the summary alone.
func (s *Service) load(tx *store.Tx, summary store.Container) (current, error) {
	now, err := s.replay(tx, summary)
	if err != nil {
		return current{}, err
	}
	encoded, err := tx.OutlineAt(summary.ID, summary.Epoch)
	if err != nil {
		return current{}, err
	}
	if now.outline, err = s.granting(summary, now.history.Last(), encoded); err != nil {
		return current{}, err
	}
	now.terms, now.parts, err = unpack(tx, summary, now.outline)
	return now, err
}

// outlineAt is load for a caller that has many containers, and grants nothing: it verifies only the latest transition.
func (s *Service) outlineAt(summary store.Container, head store.Head) (lineage.Outline, error) {
	key, err := s.keys.Find(summary.Signer)
	if err != nil {
		return lineage.Outline{}, damaged(summary, err)
	}
	last, err := lineage.OpenTransition(lineage.Public(key), head.Sealed)
	if err == nil && (!summarises(summary, last) || head.Stored != last.Epoch) {
		err = errSummary
	}
	if err != nil {
		return lineage.Outline{}, damaged(summary, err)
	}
	return s.granting(summary, last, head.Terms)
}

// granting opens the outline of a container's latest transition, or says why the container has ended.
func (s *Service) granting(summary store.Container, last lineage.Transition, encoded []byte) (lineage.Outline, error) {
	if last.Kind == lineage.Revoke {
		return lineage.Outline{}, revokedError(summary, last)
	}
	if last.Kind == lineage.Expire {
		return lineage.Outline{}, expiredError(summary.Label(), summary.Expires)
	}
	outline, err := last.OpenOutline(encoded)
	if err != nil {
		return lineage.Outline{}, damaged(summary, err)
	}
	if expiry := outline.Expiry(); passed(expiry, s.now()) {
		return lineage.Outline{}, expiredError(summary.Label(), expiry)
	}
	return outline, nil
}

func unpack(tx *store.Tx, c store.Container, outline lineage.Outline) (lineage.Terms, lineage.Parts, error) {
	parts, err := tx.Parts(c, outline.Needs())
	if err != nil {
		return lineage.Terms{}, nil, err
	}
	terms, err := parts.Unpack(outline)
	if err != nil {
		return lineage.Terms{}, nil, damaged(c, err)
	}
	return terms, parts, nil
}

var errSummary = fmt.Errorf("%w: it disagrees with the store's summary", lineage.ErrBroken)

// replay verifies a container's chain, and that the summary is the chain's.
func (s *Service) replay(tx *store.Tx, summary store.Container) (current, error) {
	key, err := s.keys.Find(summary.Signer)
	if err != nil {
		return current{}, damaged(summary, err)
	}
	sealed, err := tx.Sealed(summary.ID, 1)
	if err != nil {
		return current{}, err
	}
	history, err := lineage.Replay(lineage.Public(key), sealed)
	if err != nil {
		return current{}, damaged(summary, err)
	}
	if !summarises(summary, history.Last()) {
		return current{}, damaged(summary, errSummary)
	}
	return current{Container: summary, key: key, history: history}, nil
}

func summarises(summary store.Container, last lineage.Transition) bool {
	return last.Container == summary.ID && last.Name == summary.Name && last.Parent == summary.Parent &&
		last.Epoch == summary.Epoch && last.Root == summary.Root && stateAfter(last.Kind) == summary.State
}

func stateAfter(kind lineage.Kind) store.State {
	switch kind {
	case lineage.Revoke:
		return store.Revoked
	case lineage.Expire:
		return store.Expired
	default:
		return store.Active
	}
}

func passed(expiry, now time.Time) bool { return !expiry.IsZero() && !now.Before(expiry) }

func damaged(c store.Container, cause error) error {
	return fmt.Errorf("container %s: %w", c.Label(), cause)
}

func revokedError(c store.Container, by lineage.Transition) error {
	err := fmt.Errorf("container %s was %w at %s (epoch %d)", c.Label(), ErrRevoked, clock(by.Time), by.Epoch)
	if by.Reason != "" {
		return fmt.Errorf("%w: %s", err, refine.Printable(by.Reason))
	}
	return err
}

func expiredError(label string, at time.Time) error {
	return fmt.Errorf("container %s %w at %s", label, ErrExpired, clock(at))
}

func clock(at time.Time) string { return at.Local().Format(time.RFC3339) }

// active returns a container's summary, or says why it has ended.
func (s *Service) active(tx *store.Tx, id string) (store.Container, error) {
	c, err := tx.Container(id)
	if err == nil && c.StateAt(s.now()) != store.Active {
		_, err = s.load(tx, c)
	}
	return c, err
}
