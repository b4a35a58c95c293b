package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/trust"
	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate an intent and show what it allows",
		Long: `Check resolves an intent as a run would, and prints its effective authority: its rules with their lines, its
presets expanded, its plan, its ceilings and the baseline. It starts nothing.

Exits 0 if the intent is valid, 1 if it exceeds a ceiling or a step exceeds it, and 2 on bad input.`,
		Example: `  intentd check
  intentd check -f agent.yaml --ceiling org.yaml
  intentd check --json | jq .reach`,
		Args: takes(),
	}
	request, asJSON := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		intent, err := loadIntent(*request)
		if excess, exceeds := errors.AsType[*resolve.ExcessError](err); exceeds && *asJSON {
			return errors.Join(err, printJSON(cmd, map[string]any{"excess": excess}))
		}
		if err != nil {
			return err
		}
		if err := fitsKernel(intent); err != nil {
			return err
		}
		status, err := trust.Check(intent)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, struct {
				*resolve.Intent
				Trust trust.Status `json:"trust"`
			}{intent, status})
		}
		return printAuthority(cmd.OutOrStdout(), intent, status)
	}
	return failsWith(statusBadInput, cmd)
}

// fitsKernel reports a pattern that is too costly to enforce, with its line.
func fitsKernel(intent *resolve.Intent) error {
	policy, err := refine.Compile(intent.Authority())
	if err == nil {
		err = encode.Fits(policy)
	}
	return err
}
