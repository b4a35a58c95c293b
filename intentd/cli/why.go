package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

func newWhyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why KEY TARGET",
		Short: "Say whether an intent allows one action, and by which line",
		Long: `Why answers for one action as the guest's kernel would, and starts nothing. Symlinks and bare program
names are resolved as the guest sees them. KEY is a key under allow:

  ` + strings.Join(refine.KeyNames(), " ") + `

Exits 0 if the action is allowed, 1 if it is refused, and 2 on bad input.`,
		Example: `  intentd why write ./notes.txt
  intentd why exec curl
  intentd why connect api.example.com:443`,
		Args:              takes("KEY", "TARGET"),
		ValidArgsFunction: completeAction,
	}
	request, step, asJSON := imageFlag(cmd, intentFlags(cmd)), stepFlag(cmd, new(string)), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		key, err := intentfile.ParseKey(args[0])
		if err != nil {
			return err
		}
		intent, err := loadIntent(*request)
		if err != nil {
			return err
		}
		authority, err := intent.AuthorityOf(*step)
		if err != nil {
			return err
		}
		answer, err := intent.Why(authority, key, args[1])
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd, answer)
		} else {
			fmt.Fprintln(cmd.OutOrStdout(), describeAnswer(answer))
		}
		if err == nil && !answer.Allowed {
			return exit(statusRefused, nil)
		}
		return err
	}
	return failsWith(statusBadInput, cmd)
}

func describeAnswer(answer resolve.Answer) string {
	if !answer.Allowed {
		return answer.Refusal.Error()
	}
	action := fmt.Sprintf("allowed %s %s", answer.Access.Key, answer.Access.Target())
	switch by := answer.By; {
	case by == nil:
		action += " by the baseline: the guest's own loopback"
	case answer.File == "":
		action += " by the baseline: " + by.Text
	case by.Preset != "":
		action = fmt.Sprintf("%s:%d: %s by the preset %s: %s %s", answer.File, by.Line, action, by.Preset, by.Key, by.Text)
	default:
		action = fmt.Sprintf("%s:%d: %s by allow.%s: %s", answer.File, by.Line, action, by.Key, by.Text)
	}
	return refine.Printable(action)
}
