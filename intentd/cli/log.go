package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

func newLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log CONTAINER",
		Short: "Show a container's transitions and refusals",
		Long: fmt.Sprintf(`Log shows every transition of a container, and the latest %d entries of what its actors did and were
refused. With --json each entry is one line.`, store.MaxLogEntries),
		Example: `  intentd log q3
  intentd log q3 -f --json | jq 'select(.refusal)'`,
		Args:              takes("CONTAINER"),
		ValidArgsFunction: completeContainer,
	}
	asJSON := jsonFlag(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on until the container has ended")
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		lines := json.NewEncoder(printableJSON{out})
		var last int64
		return containers.Log(cmd.Context(), args[0], *follow, func(entries []store.Entry) error {
			for _, entry := range entries {
				if !*asJSON {
					printEntry(out, entry, entry.Sequence-last-1)
				} else if err := lines.Encode(entry); err != nil {
					return err
				}
				last = entry.Sequence
			}
			return out.Flush()
		})
	})
	return serverFlag(cmd)
}

func printEntry(w io.Writer, entry store.Entry, dropped int64) {
	if dropped > 0 {
		fmt.Fprintf(w, "(%d older entries have been dropped)\n", dropped)
	}
	text := refine.Printable(entry.Text)
	if entry.Refusal != nil {
		text = strings.ReplaceAll(entry.Refusal.Error(), "\n", "\n  ")
	}
	if entry.Actor != "" {
		text = refine.Printable(store.Short(entry.Actor)) + "  " + text
	}
	line := fmt.Sprintf("%s  epoch %d  %-12s  %s", entry.Time.Local().Format(time.DateTime), entry.Epoch, refine.Printable(entry.Kind), text)
	fmt.Fprintln(w, strings.TrimRight(line, " "))
}
