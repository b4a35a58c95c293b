// Package cli is the intentd command: one file a subcommand, which parses flags, calls a package and prints.
package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

var commands []func() *cobra.Command

// register adds a subcommand. Each command's file calls it from init.
func register(build func() *cobra.Command) { commands = append(commands, build) }

// groups order the help. A command that is in none is listed last.
var groups = []struct{ title, commands string }{
	{"Write an intent", "init learn check why trust preset schema"},
	{"Run under it", "run pull output suspend resume stop"},
	{"Change what a container may do", "create allow narrow reanchor delegate revoke"},
	{"Inspect and tidy containers", "ps log verify export key rm prune"},
	{"Tool calls and Go programs", "gate approve mint vet"},
	{"Several machines", "serve token grant"},
}

// NewRoot builds the whole command tree.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "intentd",
		Short: "Run a command under a declared intent",
		Long: `intentd runs an agent, or any command, under a declared intent: a short file that says what it may
read, write, run and reach. A microVM's kernel refuses the rest, and each refusal names the line it exceeded.`,
		Example: `  intentd init -- make test     write a starter intent.yaml
  intentd check                 show what it allows
  intentd run -- make test      run under it`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	groupOf := map[string]string{}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for name := range strings.FieldsSeq(group.commands) {
			groupOf[name] = group.title
		}
	}
	for _, build := range commands {
		cmd := build()
		cmd.GroupID = groupOf[cmd.Name()]
		root.AddCommand(cmd)
	}
	root.InitDefaultCompletionCmd()
	return root
}

// Main runs the command that os.Args names, and returns the exit status.
func Main() int {
	root := NewRoot()
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// cobra checks these only after this hook, and they are mistakes of usage too.
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if !started {
		err = usageError(cmd, err)
	}
	printError(os.Stderr, err)
	return exitStatus(cmd, err)
}
