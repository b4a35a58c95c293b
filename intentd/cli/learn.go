package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/draft"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

// maxLeftOutShown keeps a workload from burying the draft.
const maxLeftOutShown = 10

func newLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [flags] -- COMMAND [ARG...]",
		Short: "Run a command, and write the intent that it needed",
		Long: `Learn runs a command in a microVM whose kernel records instead of refusing, and writes a small intent that
allows what it did. The command can change the workspace. Of the rest of the host it gets only what you name.

Learn from a run that you trust, and read the result: it allows whatever the command did.
The exit status is as for run. It never writes over a file.`,
		Example: `  intentd learn -- make test
  intentd learn --use python --read ~/datasets -- python3 train.py`,
		Args: cobra.MatchAll(takes("COMMAND..."), checkDash),
	}
	request, flags := imageFlag(cmd, draftFlags(cmd)), cmd.Flags()
	var named draft.Draft
	flags.StringSliceVar(&named.Use, "use", nil, "start from a `PRESET`: "+strings.Join(resolve.Presets(), ", "))
	flags.StringArrayVar(&named.Allow[refine.Read], "read", nil, "let the command read a `PATH` outside the workspace")
	flags.StringArrayVar(&named.Allow[refine.Write], "write", nil, "let the command write a `PATH` outside the workspace")
	flags.StringArrayVar(&named.Allow[refine.Connect], "connect", nil, "let the command reach a `HOST[:PORT]`")
	named.Secrets = map[string][]string{}
	flags.Func("secret", "send one of your variables to a host, and give the command a placeholder: `NAME=HOST`", func(text string) error {
		name, host, _ := strings.Cut(text, "=")
		named.Secrets[name] = append(named.Secrets[name], host)
		return nil
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("use", cobra.FixedCompletions(resolve.Presets(), cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := draft.Vacant(request.File); err != nil {
			return err
		}
		lesson, err := draft.NewLesson(*request, named, args)
		if err != nil {
			return err
		}
		outcome, started, err := record(cmd, lesson, args)
		if err != nil {
			return err
		}
		if started && outcome.Err == nil {
			outcome = outcome.Despite(saveLesson(cmd, lesson, request.File, outcome.Status))
		}
		return exit(outcome.Status, outcome.Err)
	}
	return failsWith(actor.StatusFailed, cmd)
}

// record runs the command in a container that is removed afterwards, since it could only be resumed unrecorded.
func record(cmd *cobra.Command, lesson *draft.Lesson, args []string) (outcome actor.Outcome, started bool, err error) {
	if _, err := resolve.Folder(lesson.Intent.Baseline); err != nil {
		return outcome, false, err
	}
	if err := lesson.Intent.MakeCaches(); err != nil {
		return outcome, false, err
	}
	warm, err := actor.Prepare(cmd.Context(), actor.Size{CPUs: machine.DefaultCPUs, MemoryMiB: machine.DefaultMemoryMiB})
	if err != nil {
		return outcome, false, err
	}
	containers, err := openContainers(cmd)
	if err != nil {
		return outcome, false, err
	}
	defer containers.Close()
	holder, err := containers.Start(cmd.Context(), "", container.Propose(lesson.Intent), container.Enrolment{Command: args})
	if err != nil {
		return outcome, false, err
	}
	outcome = new(attachment).attach(holder, func(options actor.Options) actor.Outcome {
		options.Record = &actor.Recorder{Against: lesson.Against, Saw: lesson.Saw}
		options.OnStart = func() { started = true }
		return actor.Run(cmd.Context(), holder, warm, actor.Command{Args: args}, options)
	})
	return outcome.Despite(containers.Remove(cmd.Context(), holder.Container().ID, true)), started, nil
}

// saveLesson reports on stderr, since stdout is the command's.
func saveLesson(cmd *cobra.Command, lesson *draft.Lesson, file string, status int) error {
	learned, leftOut, err := lesson.Draft()
	if err != nil {
		return err
	}
	if err := learned.Save(file); err != nil {
		return err
	}
	out := cmd.ErrOrStderr()
	fmt.Fprintf(out, "intentd: wrote %s for you to review:\n\n%s", refine.Printable(file), learned.Bytes())
	if len(leftOut) > 0 {
		fmt.Fprintln(out, "\nIt leaves out what you didn't name with --read, --write or --connect:")
		for _, action := range leftOut[:min(len(leftOut), maxLeftOutShown)] {
			fmt.Fprintln(out, " ", refine.Printable(action))
		}
		if more := len(leftOut) - maxLeftOutShown; more > 0 {
			fmt.Fprintf(out, "  and %d more\n", more)
		}
	}
	if status != 0 {
		fmt.Fprintf(out, "\nThe command exited with status %d, so a full run may need more.\n", status)
	}
	return nil
}
