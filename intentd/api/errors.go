package api

import (
	"context"
	"errors"
	"fmt"

	"connectrpc.com/connect"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// causeHeader tells apart the errors that share a code.
const causeHeader = "Intentd-Cause"

var causes = []struct {
	name string
	err  error
	code connect.Code
}{
	{"revoked", container.ErrRevoked, connect.CodeFailedPrecondition},
	{"expired", container.ErrExpired, connect.CodeFailedPrecondition},
	{"stale", grant.ErrStale, connect.CodeFailedPrecondition},
	{"disowned", container.ErrDisowned, connect.CodeFailedPrecondition},
	{"in-use", container.ErrInUse, connect.CodeFailedPrecondition},
	{"name-taken", container.ErrNameTaken, connect.CodeAlreadyExists},
	{"not-found", store.ErrNotFound, connect.CodeNotFound},
	{"bad-order", approval.ErrBadOrder, connect.CodeInvalidArgument},
	{"broken", lineage.ErrBroken, connect.CodeDataLoss},
}

// EncodeError gives an error its code. Unavailable is for those that another attempt, or another replica, might not meet.
func EncodeError(err error) *connect.Error {
	if coded, ok := errors.AsType[*connect.Error](err); ok {
		return coded
	}
	text := errors.New(Text(err.Error()))
	if _, ok := errors.AsType[*store.Error](err); ok || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return connect.NewError(connect.CodeUnavailable, text)
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			coded := connect.NewError(cause.code, text)
			coded.Meta().Set(causeHeader, cause.name)
			return coded
		}
	}
	return connect.NewError(connect.CodeInvalidArgument, text)
}

// DecodeError undoes EncodeError. Whatever isn't a server's considered answer wraps container.ErrUnreachable.
func DecodeError(err error) error {
	coded, ok := errors.AsType[*connect.Error](err)
	if !ok {
		return err
	}
	if code := coded.Code(); !connect.IsWireError(err) ||
		code == connect.CodeUnavailable || code == connect.CodeDeadlineExceeded || code == connect.CodeCanceled {
		return &answer{fmt.Sprintf("%v: %s", container.ErrUnreachable, coded.Message()), []error{container.ErrUnreachable, coded}}
	}
	decoded := &answer{coded.Message(), []error{coded}}
	for _, cause := range causes {
		if coded.Meta().Get(causeHeader) == cause.name {
			decoded.causes = append(decoded.causes, cause.err)
		}
	}
	return decoded
}

// answer has the words of the server's error, and wraps the same cause.
type answer struct {
	text   string
	causes []error
}

func (a *answer) Error() string   { return a.text }
func (a *answer) Unwrap() []error { return a.causes }
