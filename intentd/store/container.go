package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/intentd/intentd/vsockd/grant"
)

// ErrNotFound marks a container or an actor that the store doesn't hold.
var ErrNotFound = errors.New("not found")

// State is where a container is in its life.
type State string

// Revoked and Expired are final.
const (
	Active  State = "active"
	Revoked State = "revoked"
	Expired State = "expired"
)

// Container is the summary of a container that listings show. Its authority comes from its signed transitions alone.
type Container struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	// Family is the id of the topmost ancestor, or the container's own.
	Family    string       `json:"-"`
	Signer    string       `json:"signer"`
	Objective string       `json:"objective"`
	State     State        `json:"state"`
	Epoch     uint64       `json:"epoch"`
	Root      grant.Digest `json:"root"`
	Created   time.Time    `json:"created"`
	Expires   time.Time    `json:"expires,omitzero"`
}

// Label is what to call the container: its name, or else the start of its id.
func (c Container) Label() string { return cmp.Or(c.Name, Short(c.ID)) }

// StateAt allows for an expiry that nothing has recorded yet.
func (c Container) StateAt(now time.Time) State {
	if c.State == Active && !c.Expires.IsZero() && !now.Before(c.Expires) {
		return Expired
	}
	return c.State
}

// IDs lists the containers' ids.
func IDs(containers []Container) []string {
	ids := make([]string, len(containers))
	for i := range containers {
		ids[i] = containers[i].ID
	}
	return ids
}

// Short returns as much of an id as is shown.
func Short(id string) string { return id[:min(len(id), ShortID)] }

const selectContainers = `SELECT id, coalesce(name, ''), coalesce(parent, ''), family, signer, objective, state, epoch,
	root, created, expires FROM containers `

func scanContainer(rows *sql.Rows) (Container, error) {
	var c Container
	var objective, root sql.RawBytes
	var epoch, created, expires int64
	err := rows.Scan(&c.ID, &c.Name, &c.Parent, &c.Family, &c.Signer, &objective, (*string)(&c.State), &epoch,
		&root, &created, &expires)
	copy(c.Root[:], root)
	c.Objective, c.Epoch, c.Created = string(objective), uint64(epoch), time.UnixMicro(created).UTC()
	c.Expires = expiryOf(expires)
	return c, err
}

func expiryOf(column int64) time.Time {
	if column == 0 {
		return time.Time{}
	}
	return time.UnixMicro(column).UTC()
}

func (t *Tx) containers(clause string, args ...any) ([]Container, error) {
	return collect(t, scanContainer, selectContainers+clause, args...)
}

// Containers lists every container, oldest first.
func (t *Tx) Containers() ([]Container, error) {
	var count int // A list that grew as it was read would be copied many times.
	if err := t.QueryRow("SELECT count(*) FROM containers").Scan(&count); err != nil {
		return nil, t.store.failed(err)
	}
	all := make([]Container, 0, count)
	err := t.Each(func(rows *sql.Rows) error {
		c, err := scanContainer(rows)
		all = append(all, c)
		return err
	}, selectContainers)
	slices.SortFunc(all, func(a, b Container) int { return a.Created.Compare(b.Created) })
	return all, err
}

// Container returns the container with an id.
func (t *Tx) Container(id string) (Container, error) {
	found, err := t.containers("WHERE id = $1", id)
	return only(found, err, id)
}

// ContainersAmong returns those that exist of the containers with some ids, newest first.
func (t *Tx) ContainersAmong(ids []string) ([]Container, error) {
	return t.containers("WHERE id = ANY($1) ORDER BY created DESC, id DESC", ids)
}

// Named returns the container with a name.
func (t *Tx) Named(name string) (Container, error) {
	if !utf8.ValidString(name) || strings.Contains(name, "\x00") { // PostgreSQL can't even compare these.
		return only(nil, nil, name)
	}
	found, err := t.containers("WHERE name = $1", name)
	return only(found, err, name)
}

// Find returns the container with a name, or else the one whose id starts that way.
func (t *Tx) Find(ref string) (Container, error) {
	named, err := t.Named(ref)
	if !errors.Is(err, ErrNotFound) || len(ref) < MinPrefix || !hexadecimal(ref) {
		return named, err
	}
	found, err := t.containers("WHERE id BETWEEN $1 AND $2 LIMIT 2", ref, ref+strings.Repeat("f", grant.IDLength))
	return only(found, err, ref)
}

func only(found []Container, err error, ref string) (Container, error) {
	switch {
	case err != nil:
		return Container{}, err
	case len(found) == 0:
		return Container{}, fmt.Errorf("container %.80q %w: \"intentd ps\" lists them", ref, ErrNotFound)
	case len(found) > 1:
		return Container{}, fmt.Errorf("several containers' ids start with %q: type more of it", ref)
	}
	return found[0], nil
}

// Unnamed lists up to limit containers that have no name, newest first, after skipping some.
func (t *Tx) Unnamed(skip, limit int) ([]Container, error) {
	return t.containers("WHERE name IS NULL ORDER BY created DESC LIMIT $1 OFFSET $2", limit, skip)
}

// SaveContainer adds a container, or updates what a transition can change.
func (t *Tx) SaveContainer(c Container) error { return t.saveContainers([]Container{c}) }

func (t *Tx) saveContainers(containers []Container) error {
	orNull := func(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }
	rows := make([][]any, len(containers))
	for i, c := range containers {
		var expires int64
		if !c.Expires.IsZero() {
			expires = c.Expires.UnixMicro()
		}
		rows[i] = []any{
			c.ID, orNull(c.Name), orNull(c.Parent), c.Family, c.Signer, []byte(c.Objective), string(c.State), int64(c.Epoch), c.Root[:],
			c.Created.UnixMicro(), expires,
		}
	}
	return t.insert("containers (id, name, parent, family, signer, objective, state, epoch, root, created, expires)",
		`ON CONFLICT (id) DO UPDATE SET objective = excluded.objective, state = excluded.state, epoch = excluded.epoch,
		root = excluded.root, expires = excluded.expires`, rows)
}

// DeleteContainers removes containers, and every row that belongs to them. Their delegates must be among them.
func (t *Tx) DeleteContainers(ids []string) error {
	for _, id := range ids {
		t.Announce(LogOf(id))
	}
	_, err := t.Exec("DELETE FROM containers WHERE id = ANY($1)", ids)
	return err
}

// CountContainers counts the containers in each recorded state.
func (t *Tx) CountContainers() (map[State]int, error) {
	counts := map[State]int{}
	err := t.Each(func(rows *sql.Rows) error {
		var state State
		var count int
		err := rows.Scan(&state, &count)
		counts[state] = count
		return err
	}, "SELECT state, count(*) FROM containers GROUP BY state")
	return counts, err
}
