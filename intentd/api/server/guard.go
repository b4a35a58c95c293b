package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"connectrpc.com/connect"

	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
)

const metricsPath = "/metrics"

// endpoint is who may call a path, and with how much.
type endpoint struct {
	roles   []string
	maxBody int
	// waits marks a call that can last for ever, which a shutdown or the loss of its token cuts short.
	waits bool
}

var (
	readers   = []string{token.Viewer, token.Operator}
	operators = []string{token.Operator}
	carriers  = []string{token.Node, token.Operator}
)

// A path that isn't listed here is served to nobody.
var endpoints = map[string]endpoint{
	metricsPath:                             {readers, maxSmallBody, false},
	apiv1.ContainerServiceListProcedure:     {readers, maxSmallBody, false},
	apiv1.ContainerServiceWatchProcedure:    {readers, maxSmallBody, true},
	apiv1.ContainerServiceDescribeProcedure: {readers, maxSmallBody, false},
	apiv1.ContainerServiceLogProcedure:      {readers, maxSmallBody, true},
	apiv1.ContainerServiceVerifyProcedure:   {readers, maxSmallBody, false},
	apiv1.ContainerServiceExportProcedure:   {readers, maxSmallBody, false},
	apiv1.ContainerServiceGetKeyProcedure:   {readers, maxSmallBody, false},

	apiv1.ContainerServiceCreateProcedure:      {operators, maxLargeBody, false},
	apiv1.ContainerServiceNarrowProcedure:      {operators, maxLargeBody, false},
	apiv1.ContainerServiceReanchorProcedure:    {operators, maxLargeBody, false},
	apiv1.ContainerServiceGetProposalProcedure: {operators, maxSmallBody, false},
	apiv1.ContainerServiceRevokeProcedure:      {operators, maxSmallBody, false},
	apiv1.ContainerServiceAskProcedure:         {operators, maxSmallBody, false},
	apiv1.ContainerServiceRemoveProcedure:      {operators, maxSmallBody, false},
	apiv1.ContainerServicePruneProcedure:       {operators, maxSmallBody, false},
	apiv1.ContainerServiceExportGrantProcedure: {operators, maxSmallBody, false},

	apiv1.ApprovalServiceListWaitingProcedure: {readers, maxSmallBody, true},
	apiv1.ApprovalServiceListMintedProcedure:  {readers, maxSmallBody, false},
	apiv1.ApprovalServiceReplyProcedure:       {operators, maxSmallBody, false},
	apiv1.ApprovalServiceMintProcedure:        {operators, maxSmallBody, false},
	apiv1.ApprovalServiceWithdrawProcedure:    {operators, maxSmallBody, false},

	apiv1.ConsoleServiceGetCallerProcedure: {readers, maxSmallBody, false},
	apiv1.ConsoleServiceBrowseProcedure:    {readers, maxSmallBody, false},
	apiv1.ConsoleServiceInspectProcedure:   {readers, maxSmallBody, false},
	apiv1.ConsoleServiceFollowProcedure:    {readers, maxSmallBody, true},

	apiv1.NodeServiceCarryProcedure:      {carriers, maxLargeBody, false},
	apiv1.NodeServiceAwaitProcedure:      {carriers, maxSmallBody, true},
	apiv1.NodeServiceSignTicketProcedure: {carriers, maxLargeBody, false},
	apiv1.NodeServiceTellProcedure:       {carriers, maxLargeBody, false},
}

type callerKey struct{}

// caller returns the token that a request came with.
func caller(ctx context.Context) store.Token {
	who, _ := ctx.Value(callerKey{}).(store.Token)
	return who
}

// guard checks a request before any of its body is read. A token comes only in a header that a browser never adds by
// itself, so a page on another origin has nothing to borrow.
func (s *Server) guard(next http.Handler) http.Handler {
	refusals := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		endpoint, known := endpoints[r.URL.Path]
		who, refusal := s.admit(r, endpoint, known)
		if refusal != nil {
			s.metrics.refused.WithLabelValues(refusal.Code().String()).Inc()
			s.log.Warn("refused", "code", refusal.Code().String(), "token", who.Name, "peer", r.RemoteAddr)
			_ = refusals.Write(w, r, refusal) // The caller may have gone.
			return
		}
		ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, who))
		defer cancel()
		if endpoint.waits {
			defer context.AfterFunc(s.closing, cancel)()
			defer time.AfterFunc(recheckToken, func() { s.awaitLossOfToken(ctx, r); cancel() }).Stop()
		}
		r.Body = http.MaxBytesReader(w, r.Body, int64(endpoint.maxBody))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (s *Server) admit(r *http.Request, endpoint endpoint, known bool) (store.Token, *connect.Error) {
	who, err := s.identify(r.Context(), r)
	switch {
	case errors.Is(err, token.ErrUnknown):
		return who, connect.NewError(connect.CodeUnauthenticated, err)
	case err != nil: // The cause is not for a stranger to read.
		s.log.Error("can't check a token", "error", err)
		return who, connect.NewError(connect.CodeUnavailable, errors.New("its store is out of reach"))
	case !known:
		return who, connect.NewError(connect.CodeUnimplemented, errors.New("this server has no such endpoint"))
	case !slices.Contains(endpoint.roles, who.Role):
		return who, connect.NewError(connect.CodePermissionDenied,
			fmt.Errorf("the token %s has the role %s, and this needs %s", who.Name, who.Role, strings.Join(endpoint.roles, " or ")))
	case r.ContentLength > int64(endpoint.maxBody):
		return who, connect.NewError(connect.CodeResourceExhausted, fmt.Errorf("the request is larger than %d bytes", endpoint.maxBody))
	}
	return who, nil
}

func (s *Server) identify(ctx context.Context, r *http.Request) (store.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return store.Token{}, token.ErrUnknown
	}
	return s.tokens.Check(ctx, strings.TrimSpace(secret))
}

func (s *Server) awaitLossOfToken(ctx context.Context, r *http.Request) {
	for ctx.Err() == nil {
		if _, err := s.identify(ctx, r); errors.Is(err, token.ErrUnknown) {
			return
		}
		select {
		case <-time.After(recheckToken):
		case <-ctx.Done():
		}
	}
}
