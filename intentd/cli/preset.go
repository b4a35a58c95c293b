package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/resolve"
)

func newPresetCommand() *cobra.Command {
	return failsWith(statusBadInput, &cobra.Command{
		Use:       "preset [NAME]",
		Short:     "List the presets, or print one",
		Long:      `A preset is a small intent file that "use:" adds to yours. "intentd check" shows what it comes to on this machine.`,
		Example:   "  intentd preset node",
		Args:      takes("[NAME]"),
		ValidArgs: resolve.Presets(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(resolve.Presets(), "\n"))
				return err
			}
			content, err := resolve.Preset(args[0])
			if err == nil {
				_, err = cmd.OutOrStdout().Write(content)
			}
			return err
		},
	})
}
