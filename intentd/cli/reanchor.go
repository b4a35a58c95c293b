package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newReanchorCommand() *cobra.Command {
	return amends(container.Operations.Reanchor, true, &cobra.Command{
		Use:   "reanchor CONTAINER -f FILE",
		Short: "Give a container a new plan or wider authority",
		Long: `Reanchor replaces a container's own layers and plan with an intent, which must stay within its ceilings and
its parent. It returns once every running actor obeys it. Delegates gain nothing until they are re-anchored too.`,
		Example: `  intentd reanchor q3 -f intent.yaml`,
	})
}
