package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/container"
)

func newStopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop CONTAINER",
		Short: "End a container's actors, and keep its authority",
		Long: fmt.Sprintf(`Stop sends each command SIGTERM, and ends its machine %v later. A suspended actor's snapshot is discarded.
"intentd run --in" can still start another actor; "intentd revoke" prevents that.`, actor.StopGrace),
		Example: `  intentd stop q3`,
	}
	return asks(container.Stop, deadlineFlag(cmd), cmd)
}
