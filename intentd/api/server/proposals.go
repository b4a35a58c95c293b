package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"connectrpc.com/connect"

	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// proposer is a request that has an intent, as text or resolved.
type proposer interface {
	GetIntent() *apiv1.IntentFile
	GetProposal() []byte
}

// propose reads a request's intent, and holds it to this server's ceilings. The ref is of the container whose workspace
// and home a text has, if there is one.
func (c containerService) propose(ctx context.Context, m proposer, ref string) (proposal container.Proposal, err error) {
	switch file, resolved := m.GetIntent(), m.GetProposal(); {
	case (file == nil) == (len(resolved) == 0):
		err = errors.New(`send either an intent, as in {"intent": {"workspace": "/srv/q3", "text": "…"}}, or a proposal`)
	case file != nil:
		proposal, err = c.read(ctx, file, ref)
	default:
		if err = grant.Unmarshal(resolved, &proposal); err != nil {
			err = fmt.Errorf("the proposal is damaged, or from another version of intentd: %w", err)
		}
	}
	if err != nil {
		return proposal, err
	}
	return c.service.Vet(proposal)
}

func (c containerService) read(ctx context.Context, file *apiv1.IntentFile, ref string) (container.Proposal, error) {
	var terms container.Proposal
	if ref != "" {
		var err error
		if terms, err = c.service.Terms(ctx, ref); err != nil {
			return container.Proposal{}, err
		}
	}
	intent, err := resolve.Literal(file.Name, []byte(file.Text), cmp.Or(file.Workspace, terms.Authority.Workspace), resolve.Environment(terms.Env).Value("HOME"))
	if err != nil {
		return container.Proposal{}, err
	}
	return container.Propose(intent), nil
}

func (c containerService) GetProposal(ctx context.Context, m *apiv1.Ref) (*apiv1.Proposal, error) {
	terms, err := c.service.Terms(ctx, m.Ref)
	if err != nil {
		return nil, err
	}
	return encodeProposal(container.Own(terms))
}

func encodeProposal(own container.Proposal) (*apiv1.Proposal, error) {
	own.CeilingFiles = nil // They are this machine's, and a re-anchoring keeps them.
	encoded, err := grant.Marshal(own)
	version := grant.Sum(encoded)
	return &apiv1.Proposal{Proposal: encoded, Version: version[:]}, err
}

// mayReplace checks a re-anchoring against the container's own terms. An empty version fits any.
func mayReplace(own, proposal container.Proposal, version []byte) error {
	if len(version) > 0 {
		now, err := encodeProposal(own)
		if err != nil {
			return err
		}
		if !bytes.Equal(now.Version, version) {
			return connect.NewError(connect.CodeAborted, errors.New("the container has changed since it was read: repeat the command"))
		}
	}
	return mintsNoMore(own.Authority.Layers, proposal.Authority.Layers)
}

// mintsNoMore keeps an operator from writing their own "may mint" lines. Where a ceiling has such lines, those are the
// bound. Otherwise it is what the container has now.
func mintsNoMore(own, proposed []refine.Layer) error {
	ceilings, intent := proposed[:len(proposed)-1], proposed[len(proposed)-1]
	if slices.ContainsFunc(ceilings, func(ceiling refine.Layer) bool { return len(ceiling.Gate.Minters) > 0 }) {
		return nil
	}
	for at := range own {
		if line, err := refine.NarrowsMinters(&intent, &own[at]); err != nil {
			return &refine.RuleError{File: intent.File, Line: line, Err: fmt.Errorf(
				"%w\n  through a server, re-anchoring adds to \"may mint\" only within such lines in the server's ceiling", err)}
		}
	}
	return nil
}
