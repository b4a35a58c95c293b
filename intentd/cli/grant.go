package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newGrantCommand() *cobra.Command {
	const example = `  intentd grant export q3 -o q3.grant
  intentd run --grant q3.grant --server https://intentd.example.com:7420 -- ./report.sh`
	export := &cobra.Command{
		Use:   "export CONTAINER [-o FILE]",
		Short: "Write the grant of a container's current epoch",
		Long: `With a grant and a node's token, another machine can run an actor in the container. It needs no signing key
and no intent file. The grant starts actors until the epoch changes; those that run follow the change.`,
		Example:           example,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	output, step := outputFlag(export), export.Flags().String("step", "", "limit the grant to one `STEP` of the plan")
	export.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		signed, err := containers.ExportGrant(cmd.Context(), args[0], *step)
		if err != nil {
			return err
		}
		return writeBinary(cmd, *output, signed)
	})
	return group(&cobra.Command{Use: "grant", Short: "Hand a container's authority to another machine", Example: example}, serverFlag(export))
}
