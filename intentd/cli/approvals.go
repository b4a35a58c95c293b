package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
)

// approvals is what approve and mint need, of this machine's store or of a server.
type approvals interface {
	Waiting(ctx context.Context, wait bool) (approval.Queue, error)
	Reply(ctx context.Context, id string, approved bool, reason string) error
	Mint(ctx context.Context, ref string, order approval.Order) (approval.Grant, error)
	Minted(ctx context.Context, ref string) ([]approval.Grant, error)
	Withdraw(ctx context.Context, ref, id string) error
	Close() error
}

// localApprovals acts in the name of the calling user.
type localApprovals struct {
	*container.Service
	operator string
	// file is the desk for an empty ref.
	file *approval.Desk
}

func reachApprovals(cmd *cobra.Command) (approvals, error) {
	if cmd.Flag("server").Changed {
		return dialServer(cmd)
	}
	operator := fmt.Sprint(os.Getuid())
	caller, err := user.LookupId(operator) // Unlike user.Current, this never goes by $USER.
	if err == nil {
		operator = caller.Username
	} else if _, unnamed := errors.AsType[user.UnknownUserIdError](err); !unnamed {
		return nil, err
	}
	containers, err := openContainers(cmd)
	return &localApprovals{Service: containers, operator: operator}, err
}

func (l *localApprovals) Waiting(ctx context.Context, wait bool) (approval.Queue, error) {
	return approval.Waiting(ctx, l.Store(), wait, approval.MaxListed)
}

func (l *localApprovals) Reply(ctx context.Context, id string, approved bool, reason string) error {
	return approval.Reply(ctx, l.Store(), id, approval.Answer{Approved: approved, Operator: l.operator, Reason: reason})
}

func (l *localApprovals) desk(ctx context.Context, ref string) (*approval.Desk, error) {
	if ref == "" {
		return l.file, nil
	}
	return approval.ContainerDesk(ctx, l.Service, ref)
}

func (l *localApprovals) Mint(ctx context.Context, ref string, order approval.Order) (approval.Grant, error) {
	desk, err := l.desk(ctx, ref)
	if err != nil {
		return approval.Grant{}, err
	}
	return desk.Mint(ctx, l.operator, order)
}

func (l *localApprovals) Minted(ctx context.Context, ref string) ([]approval.Grant, error) {
	desk, err := l.desk(ctx, ref)
	if err != nil {
		return nil, err
	}
	return desk.Grants(ctx)
}

func (l *localApprovals) Withdraw(ctx context.Context, ref, id string) error {
	desk, err := l.desk(ctx, ref)
	if err != nil {
		return err
	}
	return desk.Withdraw(ctx, l.operator, id)
}
