package container

import (
	"context"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
)

// Verify checks everything that was signed about a container, and that the store's summary agrees.
func (s *Service) Verify(ctx context.Context, ref string) (lineage.Audit, error) {
	now, record, err := s.record(ctx, ref)
	if err != nil {
		return lineage.Audit{}, err
	}
	audit, err := record.Verify(lineage.Public(now.key))
	if err == nil && (audit.Objective != now.Objective || audit.Expires.UnixMicro() != now.Expires.UnixMicro()) {
		err = errSummary
	}
	if err != nil {
		return lineage.Audit{}, damaged(now.Container, err)
	}
	return audit, nil
}

// Export returns a container's record, which lineage.VerifyExport checks with the public key alone.
func (s *Service) Export(ctx context.Context, ref string) ([]byte, error) {
	now, record, err := s.record(ctx, ref)
	if err != nil {
		return nil, err
	}
	return record.Export(now.key)
}

func (s *Service) record(ctx context.Context, ref string) (now current, record lineage.Record, err error) {
	err = s.store.View(ctx, func(tx *store.Tx) error {
		c, err := tx.Find(ref)
		if err != nil {
			return err
		}
		if now, err = s.replay(tx, c); err != nil {
			return err
		}
		if record.Links, err = tx.Links(c.ID); err != nil {
			return err
		}
		if record.Parts, err = tx.Parts(c, now.history.Needs(record.Links)); err != nil {
			return err
		}
		actors, err := tx.Actors(c.ID)
		record.Snapshots = map[string][]byte{}
		for _, actor := range actors {
			if actor.Snapshot != nil || actor.State == store.Suspended {
				record.Snapshots[actor.ID] = actor.Snapshot
			}
		}
		return err
	})
	return now, record, err
}
