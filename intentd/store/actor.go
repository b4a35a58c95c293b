package store

import (
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/vsockd/grant"
)

// ActorState is where an actor is in its life.
type ActorState string

// Lost is the state of an actor whose process died without a word.
const (
	Starting  ActorState = "starting"
	Running   ActorState = "running"
	Suspended ActorState = "suspended"
	Exited    ActorState = "exited"
	Lost      ActorState = "lost"
)

// Live reports whether a process holds authority for the actor.
func (s ActorState) Live() bool { return s == Starting || s == Running }

// Finished reports whether the actor will never run again.
func (s ActorState) Finished() bool { return s == Exited || s == Lost }

// Actor is an actor or a gate.
type Actor struct {
	ID        string     `json:"id"`
	Container string     `json:"container"`
	Gate      bool       `json:"gate,omitempty"`
	Step      string     `json:"step,omitempty"`
	Command   []string   `json:"command"`
	State     ActorState `json:"state"`
	// Epoch is the latest that it has acknowledged, and Notes what it said then.
	Epoch uint64   `json:"epoch"`
	Notes []string `json:"notes,omitempty"`
	// Status and Reason say how it exited.
	Status  int       `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`

	// An actor on this machine has a Process. One on a Node has a Lease, which it was last Seen to renew.
	Process Process       `json:"process,omitzero"`
	Node    string        `json:"node,omitempty"`
	Lease   time.Duration `json:"-" cbor:"lease,omitempty"`
	Seen    time.Time     `json:"seen,omitzero"`

	// Session is new at each registration, so that a process from before a resume can't speak for the actor.
	Session string `json:"-" cbor:"session"`
	// Request is the latest of Requests that commands have made. Declined says why it was not carried out.
	Request  string `json:"-" cbor:"request,omitempty"`
	Requests uint64 `json:"-" cbor:"requests,omitempty"`
	Declined string `json:"declined,omitempty"`
	// Snapshot is the sealed record of the snapshot that the actor may resume from.
	Snapshot []byte `json:"-" cbor:"snapshot,omitempty"`
}

// Process identifies one process for all time, which a pid alone doesn't.
type Process struct {
	PID int `json:"pid"`
	// Started counts clock ticks since Boot. It and PID hold only within Namespaces.
	Started    uint64 `json:"-" cbor:"started"`
	Boot       string `json:"-" cbor:"boot"`
	Namespaces string `json:"-" cbor:"namespaces"`
}

// Remote reports whether the actor reaches the store through a server.
func (a Actor) Remote() bool { return a.Lease > 0 }

// Label is what to call the actor.
func (a Actor) Label() string {
	if a.Gate {
		return "gate " + Short(a.ID)
	}
	return "actor " + Short(a.ID)
}

func scanDetail[T any](rows *sql.Rows) (value T, err error) {
	var detail sql.RawBytes
	if err = rows.Scan(&detail); err == nil {
		err = grant.Unmarshal(detail, &value)
	}
	return value, err
}

// Actor returns the actor with an id.
func (t *Tx) Actor(id string) (Actor, error) {
	found, err := collect(t, scanDetail[Actor], "SELECT detail FROM actors WHERE id = $1", id)
	if err != nil {
		return Actor{}, err
	}
	if len(found) == 0 {
		return Actor{}, fmt.Errorf("actor %q %w", Short(id), ErrNotFound)
	}
	return found[0], nil
}

// Stage is a set of actors' states, as SQL lists them.
type Stage string

// The stages. Live and Finished agree with the methods of ActorState.
const (
	Live       = Stage("'" + Starting + "', '" + Running + "'")
	Unfinished = Live + Stage(", '"+Suspended+"'")
	Finished   = Stage("'" + Exited + "', '" + Lost + "'")
)

// actors sorts for itself, since a database might choose the wrong index to save a sort.
func (t *Tx) actors(condition string, args ...any) ([]Actor, error) {
	actors, err := collect(t, scanDetail[Actor], "SELECT detail FROM actors WHERE "+condition, args...)
	slices.SortFunc(actors, func(a, b Actor) int { return a.Started.Compare(b.Started) })
	return actors, err
}

// Actors lists some containers' actors. This and the other lists have the oldest first.
func (t *Tx) Actors(containers ...string) ([]Actor, error) {
	return t.actors("container = ANY($1)", containers)
}

// ActorsAt lists some containers' actors at one stage.
func (t *Tx) ActorsAt(stage Stage, containers ...string) ([]Actor, error) {
	return t.actors("state IN ("+string(stage)+") AND container = ANY($1)", containers)
}

// AllActorsAt lists every container's actors at one stage.
func (t *Tx) AllActorsAt(stage Stage) ([]Actor, error) {
	return t.actors("state IN (" + string(stage) + ")")
}

// ActorsAgain returns the same actors as they are now, by id. One that has been removed is left out.
func (t *Tx) ActorsAgain(actors []Actor) (map[string]Actor, error) {
	found, err := t.actors("id = ANY($1)", actorIDs(actors))
	latest := make(map[string]Actor, len(found))
	for _, actor := range found {
		latest[actor.ID] = actor
	}
	return latest, err
}

func actorIDs(actors []Actor) []string {
	ids := make([]string, len(actors))
	for i := range actors {
		ids[i] = actors[i].ID
	}
	return ids
}

// SaveActor adds or updates an actor. Lock its container first.
func (t *Tx) SaveActor(actor Actor) error {
	detail, err := grant.Marshal(actor)
	if err != nil {
		return err
	}
	_, err = t.Exec(`INSERT INTO actors (id, container, state, detail) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET state = $3, detail = $4`,
		actor.ID, actor.Container, string(actor.State), detail)
	return err
}

// DeleteActors forgets some actors.
func (t *Tx) DeleteActors(actors []Actor) error {
	_, err := t.Exec("DELETE FROM actors WHERE id = ANY($1)", actorIDs(actors))
	return err
}
