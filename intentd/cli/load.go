package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
)

// loadIntent is resolve.Load for a command that tells an intent beyond its ceiling (1) from bad input (2).
func loadIntent(request resolve.Request) (*resolve.Intent, error) {
	intent, err := resolve.Load(request)
	if _, exceeds := errors.AsType[*resolve.ExcessError](err); exceeds {
		return nil, exit(statusRefused, err)
	} else if err != nil {
		return nil, exit(statusBadInput, err)
	}
	return intent, nil
}

// loadProposal resolves an intent file. One that can widen authority must also be trusted.
func loadProposal(cmd *cobra.Command, request *resolve.Request, widens bool) (container.Proposal, error) {
	intent, err := loadIntent(*request)
	if err == nil && widens {
		err = acceptReach(cmd, intent)
	}
	if err == nil {
		err = intent.MakeCaches()
	}
	if err != nil {
		return container.Proposal{}, err
	}
	return container.Propose(intent), nil
}
