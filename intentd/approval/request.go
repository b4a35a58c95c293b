// Package approval lets an operator admit, one call at a time or by a minted grant, the operations that ask for it.
// Neither can admit what the intent doesn't.
package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// ErrUnanswered means that a request's time ran out.
var ErrUnanswered = errors.New("no answer came in time")

// Request is one call that waits. It is never matched with another, so an answer covers these arguments, once.
type Request struct {
	ID        string `json:"id"`
	Container string `json:"container"`
	Operation string `json:"operation"`
	// Call is the tool, the prompt or the resource, and Arguments are exactly what the server will get.
	Call      string          `json:"call"`
	Arguments json.RawMessage `json:"arguments"`
	Actions   []refine.Action `json:"actions"`
	Deadline  time.Time       `json:"deadline"`
}

// Answer is an operator's reply.
type Answer struct {
	Approved bool   `json:"approved"`
	Operator string `json:"operator"`
	Reason   string `json:"reason,omitempty"`
}

// NewID names a request or a grant. It is short enough to type.
func NewID() string {
	var id [idBytes]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

const anyRequest store.Topic = "approvals"

func topicOf(id string) store.Topic { return store.Topic("approval/" + id) }

// Ask publishes a request in a container, calls published, and waits for the answer until the request's deadline.
func Ask(ctx context.Context, db *store.Store, containerID string, request Request, published func()) (Answer, error) {
	detail, err := grant.Marshal(request)
	if err != nil {
		return Answer{}, err
	}
	answered := db.Subscribe(topicOf(request.ID))
	defer answered.Close()
	err = db.Update(ctx, func(tx *store.Tx) error {
		// Those of a gate that was killed.
		if _, err := tx.Exec("DELETE FROM approvals WHERE deadline < $1", time.Now().Add(-abandonedAfter).UnixMicro()); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO approvals (id, container, deadline, detail) VALUES ($1, $2, $3, $4)",
			request.ID, containerID, request.Deadline.UnixMicro(), detail)
		tx.Announce(anyRequest)
		return err
	})
	if err != nil {
		return Answer{}, err
	}
	published()

	for waiting := true; waiting && err == nil && time.Now().Before(request.Deadline); {
		if _, err = answered.Wait(ctx, min(time.Until(request.Deadline), recheckEvery)); err == nil {
			err = db.View(ctx, func(tx *store.Tx) error {
				return tx.QueryRow("SELECT count(*) > 0 FROM approvals WHERE id = $1 AND answer IS NULL", request.ID).Scan(&waiting)
			})
		}
	}
	answer, takeErr := take(context.WithoutCancel(ctx), db, request.ID)
	if err != nil {
		return Answer{}, cmp.Or(ctx.Err(), err)
	}
	return answer, takeErr
}

// take removes a request and returns its answer, in one step: an operator who was told "approved" was in time.
func take(ctx context.Context, db *store.Store, id string) (answer Answer, err error) {
	var encoded []byte
	err = db.Update(ctx, func(tx *store.Tx) error {
		return tx.Each(func(rows *sql.Rows) error { return rows.Scan(&encoded) }, "DELETE FROM approvals WHERE id = $1 RETURNING answer", id)
	})
	switch {
	case err != nil:
		return answer, err
	case encoded == nil:
		return answer, ErrUnanswered
	}
	err = grant.Unmarshal(encoded, &answer)
	return answer, err
}

// Queue is the front of the requests that can still be answered.
type Queue struct {
	// Urgent has the most urgent first.
	Urgent []Request
	Total  int
}

// Waiting lists up to limit requests, and fewer if they are large. With wait it returns only once there is one.
func Waiting(ctx context.Context, db *store.Store, wait bool, limit int) (queue Queue, err error) {
	var asked *store.Subscription
	if wait {
		asked = db.Subscribe(anyRequest)
		defer asked.Close()
	}
	for {
		err = db.View(ctx, func(tx *store.Tx) error { return queue.read(tx, min(limit, MaxListed)) })
		if err != nil || queue.Total > 0 || !wait {
			return queue, err
		}
		if _, err := asked.Wait(ctx, recheckEvery); err != nil {
			return queue, err
		}
	}
}

func (q *Queue) read(tx *store.Tx, limit int) (err error) {
	const open = "FROM approvals WHERE answer IS NULL AND deadline > $1"
	var fit, bytes int
	now := time.Now().UnixMicro()
	*q = Queue{}
	err = tx.Each(func(rows *sql.Rows) error {
		var size int
		err := rows.Scan(&size)
		if q.Total, bytes = q.Total+1, bytes+size; q.Total == 1 || q.Total <= limit && bytes <= maxListedBytes {
			fit = q.Total
		}
		return err
	}, "SELECT length(detail) "+open+" ORDER BY deadline", now)
	if err == nil {
		q.Urgent, err = details[Request](tx, "SELECT detail "+open+" ORDER BY deadline LIMIT $2", now, fit)
	}
	return err
}

// Reply answers a waiting request.
func Reply(ctx context.Context, db *store.Store, id string, answer Answer) error {
	encoded, err := grant.Marshal(answer)
	if err != nil {
		return err
	}
	return db.Update(ctx, func(tx *store.Tx) error {
		changed, err := tx.Exec("UPDATE approvals SET answer = $2 WHERE id = $1 AND answer IS NULL AND deadline > $3",
			id, encoded, time.Now().UnixMicro())
		if err == nil && changed == 0 {
			return fmt.Errorf("no request %q is waiting: it may have been answered, cancelled or timed out; \"intentd approve\" lists them", id)
		}
		tx.Announce(topicOf(id))
		return err
	})
}

func details[T any](tx *store.Tx, query string, args ...any) ([]T, error) {
	all := []T{}
	err := tx.Each(func(rows *sql.Rows) error {
		var encoded []byte
		var one T
		if err := rows.Scan(&encoded); err != nil {
			return err
		}
		err := grant.Unmarshal(encoded, &one)
		all = append(all, one)
		return err
	}, query, args...)
	return all, err
}
