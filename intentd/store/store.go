// Package store keeps containers, their transitions, actors and logs in SQL that SQLite and PostgreSQL both accept.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Store is an open database.
type Store struct {
	db     *sql.DB
	engine engine
	hub    hub
}

// engine is what differs between databases.
type engine interface {
	// Stringer says where the store is.
	fmt.Stringer
	// check fails if the open connections no longer lead to the store.
	check() error
	// begin starts a transaction. The caller calls end once that is over.
	begin(ctx context.Context, db *sql.DB, readOnly bool) (tx *sql.Tx, end func(), err error)
	exclude(tx *Tx, key string) error
	// adapt rewrites a statement that compares with a list.
	adapt(query string, args []any) (string, []any)
	// insert runs "INSERT INTO into VALUES ... onConflict" for some rows, in the way that costs this database least.
	insert(tx *Tx, into, onConflict string, rows [][]any) error
	// commit also sends the announcement, if any, to every listener.
	commit(tx *Tx, announcement string) error
	// listen delivers Everything once it is ready, and then each announcement.
	listen(ctx context.Context, deliver func(string)) error
	// makeRoom reports whether err came from a full disk, and it has freed some of that.
	makeRoom(err error) bool
}

// Error is a failure of the database, as opposed to an answer from it.
type Error struct {
	Store string
	Err   error
}

func (e *Error) Error() string { return fmt.Sprintf("the store %s: %v", e.Store, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func newStore(db *sql.DB, engine engine) *Store {
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return &Store{db: db, engine: engine}
}

// Close releases the database.
func (s *Store) Close() error {
	s.hub.close()
	return s.failed(s.db.Close())
}

// View runs read against one consistent state.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	return s.transact(ctx, true, read)
}

// Update runs change, and commits durably unless it fails.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	return s.transact(ctx, false, change)
}

// UpdateUrgently is Update for what must work on a full disk: taking authority away, and giving disk back.
// It may run change twice.
func (s *Store) UpdateUrgently(ctx context.Context, change func(*Tx) error) error {
	err := s.Update(ctx, change)
	if s.engine.makeRoom(err) {
		return s.Update(ctx, change)
	}
	return err
}

func (s *Store) transact(ctx context.Context, readOnly bool, work func(*Tx) error) (err error) {
	defer func() {
		// Depending on the moment, a driver reports a cancellation as a finished transaction or a bad connection.
		if _, inStore := errors.AsType[*Error](err); inStore && ctx.Err() != nil {
			err = s.failed(ctx.Err())
		}
	}()
	if err := s.engine.check(); err != nil {
		return s.failed(err)
	}
	tx, end, err := s.engine.begin(ctx, s.db, readOnly)
	if err != nil {
		return s.failed(err)
	}
	defer end()
	defer tx.Rollback()
	transaction := &Tx{ctx: ctx, tx: tx, store: s}
	if err := work(transaction); err != nil {
		return err
	}
	return s.failed(s.engine.commit(transaction, transaction.announcement()))
}

func (s *Store) failed(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Store: s.engine.String(), Err: err}
}
