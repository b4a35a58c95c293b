package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newDelegateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delegate CONTAINER -f FILE --name NAME",
		Short: "Make a child container within its parent",
		Long: `Delegate commits an intent that stays within a container's. The child inherits its parent's denies and
expiry, spends from its budgets, and is narrowed and revoked with it.`,
		Example: `  intentd delegate q3 -f charts.yaml --name charts
  intentd run --in charts -- ./plot.py`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	request, asJSON, name := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd), requiredName(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		proposal, err := loadProposal(cmd, inheritImage(cmd.Context(), containers, args[0], request), false)
		if err != nil {
			return err
		}
		created, err := containers.Delegate(cmd.Context(), args[0], *name, proposal)
		if err != nil {
			return err
		}
		return printCreated(cmd, *asJSON, created)
	})
	return serverFlag(cmd)
}
