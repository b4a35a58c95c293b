package cli

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/refine/intentfile"
)

// takes checks a command's arguments against their names. The last may be optional, "[NAME]", or repeat, "NAME...".
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("missing %s", strings.TrimSuffix(strings.Join(names[len(args):], " and "), "..."))
		case len(args) > len(names) && !strings.HasSuffix(strings.Join(names, " "), "..."):
			return fmt.Errorf("unexpected argument %q%s", args[len(names)], flagMeant(cmd, args[len(names)]))
		}
		return nil
	}
}

// flagMeant guesses which flag was left out before a stray argument.
func flagMeant(cmd *cobra.Command, stray string) string {
	candidates := []string{"in", "name"}
	if extension := strings.ToLower(filepath.Ext(stray)); extension == ".yaml" || extension == ".yml" {
		candidates = []string{"file"}
	}
	for _, name := range candidates {
		if flag := cmd.Flag(name); flag != nil && !flag.Changed {
			return fmt.Sprintf(": did you mean --%s %s?", name, shellWord(stray))
		}
	}
	return ""
}

// checkDash catches "run intent.yaml -- make", whose first word would otherwise be taken for the program.
func checkDash(cmd *cobra.Command, args []string) error {
	if cmd.ArgsLenAtDash() < 0 && len(args) > 1 && args[1] == "--" {
		return fmt.Errorf("unexpected argument %q before --%s", args[0], flagMeant(cmd, args[0]))
	}
	return nil
}

// familiarNames are what other tools call some of the commands.
var familiarNames = map[string]string{
	"list": "ps", "ls": "ps", "status": "ps", "inspect": "ps", "exec": "run", "start": "run", "attach": "output",
	"kill": "stop", "pause": "suspend", "remove": "rm", "delete": "rm", "validate": "check", "explain": "why",
}

// takesSubcommand is for a command that runs only if no subcommand has matched.
func takesSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, subcommand := range cmd.Commands() {
		if !subcommand.Hidden {
			names = append(names, subcommand.Name())
		}
	}
	advice := intentfile.Suggest(args[0], names)
	if !cmd.HasParent() {
		advice = adviseAtTop(args[0], names)
	}
	return fmt.Errorf("unknown command %q: %s", args[0], advice)
}

// adviseAtTop never lists the commands, which are too many for a line.
func adviseAtTop(word string, commands []string) string {
	meant := familiarNames[word]
	if _, err := exec.LookPath(word); meant == "" && err == nil {
		return "to run it under an intent: intentd run -- " + shellWord(word)
	}
	if meant = cmp.Or(meant, intentfile.Nearest(word, commands)); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "the help lists them"
}
