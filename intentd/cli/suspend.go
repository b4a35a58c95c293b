package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newSuspendCommand() *cobra.Command {
	return asks(container.Suspend, new(time.Duration), &cobra.Command{
		Use:   "suspend CONTAINER",
		Short: "Save a container's actors to disk, and end their machines",
		Long: `Suspend snapshots each whole guest, with its processes and open files. An attached run exits with status 75.
If a snapshot can't be written, its actor goes on.`,
		Example: `  intentd suspend q3
  intentd resume q3`,
	})
}

// asks makes a command that sends a request to a container's actors, and says what became of each.
func asks(request container.Request, deadline *time.Duration, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes("CONTAINER"), completeContainer
	asJSON, actorID := jsonFlag(cmd), actorFlag(cmd, "all")
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		report, err := containers.Ask(cmd.Context(), args[0], *actorID, request, *deadline)
		if *asJSON && report.Container.ID != "" {
			return errors.Join(err, printJSON(cmd, report))
		}
		for _, answer := range report.Answers {
			if !answer.Actor.State.Live() {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s %s at epoch %d\n", report.Container.Label(), answer.Actor.Label(), answer.Actor.State, answer.Actor.Epoch)
			}
		}
		return err
	})
	return serverFlag(cmd)
}
