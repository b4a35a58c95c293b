package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/home"
)

// grantFlags adds --grant and --server, which make an actor remote.
func grantFlags(cmd *cobra.Command) *string {
	file := cmd.Flags().String("grant", "", "carry the grant in this `FILE`, under a lease from --server")
	serverFlag(cmd)
	return file
}

func checkGrantFlags(cmd *cobra.Command) error {
	if flags := cmd.Flags(); flags.Changed("grant") != flags.Changed("server") && !flags.Changed("template") {
		return errors.New("--grant and --server go together: pass both")
	}
	return nil
}

var errNoGrant = errors.New("there is no grant")

func (a *attachment) runRemote(cmd *cobra.Command, grantFile string, command []string, launch func(*container.Holder) actor.Outcome) error {
	return a.carry(cmd, grantFile, func(server *client.Client, state string, signed []byte) (actor.Outcome, error) {
		holder, err := server.Start(cmd.Context(), state, signed, command)
		if err != nil {
			return actor.Outcome{}, err
		}
		return launch(holder), nil
	})
}

func (a *attachment) resumeRemote(cmd *cobra.Command, grantFile, actorID string, wake func(*container.Holder, []byte) actor.Outcome) error {
	return a.carry(cmd, grantFile, func(server *client.Client, state string, signed []byte) (actor.Outcome, error) {
		holder, manifest, err := server.Resume(cmd.Context(), state, signed, actorID)
		if err != nil {
			return actor.Outcome{}, err
		}
		return wake(holder, manifest), nil
	})
}

// carry gives a remote actor what it needs, and exits as it did.
func (a *attachment) carry(cmd *cobra.Command, grantFile string, live func(server *client.Client, state string, signed []byte) (actor.Outcome, error)) error {
	a.resumeBy = fmt.Sprintf("--grant %s --server %s", shellWord(grantFile), shellWord(cmd.Flag("server").Value.String()))
	signed, err := readSealed(grantFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w in %s: \"intentd grant export\" writes one", errNoGrant, grantFile)
	} else if err != nil {
		return fmt.Errorf("--grant: %w", err)
	}
	state, err := home.MakeState()
	if err != nil {
		return err
	}
	server, err := dialServer(cmd)
	if err != nil {
		return err
	}
	defer server.Close()
	outcome, err := live(server, state, signed)
	if err != nil {
		return err
	}
	return exit(outcome.Status, outcome.Err)
}
