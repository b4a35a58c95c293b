package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/refine/intentfile"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the intent file's JSON Schema, for editors",
		Long: `An editor with a YAML language server completes and checks an intent that starts with this line:

  # yaml-language-server: $schema=intent.schema.json`,
		Example: "  intentd schema > intent.schema.json",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), intentfile.Schema)
			return err
		},
	}
}
