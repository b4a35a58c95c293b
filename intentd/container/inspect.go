package container

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// Inspection is all that a person wants to see of one container.
type Inspection struct {
	Detail
	// Ancestors has the topmost first.
	Ancestors []store.Container
	// Terms are the verified terms of TermsEpoch.
	Terms      lineage.Terms
	TermsEpoch uint64
	Summary
}

// Summary is the latest of a container's log, the latest first.
type Summary struct {
	Refusals         []Repeated
	Epochs, Activity []store.Entry
	// Refused counts all the refusals in the log.
	Refused int
}

// Repeated is a refusal, and how often the log has it.
type Repeated struct {
	Latest store.Entry
	Count  int
}

// Inspect works on a container that has ended too. Epoch zero stands for the last that granted anything.
func (s *Service) Inspect(ctx context.Context, ref string, epoch uint64) (found Inspection, err error) {
	if found.Detail, err = s.Describe(ctx, ref); err != nil {
		return found, err
	}
	err = s.store.View(ctx, func(tx *store.Tx) error {
		line, err := tx.Ancestry(found.ID)
		if err != nil {
			return err
		}
		if found.Terms, found.TermsEpoch, err = s.termsAt(tx, line[0], epoch); err != nil {
			return err
		}
		slices.Reverse(line)
		found.Ancestors = line[:len(line)-1]
		return nil
	})
	if err == nil {
		found.Summary, err = s.summarise(ctx, found.ID)
	}
	return found, err
}

func (s *Service) termsAt(tx *store.Tx, c store.Container, epoch uint64) (lineage.Terms, uint64, error) {
	now, err := s.replay(tx, c)
	if err != nil {
		return lineage.Terms{}, 0, err
	}
	last := c.Epoch
	if now.history.Last().Kind.Final() {
		last--
	}
	if epoch = cmp.Or(epoch, last); epoch > last {
		return lineage.Terms{}, 0, fmt.Errorf("container %s has an intent at epochs 1 to %d, not at %d", c.Label(), last, epoch)
	}
	encoded, err := tx.OutlineAt(c.ID, epoch)
	if err != nil {
		return lineage.Terms{}, 0, err
	}
	outline, err := now.history.Transitions[epoch-1].OpenOutline(encoded)
	if err != nil {
		return lineage.Terms{}, 0, damaged(c, err)
	}
	terms, _, err := unpack(tx, c, outline)
	return terms, epoch, err
}

func (s *Service) summarise(ctx context.Context, id string) (summary Summary, err error) {
	distinct := map[refine.Refusal]Repeated{}
	err = s.Log(ctx, id, false, func(entries []store.Entry) error {
		for _, entry := range entries {
			switch {
			case entry.Refusal != nil:
				same := *entry.Refusal
				same.Fix = nil
				distinct[same] = Repeated{entry, distinct[same].Count + 1}
				summary.Refused++
			case entry.Transition:
				summary.Epochs = append(summary.Epochs, entry)
			default:
				summary.Activity = append(summary.Activity, entry)
			}
		}
		return nil
	})
	refusals := slices.SortedFunc(maps.Values(distinct), func(a, b Repeated) int { return cmp.Compare(a.Latest.Sequence, b.Latest.Sequence) })
	summary.Refusals = latestFirst(refusals, InspectedRefusals)
	summary.Epochs, summary.Activity = latestFirst(summary.Epochs, inspectedEpochs), latestFirst(summary.Activity, inspectedEntries)
	return summary, err
}

func latestFirst[T any](oldestFirst []T, limit int) []T {
	slices.Reverse(oldestFirst)
	return oldestFirst[:min(limit, len(oldestFirst))]
}
