package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/refine"
)

func newApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [REQUEST...]",
		Short: "List and answer the tool calls that wait for approval",
		Long: `With no request, approve lists the calls that are waiting, each with its exact arguments. An answer covers that
one call. A call with no answer in time is refused.

Approval binds only an agent that can't run intentd itself. One inside "intentd run" can't.`,
		Example: `  intentd approve
  intentd approve 3f9c01ab27de
  intentd approve 3f9c01ab27de --deny --reason "wrong quarter"
  intentd approve --wait --json       # for a script: return once a call is waiting`,
	}
	asJSON := jsonFlag(cmd)
	deny := cmd.Flags().Bool("deny", false, "refuse the calls")
	reason := cmd.Flags().String("reason", "", "`TEXT` that the agent reads with a denial")
	wait := cmd.Flags().Bool("wait", false, "list only once there is something to list")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		if len(ids) == 0 && (*deny || *reason != "") {
			return errors.New("name the request to answer")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, ids []string) (failures error) {
		source, err := reachApprovals(cmd)
		if err != nil {
			return err
		}
		defer source.Close()
		for _, id := range ids {
			failures = errors.Join(failures, source.Reply(cmd.Context(), id, !*deny, *reason))
		}
		if len(ids) > 0 {
			return failures
		}
		queue, err := source.Waiting(cmd.Context(), *wait)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, append([]approval.Request{}, queue.Urgent...))
		}
		printRequests(cmd.OutOrStdout(), queue)
		return nil
	}
	return serverFlag(cmd)
}

// printRequests never shortens the arguments: what is approved has to be what was read.
func printRequests(w io.Writer, queue approval.Queue) {
	if queue.Total == 0 {
		fmt.Fprintln(w, "No call is waiting.")
	}
	for _, request := range queue.Urgent {
		fmt.Fprintf(w, "%s  %s in %s, refused %s\n", request.ID,
			refine.Printable(request.Operation), refine.Printable(request.Container), relative(request.Deadline, time.Now()))
		for _, action := range request.Actions {
			fmt.Fprintf(w, "  %s\n", refine.Printable(action.String()))
		}
		fmt.Fprintf(w, "  %s %s\n", refine.Printable(request.Call), refine.Printable(string(request.Arguments)))
	}
	if more := queue.Total - len(queue.Urgent); more > 0 {
		fmt.Fprintf(w, "These are the most urgent. Answer them to see the other %d.\n", more)
	}
}
