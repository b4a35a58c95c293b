package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newRmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rm CONTAINER...",
		Short: "Remove containers, with their logs, output and snapshots",
		Long: `Rm frees a container's name and disk. Nothing that was signed for it fits a later container with that name.
It refuses one that has running or suspended actors, or active delegates, unless forced.`,
		Example: `  intentd rm q3
  intentd rm --force q3         # revoke it first`,
		Args:              takes("CONTAINER..."),
		ValidArgsFunction: completeContainers,
	}
	force := cmd.Flags().BoolP("force", "f", false, "revoke the container and its delegates first")
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, refs []string) (failures error) {
		for _, ref := range refs {
			failures = errors.Join(failures, containers.Remove(cmd.Context(), ref, *force))
		}
		return failures
	})
	return serverFlag(cmd)
}
