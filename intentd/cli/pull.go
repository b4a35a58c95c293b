package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newPullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull IMAGE",
		Short: "Fetch an image, or find out what its tag stands for now",
		Long: `Pull puts an image in the cache and prints its id. --image does so too, but never asks the registry about a
tag that it has already pulled. A container keeps the image that it was made with.`,
		Example: `  intentd pull registry.example.com/team/tools:latest
  intentd pull ./tools.tar`,
		Args: takes("IMAGE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := getImage(cmd, args[0], true)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), id)
			}
			return err
		},
	}
}
