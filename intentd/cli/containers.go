package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/home"
)

// openContainers opens this machine's containers. The caller closes them.
func openContainers(cmd *cobra.Command) (*container.Service, error) {
	state, err := home.MakeState()
	if err != nil {
		return nil, err
	}
	return container.Open(cmd.Context(), state)
}

// reachContainers opens the containers of the server that --server names, or else this machine's.
func reachContainers(cmd *cobra.Command) (container.Operations, error) {
	if flag := cmd.Flag("server"); flag != nil && flag.Changed {
		return dialServer(cmd)
	}
	return openContainers(cmd)
}

// serverFlag adds --server.
func serverFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("server", "", "use the containers of the server at this `URL`, with $"+tokenVariable)
	return cmd
}

const tokenVariable = "INTENTD_TOKEN"

func dialServer(cmd *cobra.Command) (*client.Client, error) {
	server, err := client.New(cmd.Flag("server").Value.String(), os.Getenv(tokenVariable))
	if errors.Is(err, client.ErrBadURL) {
		err = exit(failureStatus(cmd, statusBadInput), err)
	}
	return server, err
}

// withContainers makes a command's RunE from what it does with the containers.
func withContainers(run func(*cobra.Command, container.Operations, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		containers, err := reachContainers(cmd)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, containers, args), containers.Close())
	}
}
