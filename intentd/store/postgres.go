package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgres is a store that several servers share.
type postgres struct{ config *pgx.ConnConfig }

// OpenPostgres opens the store at a postgres:// URL, and makes or upgrades its tables if need be.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's own words might quote a password.
		return nil, errors.New("the database's URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectPatience
	}
	// A commit must be durable whatever the server's default, and a replica that hangs must let go of its locks.
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET lock_timeout = %d; SET idle_in_transaction_session_timeout = %d;
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
			lockPatience.Milliseconds(), stallPatience.Milliseconds()))
		return err
	}))
	store := newStore(db, postgres{config})
	if err := store.migrate(ctx, "SELECT count(to_regclass('migrations'))"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store, nil
}

func (p postgres) String() string {
	return fmt.Sprintf("%s on %s:%d", p.config.Database, p.config.Host, p.config.Port)
}

func (postgres) check() error { return nil }

// A writer reads what is committed, so that after Lock it sees the work of whoever held the lock before.
func (postgres) begin(ctx context.Context, db *sql.DB, readOnly bool) (*sql.Tx, func(), error) {
	options := &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if readOnly {
		options = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	}
	tx, err := db.BeginTx(ctx, options)
	return tx, func() {}, err
}

func (postgres) exclude(tx *Tx, key string) error {
	_, err := tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", "intentd "+key)
	return err
}

func (postgres) adapt(query string, args []any) (string, []any) { return query, args }

// Each statement is a round trip.
func (postgres) insert(tx *Tx, into, onConflict string, rows [][]any) error {
	for some := range slices.Chunk(rows, rowsPerInsert) {
		if _, err := tx.tx.ExecContext(tx.ctx, insertStatement(into, onConflict, some), slices.Concat(some...)...); err != nil {
			return err
		}
	}
	return nil
}

func (postgres) commit(tx *Tx, announcement string) error {
	if announcement != "" {
		if _, err := tx.tx.ExecContext(tx.ctx, "SELECT pg_notify('intentd', $1)", announcement); err != nil {
			return err
		}
	}
	return tx.tx.Commit()
}

func (p postgres) listen(ctx context.Context, deliver func(string)) error {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN intentd"); err != nil {
		return err
	}
	deliver(string(Everything))
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		deliver(notification.Payload)
	}
}

func (postgres) makeRoom(error) bool { return false }
