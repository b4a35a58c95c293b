package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/trust"
	"github.com/intentd/intentd/refine"
)

func newTrustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept what an intent reaches beyond its workspace",
		Long: `An intent that reaches beyond its workspace and the guest's root (other files, the network, your
variables, servers on the host) runs only once you have trusted it, or under a ceiling that admits it.
Trust is for one file in one place. It lapses when the file changes, or resolves to something else.`,
		Example: `  intentd check      # read what it asks for
  intentd trust      # accept it
  intentd trust --forget`,
		Args: takes(),
	}
	request, asJSON := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd)
	forget := cmd.Flags().Bool("forget", false, "withdraw trust from the file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		intent, err := loadIntent(*request)
		if err != nil {
			return err
		}
		change, said := trust.Accept, "trusted "+describeReach(intent, "to reach")
		if *forget {
			change, said = trust.Forget, refine.Printable(intent.Layer.File)+" is no longer trusted"
		} else if len(intent.Reach) == 0 {
			said = refine.Printable(intent.Layer.File) + " stays within its workspace, so it needs no trust"
		}
		if err := change(intent); err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, map[string]any{"source": intent.Source, "trusted": !*forget, "reach": intent.Reach})
		}
		fmt.Fprintln(cmd.OutOrStdout(), said)
		return nil
	}
	return failsWith(statusBadInput, cmd)
}

func describeReach(intent *resolve.Intent, verb string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s beyond its workspace:", refine.Printable(intent.Layer.File), verb)
	for _, reach := range intent.Reach {
		fmt.Fprintf(&text, "\n  %-9s %-8s %s", fmt.Sprintf("line %d", reach.Line), reach.Key, refine.Printable(reach.Target))
	}
	return text.String()
}

// acceptReach returns nil if the intent may run. At a terminal it shows what an untrusted one reaches, and asks.
func acceptReach(cmd *cobra.Command, intent *resolve.Intent) error {
	status, err := trust.Check(intent)
	if err != nil || status.MayRun() {
		return err
	}
	reach := describeReach(intent, "reaches")
	if status == trust.Changed {
		reach = describeReach(intent, "has changed since you trusted it, and reaches")
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stderr.Fd())) {
		command := "intentd trust"
		for _, name := range []string{"file", "workspace"} {
			if flag := cmd.Flag(name); flag != nil && flag.Changed {
				command += fmt.Sprintf(" --%s %s", name, shellWord(flag.Value.String()))
			}
		}
		return fmt.Errorf("%s\nif you accept that, run: %s", reach, command)
	}
	fmt.Fprintf(os.Stderr, "%s\nTrust it? [y/N] ", reach)
	// A terminal hands over one line a read, so nothing typed ahead for the command is lost in the buffer.
	reply, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errors.New("the intent isn't trusted, so nothing was started")
	}
	return trust.Accept(intent)
}
