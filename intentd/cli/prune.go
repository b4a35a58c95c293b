package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

func newPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove every container that has ended, and finished unnamed runs",
		Long: `Prune removes the containers that are revoked or expired, the unnamed ones in which nothing runs or sleeps,
the images that no remaining container has, and files that a crash left behind.
Export a container first to keep its signed record.`,
		Example: `  intentd prune`,
		Args:    takes(),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, _ []string) error {
		removed, err := containers.Prune(cmd.Context())
		images, imagesErr := pruneImages(cmd.Context(), containers)
		if err = errors.Join(err, imagesErr); *asJSON {
			return errors.Join(err, printJSON(cmd, append([]store.Container{}, removed...)))
		}
		for _, c := range removed {
			fmt.Fprintln(cmd.OutOrStdout(), "removed", refine.Printable(c.Label()))
		}
		for _, id := range images {
			fmt.Fprintln(cmd.OutOrStdout(), "removed image", id)
		}
		return err
	})
	return serverFlag(cmd)
}
