package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"
)

func newVetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vet [PKG...]",
		Short: "Check that Go functions stay within what they declare",
		Long: `Vet checks each function that calls within.Declare, and all that it reaches. A crossing that exceeds the
declaration, states nothing, or can't be resolved is refused, and the status is 1.

This runs go vet with intentd as its -vettool, so packages are named, built and cached as the go command does it.`,
		Example: `  intentd vet ./...
  go vet -vettool="$(command -v intentd)" ./...`,
	}
	tags := cmd.Flags().String("tags", "", "build `TAGS`, separated by commas")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		// Under -trimpath, checkouts share cached results, which name the files of whichever came first.
		arguments := []string{"vet", "-vettool=" + self, "-trimpath=false"}
		if *tags != "" {
			arguments = append(arguments, "-tags="+*tags)
		}
		vet := exec.CommandContext(cmd.Context(), "go", append(arguments, packages...)...)
		vet.Stdout, vet.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		err = vet.Run()
		if failed, ran := errors.AsType[*exec.ExitError](err); ran {
			return exit(max(failed.ExitCode(), statusRefused), nil)
		}
		if err != nil {
			return exit(statusBadInput, fmt.Errorf("%w: vet needs the go command", err))
		}
		return nil
	}
	return cmd
}
