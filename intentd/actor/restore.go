package actor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
)

// restore gives the actor a new machine, whose end is the actor's. The guest is in the snapshot.
func (a *actor) restore(ctx context.Context, snapshot machine.Snapshot) error {
	m, err := newMachine(guest.Image{}, a.setup.Size, a.authority.Pin().Bytes())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, bootDeadline)
	defer cancel()
	if err := m.Restore(ctx, snapshot); err != nil {
		return errors.Join(err, m.Close())
	}
	a.machine = m
	go func() {
		if err := m.Wait(); err != nil {
			a.end(explainExit(err))
		}
	}()
	return nil
}

// explainExit adds the last that a guest said to the news of its end.
func explainExit(err error) error {
	exit, ok := errors.AsType[*machine.ExitError](err)
	if !ok || strings.TrimSpace(exit.Console) == "" {
		return err
	}
	lines := strings.FieldsFunc(exit.Console, func(char rune) bool { return char == '\r' || char == '\n' })
	return fmt.Errorf("%w\n  %s", err, strings.Join(lines[max(0, len(lines)-maxConsoleLines):], "\n  "))
}
