package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/container"
)

func newResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume {CONTAINER | --grant FILE --server URL}",
		Short: "Carry on with a suspended actor, under the container's current authority",
		Long: `Resume restores the guest and attaches to it as run does. The container's ceilings are read again, and its
current epoch is installed before the command runs one more instruction. A snapshot is good for one resume.

` + exitStatuses,
		Example: `  intentd resume q3
  intentd resume q3 -d`,
		ValidArgsFunction: completeContainer,
	}
	attachment, actorID := attachmentFlags(cmd), actorFlag(cmd, "the oldest that is suspended")
	grantFile := grantFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("grant", "rm")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := checkGrantFlags(cmd); err != nil {
			return err
		}
		if cmd.Flag("grant").Changed {
			return takes()(cmd, args)
		}
		return takes("CONTAINER")(cmd, args)
	}
	cmd.RunE = attachment.supervise(func(cmd *cobra.Command, args []string) error {
		if attachment.mustDetach() {
			return detach()
		}
		if err := attachment.openReport(); err != nil {
			return err
		}
		wake := func(holder *container.Holder, manifest []byte) actor.Outcome {
			return attachment.attach(holder, func(options actor.Options) actor.Outcome {
				return actor.Resume(cmd.Context(), holder, manifest, options)
			})
		}
		if len(args) == 0 {
			return attachment.resumeRemote(cmd, *grantFile, *actorID, wake)
		}
		containers, err := openContainers(cmd)
		if err != nil {
			return err
		}
		defer containers.Close()
		holder, manifest, err := containers.Resume(cmd.Context(), args[0], *actorID)
		if err != nil {
			return err
		}
		attachment.containers = containers
		outcome := wake(holder, manifest)
		// A resume that failed may have left the snapshot for another try.
		if attachment.remove && (outcome.Exited || outcome.Status == actor.StatusKilled) {
			outcome = outcome.Despite(containers.Remove(cmd.Context(), holder.Container().ID, true))
		}
		return exit(outcome.Status, outcome.Err)
	})
	return failsWith(actor.StatusFailed, cmd)
}
