package store

import (
	"context"
	"fmt"
)

// migrate brings the schema up to date, and writes nothing if it is. The query counts the tables named migrations.
func (s *Store) migrate(ctx context.Context, countTables string) error {
	var version int
	readVersion := func(tx *Tx) (err error) {
		version, err = tx.schemaVersion(countTables)
		return s.failed(err)
	}
	if err := s.View(ctx, readVersion); err != nil || version == len(migrations) {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error {
		if err := tx.Exclude("migrations"); err != nil {
			return err
		}
		if _, err := tx.Exec("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)"); err != nil {
			return err
		}
		if err := readVersion(tx); err != nil {
			return err
		}
		for _, statements := range migrations[version:] {
			version++
			if _, err := tx.Exec(fmt.Sprintf("INSERT INTO migrations (version) VALUES (%d);", version) + statements); err != nil {
				return fmt.Errorf("migration %d: %w", version, err)
			}
		}
		return nil
	})
}

func (t *Tx) schemaVersion(countTables string) (version int, err error) {
	var tables int
	if err := t.QueryRow(countTables).Scan(&tables); err != nil || tables == 0 {
		return 0, err
	}
	err = t.QueryRow("SELECT coalesce(max(version), 0) FROM migrations WHERE version > 0").Scan(&version)
	if version > len(migrations) {
		return 0, fmt.Errorf("a newer intentd has upgraded it to version %d, and this one reads up to %d: upgrade intentd", version, len(migrations))
	}
	return version, err
}
