package actor

import (
	"bytes"
	"context"
	"io"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/share"
)

// resume restores a guest whose workload is frozen. It thaws only in a bind, and so under the current epoch.
// The snapshot holds the guest's kernel and programs, so which guest this intentd came with doesn't matter.
func (a *actor) resume(ctx context.Context, encoded []byte) error {
	kept, err := decodeManifest(encoded)
	if err != nil {
		return err
	}
	a.setup = kept.Setup
	current, err := a.compile()
	if err != nil {
		return err
	}
	shares, err := a.recall(sharesFile, kept.Shares)
	if err != nil {
		return err
	}
	input, err := a.recall(inputFile, kept.Input)
	if err != nil {
		return err
	}
	a.Console.Stdin = io.MultiReader(bytes.NewReader(input), a.Console.Stdin)
	if err := a.root.open(current.grant.Image); err != nil {
		return err
	}
	if err := a.openNetwork(current.policy); err != nil {
		return err
	}
	if a.wall, err = share.Restore(a.wallConfig(current.policy), bytes.NewReader(shares)); err != nil {
		return err
	}
	if err := a.restore(ctx, machine.Snapshot{Path: a.path(snapshotFile), Digest: kept.Snapshot}); err != nil {
		return err
	}
	ready, err := a.wakeUntilReady(ctx)
	if err != nil {
		return err
	}
	if err := a.settle(ctx); err != nil {
		return err
	}
	if err := a.authority.Running(ctx); err != nil {
		return err
	}
	if err := a.bind(ctx, ready, current, nil); err != nil {
		return err
	}
	a.discardSnapshot()
	if !a.setup.Terminal {
		return nil
	}
	a.resize()
	return a.Console.MakeRaw()
}
