package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	store, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func add(t *testing.T, store *Store, id string) error {
	return store.Update(t.Context(), func(tx *Tx) error { return tx.SaveContainer(Container{ID: id, Family: id}) })
}

func TestConcurrentFirstUse(t *testing.T) {
	// The folder's name has what a URI would take for syntax.
	dir := filepath.Join(t.TempDir(), "a?b#c%41 \xff"+strings.Repeat("x", 150))
	var all sync.WaitGroup
	for _, id := range "abcdefgh" {
		all.Go(func() {
			store, err := Open(t.Context(), dir)
			if err == nil {
				err = errors.Join(add(t, store, string(id)), store.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	var count int
	err := open(t, dir).View(t.Context(), func(tx *Tx) error { return tx.QueryRow("SELECT count(*) FROM containers").Scan(&count) })
	if err != nil || count != 8 {
		t.Errorf("%d containers, %v", count, err)
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Mode()&0o077 != 0 {
			t.Errorf("%s isn't its owner's alone", file.Name())
		}
	}
}

func TestUpgradeRunsOnceAndAnOlderVersionRefuses(t *testing.T) {
	released := migrations
	dir := t.TempDir()
	open(t, dir)
	migrations = append(migrations, "CREATE TABLE later (id TEXT)", "-- A stored value has gained a field.\n")
	open(t, dir)
	err := open(t, dir).Update(t.Context(), func(tx *Tx) error {
		_, err := tx.Exec("INSERT INTO later (id) VALUES ($1)", "a")
		return err
	})
	migrations = released
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "a newer intentd") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatIsNoDatabaseIsNamedAndKept(t *testing.T) {
	name, junk := filepath.Join(t.TempDir(), "store.db"), strings.Repeat("junk", 1024)
	if err := os.WriteFile(name, []byte(junk), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), filepath.Dir(name)); err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v", err)
	}
	if now, _ := os.ReadFile(name); string(now) != junk {
		t.Error("the file was overwritten")
	}
}

func TestAReplacedDatabaseIsNotReadAnyMore(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir)
	if err := errors.Join(add(t, store, "a"), os.Rename(filepath.Join(dir, "store.reserve"), filepath.Join(dir, "store.db"))); err != nil {
		t.Fatal(err)
	}
	if err := store.View(t.Context(), func(*Tx) error { return nil }); err == nil || !strings.Contains(err.Error(), "replaced") {
		t.Errorf("got %v", err)
	}
}

func TestACancelledTransactionSaysSo(t *testing.T) {
	store := must.Get(Open(t.Context(), t.TempDir()))
	defer store.Close()
	ctx, cancel := context.WithCancel(t.Context())
	err := store.View(ctx, func(tx *Tx) error {
		cancel()
		_ = tx.tx.Rollback() // as database/sql then does, in its own time
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
