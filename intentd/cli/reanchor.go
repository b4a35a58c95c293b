package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newReanchorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reanchor CONTAINER -f FILE",
		Short: "Give a container a new plan or wider authority",
		Long: `Reanchor replaces a container's own layers and plan with an intent, which must stay within its ceilings and
its parent. It returns once every running actor obeys it. Delegates gain nothing until they are re-anchored too.`,
		Example:           `  intentd reanchor q3 -f intent.yaml`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	request, asJSON, deadline := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd), deadlineFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		proposal, err := loadProposal(cmd, inheritImage(cmd.Context(), containers, args[0], request), true)
		if err != nil {
			return err
		}
		report, err := containers.Reanchor(cmd.Context(), args[0], proposal, *deadline)
		return printReport(cmd, *asJSON, report, err)
	})
	return serverFlag(cmd)
}
