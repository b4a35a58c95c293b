package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine/intentfile"
)

func newAllowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow CONTAINER KEY TARGET",
		Short: "Allow one more thing in a container, with no restart",
		Long: `Allow re-anchors a container to what it has now and one more rule, spelled as a refusal suggests it.
A relative path starts at the container's workspace. Its ceilings, its parent and its denies still hold, and
its lifetime stays the same. The intent file isn't changed: add the rule there to keep it for later runs.
As in any re-anchoring, a delegate then inherits what its parent has now, and no longer what it had before.`,
		Example: `  intentd allow q3 write ./notes.txt
  intentd allow q3 exec jq`,
		Args: takes("CONTAINER", "KEY", "TARGET"),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return completeContainer(cmd, args, typed)
			}
			return completeAction(cmd, args[1:], typed)
		},
	}
	asJSON, deadline := jsonFlag(cmd), deadlineFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		key, err := intentfile.ParseKey(strings.TrimSuffix(strings.TrimPrefix(args[1], "allow."), ":"))
		if err != nil {
			return exit(statusBadInput, err)
		}
		report, err := containers.Revise(cmd.Context(), args[0], func(terms container.Proposal) (_ container.Proposal, err error) {
			terms.Authority, err = resolve.Widen(terms.Authority, terms.Env, terms.Image, key, args[2])
			return terms, err
		}, *deadline)
		return printReport(cmd, *asJSON, report, err)
	})
	return serverFlag(cmd)
}
