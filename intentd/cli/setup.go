package cli

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/guest"
)

func newSetupCommand() *cobra.Command {
	var source string
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Build the guest for an intentd that came without one",
		Long: `Setup builds the guest's kernel and initramfs into your cache folder. Only an intentd from "go install" needs this.
It takes Go and Debian's linux-source-6.12 with its build tools, and the first time about ten minutes on two cores.`,
		Example: "  intentd setup\n  intentd setup --source ~/src/intentd",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			image, err := guest.Setup(ctx, source, cmd.ErrOrStderr())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "The guest is in", image.Dir)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&source, "source", "", "the checkout `FOLDER` that this intentd was built from (default: download its version)")
	cobra.CheckErr(cmd.MarkFlagDirname("source"))
	return cmd
}
