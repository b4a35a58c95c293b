package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newNarrowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "narrow CONTAINER -f FILE",
		Short: "Take authority away from a container and its delegates",
		Long: `Narrow adds an intent as a further layer, and returns once every running actor obeys it, through open
descriptors too. A suspended actor gets it before it runs again. The intent must stay within the container's.`,
		Example:           `  intentd narrow q3 -f read-only.yaml`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	request, asJSON, deadline := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd), deadlineFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		proposal, err := loadProposal(cmd, inheritImage(cmd.Context(), containers, args[0], request), false)
		if err != nil {
			return err
		}
		report, err := containers.Narrow(cmd.Context(), args[0], proposal, *deadline)
		return printReport(cmd, *asJSON, report, err)
	})
	return serverFlag(cmd)
}
