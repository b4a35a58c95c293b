package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newNarrowCommand() *cobra.Command {
	return amends(container.Operations.Narrow, false, &cobra.Command{
		Use:   "narrow CONTAINER -f FILE",
		Short: "Take authority away from a container and its delegates",
		Long: `Narrow adds an intent as a further layer, and returns once every running actor obeys it, through open
descriptors too. A suspended actor gets it before it runs again. The intent must stay within the container's.`,
		Example: `  intentd narrow q3 -f read-only.yaml`,
	})
}
