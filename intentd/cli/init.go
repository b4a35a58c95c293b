package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/draft"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/trust"
	"github.com/intentd/intentd/refine"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [flags] [-- COMMAND [ARG...]]",
		Short: "Write a starter intent for this project",
		Long: `Init looks at the files in the workspace, and at the command if you give one, and writes a short intent
with the presets that they call for. It runs nothing, and never writes over a file.`,
		Example: `  intentd init
  intentd init -- npm test`,
		Args: checkDash,
	}
	request := draftFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := draft.Vacant(request.File); err != nil {
			return err
		}
		starter, err := draft.Starter(*request, args)
		if err != nil {
			return err
		}
		if err := starter.Save(request.File); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "wrote %s:\n\n%s\n\"intentd check\" shows all that it allows.\n",
			refine.Printable(request.File), starter.Bytes())
		if intent, err := resolve.Load(*request); err == nil {
			if status, _ := trust.Check(intent); !status.MayRun() {
				fmt.Fprintln(cmd.OutOrStdout(), `It reaches beyond the workspace, so a run will ask first. In a script, run "intentd trust".`)
			}
		}
		return nil
	}
	return failsWith(statusBadInput, cmd)
}

// draftFlags are for a command that writes an intent file, and whose arguments are another command.
func draftFlags(cmd *cobra.Command) *resolve.Request {
	request := intentFlags(cmd)
	cmd.Flag("file").Usage = "the `FILE` to write"
	cmd.Flags().SetInterspersed(false)
	return request
}
