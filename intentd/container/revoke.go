package container

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/intentd/store"
)

// Revoke ends a container and all beneath it for good, and returns once every actor there is gone.
// Repeating it waits again.
func (s *Service) Revoke(ctx context.Context, ref, reason string, deadline time.Duration) (Report, error) {
	ended, err := s.commitRevocation(ctx, ref, reason)
	if err == nil {
		return s.awaitEpoch(ctx, ended, deadline)
	}
	running, viewErr := view(ctx, s, func(tx *store.Tx) (reach, error) { return reachOf(tx, ref) })
	if viewErr != nil {
		return Report{}, err
	}

	// An actor may be what is in the way: by filling the disk, or by being stopped while it has the store locked.
	var killed []Answer
	for _, actor := range running.actors {
		if answer, err := s.kill(ctx, actor, "its container's revocation could not be recorded"); err == nil {
			killed = append(killed, answer)
		}
	}
	if ended, err = s.commitRevocation(ctx, ref, reason); err != nil {
		return Report{Container: running.containers[0], Answers: killed},
			fmt.Errorf("%s is NOT revoked, and can be used again: %w\n  put that right, then revoke it again", running.containers[0].Label(), err)
	}
	report, err := s.awaitEpoch(ctx, ended, deadline)
	report.Answers = append(report.Answers, killed...)
	return report, err
}

// RevokeEach revokes containers and reports on them in order. It doesn't leave the rest running while it waits for an
// actor that is slow or cut off.
func RevokeEach(ctx context.Context, containers Operations, refs []string, reason string, deadline time.Duration,
	report func(Report, error) error,
) (failures error) {
	previous := make(chan struct{})
	close(previous)
	for _, ref := range refs {
		turn, returned, reported := previous, make(chan struct{}), make(chan struct{})
		previous = reported
		go func() {
			defer close(reported)
			answer, err := containers.Revoke(ctx, ref, reason, deadline)
			close(returned)
			<-turn
			failures = errors.Join(failures, report(answer, err))
		}()
		select {
		case <-returned:
		case <-time.After(revokeHeadStart):
		}
	}
	<-previous
	return failures
}

func (s *Service) commitRevocation(ctx context.Context, ref, reason string) (ended reach, err error) {
	err = s.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
		top, err := lockRef(tx, ref)
		if err != nil {
			return err
		}
		if err := s.endTree(tx, top, clip(reason)); err != nil {
			return err
		}
		ended, err = reachOf(tx, top.ID)
		return err
	})
	return ended, err
}

// recordExpiry passes an error on. If that reports an expiry it first writes it down, after which setting the clock
// back revives nothing.
func (s *Service) recordExpiry(ctx context.Context, ref string, cause error) error {
	if !errors.Is(cause, ErrExpired) {
		return cause
	}
	// The answer is the same if this fails, and the next use tries again.
	_ = s.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
		c, err := lockRef(tx, ref)
		if err != nil || c.StateAt(s.now()) != store.Expired {
			return err
		}
		return s.endTree(tx, c, "")
	})
	return cause
}
