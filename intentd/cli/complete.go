package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// completeContainer completes the first argument with a container's name.
func completeContainer(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeContainers(cmd, args, typed)
}

// completeContainers completes any argument, or a flag's value, with a container's name.
func completeContainers(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	err := withContainers(func(cmd *cobra.Command, containers container.Operations, _ []string) error {
		listings, err := containers.List(cmd.Context())
		for _, listing := range listings {
			if strings.HasPrefix(listing.Label(), typed) {
				names = append(names, cobra.CompletionWithDesc(listing.Label(), listing.Status+": "+refine.Printable(brief(listing.Objective))))
			}
		}
		return err
	})(cmd, args)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeAction completes KEY and TARGET.
func completeAction(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return refine.KeyNames(), cobra.ShellCompDirectiveNoFileComp
	}
	key, err := intentfile.ParseKey(args[0])
	switch {
	case err != nil || len(args) > 1:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case key.TakesPath():
		return nil, cobra.ShellCompDirectiveDefault
	default:
		return key.Words(), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeStep completes from the plan of the file that -f names.
func completeStep(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	if intent, err := resolve.Load(resolve.Request{File: cmd.Flag("file").Value.String()}); err == nil {
		for _, step := range intent.Plan {
			names = append(names, step.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
