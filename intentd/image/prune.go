package image

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

// Prune removes what no process holds: unfinished work, and each image that needed doesn't list. It returns their ids.
// It asks only once it has the locks, since a process holds an image until its container is committed.
func (c Cache) Prune(needed func() (map[string]bool, error)) (removed []string, err error) {
	entries, err := os.ReadDir(string(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	free := map[string]bool{}
	for _, entry := range entries {
		if key, _, _ := strings.Cut(entry.Name(), "."); IsID(idPrefix+key) && !free[key] {
			lock := c.useLock(key)
			defer lock.Close()
			if free[key], err = lock.TryLock(); err != nil {
				return nil, err
			}
		}
	}
	if len(free) == 0 {
		return nil, nil
	}
	keep, err := needed()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		key, _, unfinished := strings.Cut(entry.Name(), ".")
		if !free[key] || !unfinished && keep[idPrefix+key] {
			continue
		}
		doomed := c.path(entry.Name())
		if !unfinished { // Half an image must never have its name.
			doomed += ".removed"
			if err := errors.Join(os.RemoveAll(doomed), os.Rename(c.path(key), doomed)); errors.Is(err, fs.ErrNotExist) {
				continue // Another prune came first.
			} else if err != nil {
				return removed, err
			}
			removed = append(removed, idPrefix+key)
		}
		if err := os.RemoveAll(doomed); err != nil {
			return removed, err
		}
	}
	return removed, nil
}
