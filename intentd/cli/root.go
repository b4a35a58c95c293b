// Package cli is the intentd command: one file a subcommand, which parses flags, calls a package and prints.
package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
)

// NewRoot builds the whole command tree.
func NewRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group(&cobra.Command{
		Use:   "intentd",
		Short: "Run a command under a declared intent",
		Long: `intentd runs an agent, or any command, under a declared intent: a short file that says what it may
read, write, run and reach. A microVM's kernel refuses the rest, and each refusal names the line it exceeded.

A container holds a signed intent, and each change to it starts a new epoch. An actor is a command that runs
in a container, with its microVM.`,
		Example: `  intentd init -- make test     # write a starter intent.yaml
  intentd check                 # show what it allows
  intentd run -- make test      # run under it`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	})
	root.SetVersionTemplate("{{.Version}}\n")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Write an intent",
		newInitCommand(), newLearnCommand(), newCheckCommand(), newWhyCommand(), newTrustCommand(), newPresetCommand(), newSchemaCommand())
	section("Run under it",
		newRunCommand(), newPullCommand(), newOutputCommand(), newSuspendCommand(), newResumeCommand(), newStopCommand())
	section("Change what a container may do",
		newCreateCommand(), newAllowCommand(), newNarrowCommand(), newReanchorCommand(), newDelegateCommand(), newRevokeCommand())
	section("Inspect and tidy containers",
		newPsCommand(), newLogCommand(), newVerifyCommand(), newExportCommand(), newKeyCommand(), newRmCommand(), newPruneCommand())
	section("Tool calls and Go programs", newGateCommand(), newApproveCommand(), newMintCommand(), newVetCommand())
	section("Several machines", newServeCommand(), newTokenCommand(), newGrantCommand())
	section("This machine", newDoctorCommand(), newSetupCommand(), newVersionCommand())
	addBuiltIns(root)
	return root
}

// addBuiltIns adds cobra's completion and help, which as they come answer a mistyped word with success.
func addBuiltIns(root *cobra.Command) {
	root.SetCompletionCommandGroupID("This machine")
	root.SetHelpCommandGroupID("This machine")
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Short, cmd.Example = "Print a shell's completion script", "  source <(intentd completion bash)"
			for _, shell := range group(cmd).Commands() {
				shell.Args = takes()
			}
		case "help":
			cmd.Short, cmd.Example = "Show a command's help", "  intentd help run"
			cmd.Args = func(_ *cobra.Command, words []string) error {
				if found, rest, _ := root.Find(words); found.HasSubCommands() {
					return found.ValidateArgs(rest)
				}
				return nil
			}
		}
	}
}

// group makes a command that only has subcommands. Without a RunE, cobra would answer a mistyped one with success.
func group(cmd *cobra.Command, subcommands ...*cobra.Command) *cobra.Command {
	cmd.Args, cmd.RunE = takesSubcommand, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.DisableFlagsInUseLine = true
	cmd.AddCommand(subcommands...)
	return cmd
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
