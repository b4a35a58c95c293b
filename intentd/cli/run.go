package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/egress"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

type runFlags struct {
	*attachment
	request        *resolve.Request
	name, in, step string
	env, publish   []string
	grant          *string
	cpus           int
	memory         string
	noEntrypoint   bool
	// folder is where the command starts, if not in the current one.
	folder string
}

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command under an intent",
		Long: `Run commits the intent, starts a microVM and binds the command to it. What exceeds the intent fails with
EACCES, and each distinct refusal is printed once on stderr.

` + exitStatuses,
		Example: `  intentd run -- make test
  intentd run -f ci.yaml --report refusals.jsonl --fail-on-refusal --rm -- ./build.sh
  intentd run --name q3 -d -- python3 agent.py
  intentd run --in q3 -- sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !slices.ContainsFunc([]string{"image", "in", "grant", "template"}, cmd.Flags().Changed) {
				return actor.ErrNoCommand
			}
			return cmp.Or(checkDash(cmd, args), checkGrantFlags(cmd))
		},
	}
	run := &runFlags{attachment: attachmentFlags(cmd), request: imageFlag(cmd, intentFlags(cmd)), grant: grantFlags(cmd)}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&run.name, "name", "", "a `NAME` for the container")
	inFlag(cmd, &run.in, "run in an existing `CONTAINER`")
	stepFlag(cmd, &run.step)
	flags.StringArrayVarP(&run.env, "env", "e", nil, "set a variable, or pass yours on: `NAME[=VALUE]`")
	flags.StringArrayVarP(&run.publish, "publish", "p", nil, "reach a port that the intent listens on at 127.0.0.1: `[HOSTPORT:]PORT`")
	flags.IntVar(&run.cpus, "cpus", machine.DefaultCPUs, "the `NUMBER` of the guest's processors")
	flags.StringVar(&run.memory, "memory", fmt.Sprint(machine.DefaultMemoryMiB, "MB"), "the `SIZE` of the guest's memory")
	flags.BoolVar(&run.noEntrypoint, "no-entrypoint", false, "run the command itself, and not through the image's entry point")
	excludes(cmd, "in", "image", "name", "rm")
	excludes(cmd, "grant", "in", "file", "workspace", "ceiling", "image", "name", "rm", "step")
	templateFlag(cmd)
	cmd.RunE = run.supervise(run.run)
	return failsWith(actor.StatusFailed, cmd)
}

func (f *runFlags) run(cmd *cobra.Command, args []string) (err error) {
	if cmd.Flag("template").Changed {
		if args, err = f.applyTemplate(cmd, args); err != nil {
			return err
		}
	}
	size, err := f.size()
	if err != nil {
		return err
	}
	command := actor.Command{Args: args, NoEntrypoint: f.noEntrypoint, Folder: f.folder}
	if command.Env, err = f.variables(); err != nil {
		return err
	}
	if command.Publish, err = f.published(); err != nil {
		return err
	}
	var intent *resolve.Intent
	if f.in == "" && !cmd.Flag("grant").Changed {
		if intent, err = f.admit(cmd); err != nil {
			return err
		}
	}
	if f.mustDetach() {
		return detach()
	}
	if err := f.openReport(); err != nil {
		return err
	}
	warm, err := actor.Prepare(cmd.Context(), size)
	if err != nil {
		return err
	}
	launch := func(holder *container.Holder) actor.Outcome {
		return f.attach(holder, func(options actor.Options) actor.Outcome {
			return actor.Run(cmd.Context(), holder, warm, command, options)
		})
	}
	if cmd.Flag("grant").Changed {
		return f.runRemote(cmd, *f.grant, args, launch)
	}
	return f.runLocal(cmd, intent, args, launch)
}

// runLocal registers the actor in this machine's store: in a new container if there is an intent, else in f.in.
func (f *runFlags) runLocal(cmd *cobra.Command, intent *resolve.Intent, args []string, launch func(*container.Holder) actor.Outcome) error {
	containers, err := openContainers(cmd)
	if err != nil {
		return err
	}
	defer containers.Close()
	var holder *container.Holder
	if who := (container.Enrolment{Step: f.step, Command: args}); intent == nil {
		holder, err = containers.Join(cmd.Context(), f.in, who)
	} else {
		holder, err = containers.Start(cmd.Context(), f.name, container.Propose(intent), who)
	}
	if err != nil {
		return err
	}

	f.containers = containers
	outcome := launch(holder)
	if f.remove && !outcome.Suspended() {
		outcome = outcome.Despite(containers.Remove(cmd.Context(), holder.Container().ID, true))
	}
	return exit(outcome.Status, outcome.Err)
}

// admit loads the intent, and finds whatever would stop it from starting before anything is committed.
func (f *runFlags) admit(cmd *cobra.Command) (*resolve.Intent, error) {
	intent, err := resolve.Load(*f.request)
	if err != nil {
		return nil, err
	}
	if f.step != "" {
		if _, err := resolve.FindStep(intent.Plan, f.step); err != nil {
			return nil, err
		}
	}
	if _, err := resolve.Folder(intent.Baseline); err != nil {
		return nil, err
	}
	if err := acceptReach(cmd, intent); err != nil {
		return nil, err
	}
	return intent, intent.MakeCaches()
}

func (f *runFlags) size() (actor.Size, error) {
	bytes, err := refine.ParseCeiling(refine.Size, f.memory)
	if err != nil {
		return actor.Size{}, fmt.Errorf("--memory: %w", err)
	}
	size := actor.Size{CPUs: f.cpus, MemoryMiB: int(min(bytes.Value>>20, math.MaxInt32))}
	var host unix.Sysinfo_t
	switch {
	case size.MemoryMiB == 0:
		return size, fmt.Errorf("--memory %s is under a megabyte: give a unit, as in 512MB or 4GB", f.memory)
	case unix.Sysinfo(&host) == nil && uint64(bytes.Value) > host.Totalram*uint64(host.Unit):
		return size, fmt.Errorf("--memory %s is more than this machine has", f.memory)
	}
	return size, machine.CheckSize(size.CPUs, size.MemoryMiB)
}

func (f *runFlags) variables() (variables []intentfile.Variable, err error) {
	for _, text := range f.env {
		variable, err := intentfile.ParseVariable(text)
		if err != nil {
			return nil, fmt.Errorf("--env: %w", err)
		}
		variables = append(variables, variable)
	}
	return variables, nil
}

func (f *runFlags) published() (ports []egress.Published, err error) {
	for _, text := range f.publish {
		port, err := egress.ParsePublished(text)
		if err != nil {
			return nil, fmt.Errorf("--publish: %w", err)
		}
		ports = append(ports, port)
	}
	return ports, nil
}
