package store

import (
	"maps"
	"slices"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Entry is one line of a container's log.
type Entry struct {
	// Sequence counts a container's entries from 1. A gap is where old ones were dropped.
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"time"`
	Kind     string    `json:"kind"`
	Epoch    uint64    `json:"epoch"`
	Actor    string    `json:"actor,omitempty"`
	Text     string    `json:"text,omitempty"`
	// Transition marks the entries that are never dropped.
	Transition bool            `json:"transition,omitempty"`
	Refusal    *refine.Refusal `json:"refusal,omitempty"`
}

// Append adds to a container's log, and drops what is too old. Lock the container first.
func (t *Tx) Append(container string, entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	return t.appendEach(map[string][]Entry{container: entries})
}

func (t *Tx) appendEach(entries map[string][]Entry) error {
	ids := slices.Collect(maps.Keys(entries))
	last, err := byID[int64](t, "SELECT id, (SELECT coalesce(max(sequence), 0) FROM log WHERE container = id) FROM containers WHERE id = ANY($1)", ids)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, id := range ids {
		t.Announce(LogOf(id))
		for _, entry := range entries[id] {
			last[id]++
			entry.Sequence = last[id]
			detail, err := grant.Marshal(entry)
			if err != nil {
				return err
			}
			permanent := 0
			if entry.Transition {
				permanent = 1
			}
			rows = append(rows, []any{id, entry.Sequence, permanent, detail})
		}
	}
	err = t.insert("log (container, sequence, permanent, detail)", "", rows)
	for id, sequence := range last {
		if sequence > MaxLogEntries && err == nil {
			_, err = t.Exec("DELETE FROM log WHERE container = $1 AND permanent = 0 AND sequence <= $2", id, sequence-MaxLogEntries)
		}
	}
	return err
}

// Log returns up to limit of a container's entries that come after a sequence number.
func (t *Tx) Log(container string, after int64, limit int) ([]Entry, error) {
	return collect(t, scanDetail[Entry],
		"SELECT detail FROM log WHERE container = $1 AND sequence > $2 ORDER BY sequence LIMIT $3", container, after, limit)
}
