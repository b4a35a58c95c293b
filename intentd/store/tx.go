package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// Tx is a transaction. Parameters are written $1, $2 and so on. For a []string, write "column = ANY($1)".
type Tx struct {
	ctx    context.Context
	tx     *sql.Tx
	store  *Store
	topics []string
}

// Exclude waits for every other transaction that has excluded by this key, and keeps out later ones.
func (t *Tx) Exclude(key string) error { return t.store.engine.exclude(t, key) }

// Exec runs a statement, and returns how many rows it changed.
func (t *Tx) Exec(query string, args ...any) (int64, error) {
	query, args = t.store.engine.adapt(query, args)
	result, err := t.tx.ExecContext(t.ctx, query, args...)
	if err != nil {
		return 0, t.store.failed(err)
	}
	changed, err := result.RowsAffected()
	return changed, t.store.failed(err)
}

// QueryRow reads one row.
func (t *Tx) QueryRow(query string, args ...any) *sql.Row {
	query, args = t.store.engine.adapt(query, args)
	return t.tx.QueryRowContext(t.ctx, query, args...)
}

// Each calls scan for every row of a query. Scan must not use the transaction.
func (t *Tx) Each(scan func(*sql.Rows) error, query string, args ...any) error {
	query, args = t.store.engine.adapt(query, args)
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	if err != nil {
		return t.store.failed(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return t.store.failed(err)
		}
	}
	return t.store.failed(rows.Err())
}

// collect reads every row of a query.
func collect[T any](t *Tx, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := t.Each(func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	}, query, args...)
	return all, err
}

func scanValue[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// byID reads rows of an id and a value.
func byID[T any](t *Tx, query string, args ...any) (map[string]T, error) {
	values := map[string]T{}
	err := t.Each(func(rows *sql.Rows) error {
		var id string
		var value T
		err := rows.Scan(&id, &value)
		values[id] = value
		return err
	}, query, args...)
	return values, err
}

// insert adds rows to a table, which is given with its columns.
func (t *Tx) insert(into, onConflict string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	return t.store.failed(t.store.engine.insert(t, into, onConflict, rows))
}

// insertStatement has a parameter for each value of some rows.
func insertStatement(into, onConflict string, rows [][]any) string {
	tuples := make([]string, len(rows))
	for i, row := range rows {
		parameters := make([]string, len(row))
		for column := range row {
			parameters[column] = fmt.Sprint("$", i*len(row)+column+1)
		}
		tuples[i] = "(" + strings.Join(parameters, ", ") + ")"
	}
	return "INSERT INTO " + into + " VALUES " + strings.Join(tuples, ", ") + " " + onConflict
}
