package actor

import (
	"context"
	"fmt"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

// epoch is a grant, compiled for both walls.
type epoch struct {
	grant  *container.Grant
	policy *refine.Policy
	tables encode.Tables
}

// compile prepares the newest grant.
func (a *actor) compile() (next epoch, err error) {
	next.grant = a.authority.Grant()
	if next.policy, err = refine.Compile(next.grant.Authority); err != nil {
		return epoch{}, err
	}
	inKernel := next.policy
	if a.Record != nil {
		inKernel = a.Record.Against
	}
	next.tables, err = encode.Encode(inKernel)
	return next, err
}

// rebind puts the newest epoch in force, on the host and then in a guest that has been told to freeze or wake.
func (a *actor) rebind(ctx context.Context) error {
	next, err := a.compile()
	if err != nil {
		return err
	}
	ready, err := await[*wire.Ready](ctx, a.session)
	if err != nil {
		return err
	}
	a.network.SetPolicy(next.policy)
	if err := a.tools.obey(ctx, next.grant.Authority); err != nil {
		return err
	}
	if err := a.wall.SetPolicy(next.policy); err != nil {
		return err
	}
	if err := a.settle(ctx); err != nil {
		return err
	}
	return a.bind(ctx, ready, next, nil)
}

// settle waits for the guest to forget what it has cached and is no longer so. It is frozen, so a search may take its time.
func (a *actor) settle(ctx context.Context) error {
	select {
	case <-a.wall.Searched(refine.Read):
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(ctx, answerDeadline)
	defer cancel()
	if err := a.wall.Settle(ctx); err != nil {
		return fmt.Errorf("refresh the guest's view of files: %w", err)
	}
	return nil
}

// bind answers the guest's challenge. The host's wall must already hold the epoch.
func (a *actor) bind(ctx context.Context, ready *wire.Ready, next epoch, launch *wire.Launch) error {
	payload, err := (&wire.Payload{Tables: next.tables, Mounts: a.wall.Mounts(), Launch: launch}).Encode()
	if err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ticket, err := a.authority.Ticket(ctx, next.grant, ready.Nonce, grant.Sum(payload))
	if err != nil {
		return err
	}
	a.refusals.explainBy(next.policy)
	a.session.send(&wire.Bind{Grant: next.grant.Signed, Ticket: ticket, Payload: payload})
	if !a.session.attached {
		a.session.attached = true
		_ = a.link.Attach(a.session.conn, wire.Stdout, wire.Stderr) // as in send
	}
	bound, err := await[*wire.Bound](ctx, a.session)
	if err != nil {
		return err
	}

	var notes []string
	for _, process := range bound.Killed {
		note := refine.Printable(fmt.Sprintf("killed %s (pid %d), which had mapped %s", process.Name, process.PID, process.Path))
		a.Console.Notice(fmt.Sprintf("intentd: epoch %d %s", next.grant.Epoch, note))
		notes = append(notes, note)
	}
	if next.grant.Epoch == a.epoch {
		return nil
	}
	a.epoch = next.grant.Epoch
	return a.authority.Acknowledge(context.WithoutCancel(ctx), a.epoch, notes...)
}
