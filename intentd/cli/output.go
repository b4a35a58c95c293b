package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor/console"
	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/intentd/store"
)

func newOutputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output CONTAINER",
		Short: "Show what a detached actor has printed",
		Long: `Output writes the command's stdout to stdout, and its stderr and refusals to stderr. A long output loses its start.
A remote actor's output stays on its node: use --server there, with a viewer's token.`,
		Example: `  intentd run --name q3 -d -- python3 agent.py
  intentd output q3 -f`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	actorID := actorFlag(cmd, "the latest that was detached")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on until the actor ends or is suspended")
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		detail, err := containers.Describe(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		var elsewhere string
		for _, found := range slices.Backward(detail.Actors) {
			dir, err := actorDir(containers, found)
			switch {
			case err != nil:
				return err
			case !strings.HasPrefix(found.ID, *actorID):
			case console.Recorded(dir):
				return console.Replay(dir, cmd.OutOrStdout(), cmd.ErrOrStderr(), func() bool {
					now, _ := containers.Describe(cmd.Context(), found.Container) // one that was removed prints no more
					return *follow && slices.ContainsFunc(now.Actors, func(a store.Actor) bool { return a.ID == found.ID && a.State.Live() })
				})
			case elsewhere == "" && found.Node != "":
				elsewhere = fmt.Sprintf("\n  %s ran on %s, and output stays on the node: ask there, with --server", found.Label(), found.Node)
			}
		}
		return fmt.Errorf("container %s has no output here: only that of an actor started with -d is kept%s", args[0], elsewhere)
	})
	return serverFlag(cmd)
}

// actorDir is where an actor's files are, if it ran on this machine.
func actorDir(containers container.Operations, of store.Actor) (string, error) {
	if local, is := containers.(*container.Service); is && of.Node == "" {
		return local.ActorDir(of.ID), nil
	}
	state, err := home.State()
	if err != nil {
		return "", err
	}
	return client.ActorDir(state, of.ID)
}
