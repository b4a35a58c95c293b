package container

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
)

// A draft is an epoch that is still to be signed. Its step has a kind and a reason.
type draft struct {
	step    lineage.Transition
	outline lineage.Outline
	parts   lineage.Parts
}

// sign makes a container's next epoch, for the caller to store. The step must say what it follows.
func (s *Service) sign(c store.Container, step lineage.Transition, outline lineage.Outline) (store.Epoch, error) {
	key, err := s.keys.Find(c.Signer)
	if err != nil {
		return store.Epoch{}, damaged(c, err)
	}
	c.Epoch++
	step.Container, step.Name, step.Parent, step.Epoch, step.Root, step.Time = c.ID, c.Name, c.Parent, c.Epoch, c.Root, s.now()
	link, err := step.Sign(key, outline)
	c.State, c.Root = stateAfter(step.Kind), step.Root
	if !step.Kind.Final() {
		c.Objective, c.Expires = outline.Objective, outline.Expiry()
	}
	entry := store.Entry{Time: step.Time, Kind: string(step.Kind), Epoch: c.Epoch, Text: step.Reason, Transition: true}
	return store.Epoch{Container: c, Link: link, Entry: entry}, err
}

// errMoved says that a container changed between the check of a proposal and its commit.
var errMoved = errors.New("the container has changed")

// decide prepares a change from a container's current state, and commits it if that state still holds. Bounding can be
// slow, and doing it outside the transaction keeps it from holding up a revocation.
func (s *Service) decide(ctx context.Context, ref string, prepare func(current) (commit func(*store.Tx) error, err error)) error {
	queue := flock.New(filepath.Join(s.dir, "overtaken.lock"))
	defer queue.Close()
	for {
		now, err := s.read(ctx, ref)
		if err != nil {
			return err
		}
		commit, err := prepare(now)
		if err != nil || commit == nil {
			return err
		}
		err = s.store.Update(ctx, func(tx *store.Tx) error {
			locked, err := tx.Lock(now.ID)
			if err != nil {
				return err
			}
			// A revocation that can't be signed changes the state alone.
			if locked.Epoch != now.Epoch || locked.State != now.State || passed(now.terms.Authority.Expiry(), s.now()) {
				return errMoved
			}
			return commit(tx)
		})
		if !errors.Is(err, errMoved) {
			return err
		}
		// If all that were overtaken tried again at once, all but one would work for nothing again. Nothing else depends
		// on the queue, so one that doesn't get its turn goes on without.
		turn, cancel := context.WithTimeout(ctx, queuePatience)
		_, _ = queue.TryLockContext(turn, maxWaitStep)
		cancel()
		ref = now.ID
	}
}

// note adds to a container's log.
func (s *Service) note(tx *store.Tx, c store.Container, kind, actor, format string, args ...any) error {
	return tx.Append(c.ID, store.Entry{Time: s.now(), Kind: kind, Epoch: c.Epoch, Actor: actor, Text: clip(fmt.Sprintf(format, args...))})
}

func clip(text string) string {
	const more = "…"
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText-len(more)], "") + more
}
