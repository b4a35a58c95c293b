package store

import (
	"fmt"
	"slices"
)

// Lock keeps other transactions from changing a container, its ancestors or their delegates, and returns it.
func (t *Tx) Lock(id string) (Container, error) {
	unlocked, err := t.Container(id)
	if err == nil {
		err = t.Exclude(unlocked.Family)
	}
	if err != nil {
		return Container{}, err
	}
	return t.Container(id)
}

// Ancestry returns a container, then its parent, and so on up.
func (t *Tx) Ancestry(id string) ([]Container, error) {
	c, err := t.Container(id)
	if err != nil {
		return nil, err
	}
	return t.ancestryOf(c)
}

func (t *Tx) ancestryOf(c Container) ([]Container, error) {
	line := []Container{c}
	for c.Parent != "" {
		if slices.Contains(IDs(line), c.Parent) {
			return nil, t.store.failed(fmt.Errorf("it is damaged: %s is its own ancestor", c.Label()))
		}
		var err error
		if c, err = t.Container(c.Parent); err != nil {
			return nil, err
		}
		line = append(line, c)
	}
	return line, nil
}

// Subtree returns a container and all beneath it, each after its parent.
func (t *Tx) Subtree(top Container) (tree []Container, err error) {
	for level := []Container{top}; len(level) > 0 && err == nil; {
		tree = append(tree, level...)
		level, err = t.containers("WHERE parent = ANY($1) AND id <> $2 ORDER BY created", IDs(level), top.ID)
	}
	return tree, err
}

// CountDelegates counts those directly beneath each of some containers.
func (t *Tx) CountDelegates(ids []string) (map[string]int, error) {
	return byID[int](t, "SELECT parent, count(*) FROM containers WHERE parent = ANY($1) GROUP BY parent", ids)
}
