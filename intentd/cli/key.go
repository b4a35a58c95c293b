package cli

import (
	"crypto/ed25519"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
)

func newKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "key [CONTAINER | --rotate]",
		Short: "Print the public signing key, or rotate it",
		Long: `Key prints the public key that signs new containers, or the one that signs a given container.
After --rotate a new key signs new containers. The others keep theirs, so their records still verify.`,
		Example: `  intentd key q3 > signer.pem
  intentd key --rotate`,
		ValidArgsFunction: completeContainer,
	}
	rotate := cmd.Flags().Bool("rotate", false, "make a new key, and print that")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *rotate {
			return takes()(cmd, args)
		}
		return takes("[CONTAINER]")(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *rotate {
			return rotateKey(cmd)
		}
		return withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
			key, err := containers.PublicKey(cmd.Context(), append(args, "")[0])
			if err != nil {
				return err
			}
			return printKey(cmd, key)
		})(cmd, args)
	}
	serverFlag(cmd).MarkFlagsMutuallyExclusive("server", "rotate")
	return cmd
}

func rotateKey(cmd *cobra.Command) error {
	containers, err := openContainers(cmd)
	if err != nil {
		return err
	}
	defer containers.Close()
	key, err := containers.RotateKey()
	if err != nil {
		return err
	}
	return printKey(cmd, key)
}

func printKey(cmd *cobra.Command, key ed25519.PublicKey) error {
	text, err := lineage.FormatPublicKey(key)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}
