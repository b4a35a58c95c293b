package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
)

func newPsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ps [CONTAINER]",
		Short: "List containers, or one container's actors",
		Long: `Ps lists every container, oldest first. An active container is running, suspended or idle, as its actors
are; the others are revoked or expired. Given a container, ps lists its actors and gates too.`,
		Example: `  intentd ps
  intentd ps q3 --json`,
		Args:              takes("[CONTAINER]"),
		ValidArgsFunction: completeContainer,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		if len(args) == 1 {
			return describe(cmd, containers, args[0], *asJSON)
		}
		listings, err := containers.List(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, listings)
		}
		return printListings(cmd.OutOrStdout(), listings)
	})
	return serverFlag(cmd)
}

func describe(cmd *cobra.Command, containers container.Operations, ref string, asJSON bool) error {
	detail, err := containers.Describe(cmd.Context(), ref)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd, detail)
	}
	out := cmd.OutOrStdout()
	if err := printListings(out, []container.Listing{detail.Listing}); err != nil || len(detail.Actors) == 0 {
		return err
	}
	rows := [][]string{{"ACTOR", "STATE", "EPOCH", "STEP", "NODE", "STARTED", "COMMAND"}}
	for _, actor := range detail.Actors {
		state := string(actor.State)
		if actor.State == store.Exited {
			state = fmt.Sprintf("exited (%d)", actor.Status)
		}
		command := strings.Join(actor.Command, " ")
		if actor.Gate {
			command = "gate: " + command
		}
		rows = append(rows, []string{
			store.Short(actor.ID), state, strconv.FormatUint(actor.Epoch, 10), cmp.Or(actor.Step, "-"),
			cmp.Or(actor.Node, "-"), relative(actor.Started, time.Now()), brief(command),
		})
	}
	fmt.Fprintln(out)
	return printTable(out, rows)
}

func printListings(w io.Writer, listings []container.Listing) error {
	names := make(map[string]string, len(listings))
	rows, now := [][]string{{"NAME", "ID", "STATUS", "EPOCH", "PARENT", "CREATED", "EXPIRES", "OBJECTIVE"}}, time.Now()
	for _, c := range listings {
		names[c.ID] = c.Name
		status, expires := c.Status, relative(c.Expires, now)
		if c.State == store.Revoked {
			expires = "-"
		} else if c.State == store.Active && c.Running+c.Suspended > 1 {
			status = fmt.Sprintf("%s (%d of %d)", status, cmp.Or(c.Running, c.Suspended), c.Running+c.Suspended)
		}
		rows = append(rows, []string{
			cmp.Or(c.Name, "-"), store.Short(c.ID), status, strconv.FormatUint(c.Epoch, 10),
			cmp.Or(names[c.Parent], store.Short(c.Parent), "-"), relative(c.Created, now), expires, brief(c.Objective),
		})
	}
	return printTable(w, rows)
}
