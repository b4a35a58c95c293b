package store

import (
	"bufio"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/intentd/intentd/intentd/bell"
)

// sqliteFile is a store in one folder. Beside the database lies a reserve: disk to give up when there is no other.
type sqliteFile struct {
	name, reserve, watchers string
	opened                  fs.FileInfo
	// writer queues this process's writers, which would otherwise sleep and retry.
	writer chan struct{}
}

// Open opens the SQLite store in a folder, and makes or upgrades it if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	file := &sqliteFile{
		name:     filepath.Join(dir, "store.db"),
		reserve:  filepath.Join(dir, "store.reserve"),
		watchers: filepath.Join(dir, "watchers"),
		writer:   make(chan struct{}, 1),
	}
	db, err := sql.Open("sqlite", file.address())
	if err != nil {
		return nil, err
	}
	store := newStore(db, file)
	if err = file.setUp(ctx, store); file.makeRoom(err) {
		err = file.setUp(ctx, store)
	} else if err == nil {
		file.fillReserve()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store, nil
}

func (f *sqliteFile) address() string {
	return (&url.URL{Scheme: "file", Path: f.name, RawQuery: url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", lockPatience.Milliseconds()),
			fmt.Sprintf("journal_size_limit(%d)", maxIdleWAL),
			"foreign_keys(on)", "synchronous(full)", "temp_store(memory)",
		},
	}.Encode()}).String()
}

// setUp holds a lock on the folder, since SQLite doesn't make a change of journal mode wait its turn.
func (f *sqliteFile) setUp(ctx context.Context, store *Store) error {
	folder := flock.New(filepath.Dir(f.name), flock.SetFlag(os.O_RDONLY))
	err := os.MkdirAll(folder.Path(), 0o700)
	if err == nil {
		err = folder.Lock()
	}
	if err != nil {
		return store.failed(err)
	}
	defer folder.Close()

	// Mknod sets the mode without opening the file: closing it would drop this process's locks on it.
	if err := unix.Mknod(f.name, unix.S_IFREG|0o600, 0); err != nil && !errors.Is(err, fs.ErrExist) {
		return store.failed(err)
	}
	if f.opened, err = os.Stat(f.name); err != nil {
		return store.failed(err)
	}
	var journal string
	if err := store.db.QueryRowContext(ctx, "PRAGMA journal_mode").Scan(&journal); err != nil {
		return store.failed(err)
	}
	if journal != "wal" {
		if _, err := store.db.ExecContext(ctx, "PRAGMA auto_vacuum = full; PRAGMA journal_mode = wal"); err != nil {
			return store.failed(err)
		}
	}
	return store.migrate(ctx, "SELECT count(*) FROM sqlite_schema WHERE name = 'migrations'")
}

func (f *sqliteFile) String() string { return f.name }

// A writer already has the whole database to itself.
func (f *sqliteFile) exclude(*Tx, string) error { return nil }

// SQLite has no arrays, but can read a list in JSON.
func (f *sqliteFile) adapt(query string, args []any) (string, []any) {
	args = slices.Clone(args)
	for i, arg := range args {
		list, isList := arg.([]string)
		if !isList {
			continue
		}
		comparison := "= $%d"
		if len(list) == 1 { // The usual case, and much quicker to prepare.
			args[i] = list[0]
		} else {
			encoded, _ := json.Marshal(append([]string{}, list...)) // Strings always encode.
			args[i], comparison = string(encoded), "IN (SELECT value FROM json_each($%d))"
		}
		query = strings.ReplaceAll(query, fmt.Sprintf("= ANY($%d)", i+1), fmt.Sprintf(comparison, i+1))
	}
	return query, args
}

// Parsing costs more than running, and the driver binds many parameters in quadratic time.
func (f *sqliteFile) insert(tx *Tx, into, onConflict string, rows [][]any) error {
	statement, err := tx.tx.PrepareContext(tx.ctx, insertStatement(into, onConflict, rows[:1]))
	if err != nil {
		return err
	}
	defer statement.Close()
	// The driver would start a goroutine for each row to watch the context. The transaction ends with it anyway.
	ctx := context.WithoutCancel(tx.ctx)
	for _, row := range rows {
		if _, err := statement.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}

func (f *sqliteFile) commit(tx *Tx, announcement string) error {
	err := tx.tx.Commit()
	if err == nil && announcement != "" {
		for _, watcher := range bell.In(f.watchers) {
			watcher.Ring(announcement)
		}
	}
	return err
}

func (f *sqliteFile) listen(ctx context.Context, deliver func(string)) error {
	bell.Sweep(f.watchers)
	listener, err := bell.Bell(filepath.Join(f.watchers, rand.Text())).Listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	defer context.AfterFunc(ctx, func() { _ = listener.SetReadDeadline(time.Now()) })()
	deliver(string(Everything))
	messages := bufio.NewScanner(listener)
	for messages.Scan() {
		deliver(messages.Text())
	}
	return messages.Err()
}

// An open descriptor would go on reading a file that no other command sees.
func (f *sqliteFile) check() error {
	if now, err := os.Stat(f.name); err != nil || !os.SameFile(now, f.opened) {
		return errors.New("it has been removed or replaced since it was opened")
	}
	return nil
}

func (f *sqliteFile) begin(ctx context.Context, db *sql.DB, readOnly bool) (*sql.Tx, func(), error) {
	end := func() {}
	if !readOnly {
		select {
		case f.writer <- struct{}{}:
			end = func() { <-f.writer }
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		end()
	}
	return tx, end, err
}

func (f *sqliteFile) makeRoom(err error) bool {
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	if !fromSQLite {
		return false
	}
	switch failure.Code() {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_WRITE:
		return os.Remove(f.reserve) == nil
	}
	return false
}

// fillReserve sets disk aside if there is plenty. Without a reserve all else still works, so it can't fail.
func (f *sqliteFile) fillReserve() {
	if info, err := os.Stat(f.reserve); err == nil && info.Size() == reserveSize {
		return
	}
	var disk unix.Statfs_t
	if unix.Statfs(f.name, &disk) != nil || disk.Bavail*uint64(disk.Bsize) < 2*reserveSize {
		return
	}
	if file, err := os.OpenFile(f.reserve, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = unix.Fallocate(int(file.Fd()), 0, 0, reserveSize)
		_ = file.Close()
	}
}
