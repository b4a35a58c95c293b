package store

import (
	"database/sql"

	"github.com/intentd/intentd/intentd/lineage"
)

// Epoch is all that a transition writes.
type Epoch struct {
	// Container is the summary at that epoch.
	Container Container
	Link      lineage.Link
	Entry     Entry
}

// AddEpochs stores transitions, one for a container. The key refuses a second one to an epoch, so the store can't fork.
func (t *Tx) AddEpochs(epochs ...Epoch) error {
	containers, links, entries := make([]Container, len(epochs)), make([][]any, len(epochs)), map[string][]Entry{}
	for i, epoch := range epochs {
		c := epoch.Container
		t.Announce(EpochOf(c.ID))
		containers[i], links[i], entries[c.ID] = c, []any{c.ID, int64(c.Epoch), epoch.Link.Sealed, epoch.Link.Terms}, []Entry{epoch.Entry}
	}
	if err := t.saveContainers(containers); err != nil {
		return err
	}
	if err := t.insert("transitions (container, epoch, sealed, terms)", "", links); err != nil {
		return err
	}
	return t.appendEach(entries)
}

// Head is a container's latest transition. Stored counts all that the container has: as many as Epoch, if none is lost.
type Head struct {
	lineage.Link
	Epoch, Stored uint64
}

// Heads returns the head of each of some containers.
func (t *Tx) Heads(ids []string) (map[string]Head, error) {
	heads := make(map[string]Head, len(ids))
	err := t.Each(func(rows *sql.Rows) error {
		var id string
		var head Head
		err := rows.Scan(&id, &head.Epoch, &head.Sealed, &head.Terms, &head.Stored)
		heads[id] = head
		return err
	}, `SELECT id, latest.epoch, sealed, terms, (SELECT count(*) FROM transitions WHERE container = id)
		FROM containers JOIN transitions AS latest
		ON latest.container = id AND latest.epoch = (SELECT max(epoch) FROM transitions WHERE container = id)
		WHERE id = ANY($1)`, ids)
	return heads, err
}

// Links returns a container's transitions, with their outlines.
func (t *Tx) Links(container string) ([]lineage.Link, error) {
	return collect(t, func(rows *sql.Rows) (link lineage.Link, err error) {
		err = rows.Scan(&link.Sealed, &link.Terms)
		return link, err
	}, "SELECT sealed, terms FROM transitions WHERE container = $1 ORDER BY epoch", container)
}

// Sealed returns a container's transitions from an epoch on.
func (t *Tx) Sealed(container string, from uint64) ([][]byte, error) {
	return collect(t, scanValue[[]byte],
		"SELECT sealed FROM transitions WHERE container = $1 AND epoch >= $2 ORDER BY epoch", container, int64(from))
}

// OutlineAt returns the encoded outline of one epoch.
func (t *Tx) OutlineAt(container string, epoch uint64) (terms []byte, err error) {
	err = t.QueryRow("SELECT terms FROM transitions WHERE container = $1 AND epoch = $2", container, int64(epoch)).Scan(&terms)
	return terms, t.store.failed(err)
}
