package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
)

func newCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create [-f FILE] --name NAME",
		Short: "Commit an intent to a container, with no actor",
		Long: `Create resolves an intent, holds it against every ceiling, and signs it as epoch 1 of a new container.
Its lifetime starts now. Later edits to the file change nothing: use narrow or reanchor.`,
		Example: `  intentd create --name q3
  intentd run --in q3 -- ./report.sh`,
		Args: takes(),
	}
	request, asJSON, name := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd), requiredName(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, _ []string) error {
		proposal, err := loadProposal(cmd, request, true)
		if err != nil {
			return err
		}
		created, err := containers.Create(cmd.Context(), *name, proposal)
		if err != nil {
			return err
		}
		return printCreated(cmd, *asJSON, created)
	})
	return serverFlag(cmd)
}
