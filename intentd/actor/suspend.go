package actor

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

var errSuspended = &ending{status: StatusSuspended, err: errors.New("suspended")}

// suspend ends the actor with a snapshot. If that can't be kept, the command runs on, and suspend returns nil.
func (a *actor) suspend(ctx context.Context) error {
	if err := a.park(ctx); err != nil {
		return err
	}
	failure := a.save(ctx)
	if failure == nil {
		return errSuspended
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	a.discardSnapshot()
	if err := a.wake(ctx); err != nil {
		return errors.Join(failure, err)
	}
	if err := a.rebind(ctx); err != nil {
		return errors.Join(failure, err)
	}
	return a.authority.Decline(ctx, failure.Error())
}

// park freezes the workload while its files are still served, and then waits for the guest to let go of the host.
func (a *actor) park(ctx context.Context) error {
	a.session.send(&wire.Freeze{})
	if _, err := await[*wire.Ready](ctx, a.session); err != nil {
		return err
	}
	defer time.AfterFunc(answerDeadline, func() { a.end(errors.New("the guest didn't let go of its connections")) }).Stop()
	a.network.disconnect()
	a.link.Detach()
	a.session.send(&wire.Park{})
	if _, err := await[*wire.Parked](ctx, a.session); err != nil {
		return err
	}
	select {
	case <-a.session.served:
		return a.session.conn.Close()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// save leaves a parked machine behind if it fails.
func (a *actor) save(ctx context.Context) error {
	var shares bytes.Buffer
	if err := a.wall.Save(&shares); err != nil {
		return err
	}
	sharesDigest, err := a.keep(sharesFile, shares.Bytes())
	if err != nil {
		return err
	}
	snapshot, err := a.machine.Save(ctx, a.path(snapshotFile))
	if err != nil {
		return err
	}
	err = a.sign(ctx, manifest{Version: wire.Version, Setup: a.setup, Snapshot: snapshot.Digest, Shares: sharesDigest})
	if err != nil {
		if lost := a.restore(ctx, snapshot); lost != nil {
			a.end(errors.Join(err, lost))
		}
	}
	return err
}

// sign takes the input that the guest hasn't had as late as it can, since stdin is still being read.
func (a *actor) sign(ctx context.Context, kept manifest) (err error) {
	if kept.Input, err = a.keep(inputFile, a.link.Unsent(wire.Stdin)); err != nil {
		return err
	}
	encoded, err := grant.Marshal(kept)
	if err != nil {
		return err
	}
	return a.authority.Suspended(context.WithoutCancel(ctx), encoded)
}
