package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
)

func newRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke {CONTAINER... | --all}",
		Short: "End a container and its delegates for good",
		Long: `Revoke returns once every actor in the container and beneath it is gone. No snapshot of them can be resumed.
Repeating it is harmless, and waits again.`,
		Example: `  intentd revoke q3 --reason "the report is done"
  intentd revoke --all          # after restoring the state folder from a backup`,
		ValidArgsFunction: completeContainers,
	}
	asJSON, deadline := jsonFlag(cmd), deadlineFlag(cmd)
	reason := cmd.Flags().String("reason", "", "`TEXT` for the log, and for the actors that it stops")
	all := cmd.Flags().Bool("all", false, "revoke every container")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if *all == (len(args) > 0) {
			return errors.New("name the containers to revoke, or pass --all")
		}
		return nil
	}
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, refs []string) error {
		if *all {
			listings, err := containers.List(cmd.Context())
			if err != nil {
				return err
			}
			refs = topsOfUnfinished(listings)
		}
		return container.RevokeEach(cmd.Context(), containers, refs, *reason, *deadline, func(report container.Report, err error) error {
			return printReport(cmd, *asJSON, report, err)
		})
	})
	return serverFlag(cmd)
}

// topsOfUnfinished returns the containers to revoke so that nothing is active or runs. Delegates go with their parents.
func topsOfUnfinished(listings []container.Listing) (ids []string) {
	unfinished := map[string]bool{}
	for _, listing := range listings {
		unfinished[listing.ID] = listing.State == store.Active || listing.Running > 0
	}
	for _, listing := range listings {
		if unfinished[listing.ID] && !unfinished[listing.Parent] {
			ids = append(ids, listing.ID)
		}
	}
	return ids
}
