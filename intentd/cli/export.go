package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/intentd/intentd/intentd/container"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export CONTAINER [-o FILE]",
		Short: "Write a container's signed record, to verify elsewhere",
		Long: `Export writes every transition of a container with the terms of each epoch. The record grants nothing, and
holds no key and no variable's value from the host. It does show paths and rules.`,
		Example: `  intentd export q3 -o q3.record
  intentd verify --record q3.record --key signer.pem`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	output := outputFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		record, err := containers.Export(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return writeBinary(cmd, *output, record)
	})
	return serverFlag(cmd)
}

func outputFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("output", "o", "", "write to a `FILE` instead of stdout")
}

func writeBinary(cmd *cobra.Command, file string, data []byte) error {
	if file != "" {
		output, err := createFor("--output", file, 0o600)
		if err != nil {
			return err
		}
		_, err = output.Write(data)
		return errors.Join(err, output.Close())
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return exit(statusBadInput, errors.New("the output is binary: redirect it, or pass -o FILE"))
	}
	_, err := cmd.OutOrStdout().Write(data)
	return err
}
