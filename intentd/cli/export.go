package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export CONTAINER [-o FILE]",
		Short: "Write a container's signed record, to verify elsewhere",
		Long: `Export writes every transition of a container with the terms of each epoch. The record grants nothing, and
holds no key and no variable's value from the host. It does show paths and rules.`,
		Example: `  intentd export q3 -o q3.record
  intentd verify --record q3.record --key signer.pem`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	output := outputFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		record, err := containers.Export(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return writeBinary(cmd, *output, record)
	})
	return serverFlag(cmd)
}
