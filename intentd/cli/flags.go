package cli

import (
	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/resolve"
)

// intentFlags adds -f, --workspace and --ceiling. Pass the request to resolve.Load.
func intentFlags(cmd *cobra.Command) *resolve.Request {
	request := &resolve.Request{}
	flags := cmd.Flags()
	flags.StringVarP(&request.File, "file", "f", resolve.DefaultFile, "the intent `FILE`")
	flags.StringVar(&request.Workspace, "workspace", "", "the `FOLDER` where relative paths start (default: the intent file's)")
	flags.StringArrayVar(&request.Ceilings, "ceiling", nil, "a `FILE` that the intent must stay within, besides those in the config")
	cobra.CheckErr(cmd.MarkFlagFilename("file", "yaml", "yml"))
	cobra.CheckErr(cmd.MarkFlagFilename("ceiling", "yaml", "yml"))
	cobra.CheckErr(cmd.MarkFlagDirname("workspace"))
	return request
}

// actorFlag adds --actor.
func actorFlag(cmd *cobra.Command, otherwise string) *string {
	return cmd.Flags().String("actor", "", "one actor's `ID`, as \"intentd ps CONTAINER\" shows it (default: "+otherwise+")")
}

func requiredName(cmd *cobra.Command) *string {
	name := cmd.Flags().String("name", "", "the new container's `NAME`")
	cobra.CheckErr(cmd.MarkFlagRequired("name"))
	return name
}

// stepFlag adds --step.
func stepFlag(cmd *cobra.Command, step *string) *string {
	cmd.Flags().StringVar(step, "step", "", "use the authority of one `STEP` of the plan")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("step", completeStep))
	return step
}

// inFlag adds --in, which takes the place of the intentFlags.
func inFlag(cmd *cobra.Command, container *string, usage string) {
	cmd.Flags().StringVar(container, "in", "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("in", completeContainers))
	excludes(cmd, "in", "file", "workspace", "ceiling")
}

// excludes makes a flag an error beside any of the others, which may still go with each other.
func excludes(cmd *cobra.Command, flag string, others ...string) {
	for _, other := range others {
		cmd.MarkFlagsMutuallyExclusive(flag, other)
	}
}
