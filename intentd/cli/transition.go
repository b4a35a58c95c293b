package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// deadlineFlag adds --deadline.
func deadlineFlag(cmd *cobra.Command) *time.Duration {
	return timeFlag(cmd, "deadline", container.DefaultDeadline, "kill an actor that hasn't obeyed after this `TIME`")
}

// An amendment changes a container by an intent file.
type amendment func(container.Operations, context.Context, string, container.Proposal, time.Duration) (container.Report, error)

// amends makes a command of an amendment.
func amends(amend amendment, widens bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes("CONTAINER"), completeContainer
	request, asJSON, deadline := imageFlag(cmd, intentFlags(cmd)), jsonFlag(cmd), deadlineFlag(cmd)
	cmd.RunE = withContainers(func(cmd *cobra.Command, containers container.Operations, args []string) error {
		proposal, err := loadProposal(cmd, inheritImage(cmd.Context(), containers, args[0], request), widens)
		if err != nil {
			return err
		}
		report, err := amend(containers, cmd.Context(), args[0], proposal, *deadline)
		return printReport(cmd, *asJSON, report, err)
	})
	return serverFlag(cmd)
}

// printReport says what a transition did, and passes on its error. One that failed late still has a report.
func printReport(cmd *cobra.Command, asJSON bool, report container.Report, err error) error {
	if report.Container.ID == "" {
		return err
	}
	if asJSON {
		return errors.Join(err, printJSON(cmd, report))
	}
	if err == nil {
		for _, c := range append([]store.Container{report.Container}, report.Delegates...) {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s at epoch %d\n", refine.Printable(c.Label()), c.State, c.Epoch)
		}
	}
	printAnswers(cmd, report)
	return err
}

// printAnswers tells of the actors and processes that had to be killed.
func printAnswers(cmd *cobra.Command, report container.Report) {
	for _, answer := range report.Answers {
		notes := answer.Actor.Notes
		if answer.Killed {
			notes = []string{answer.Actor.Reason}
		} else if answer.Lapsed {
			notes = []string{"no answer from " + answer.Actor.Node + ": its lease has run out, so it is frozen"}
		}
		for _, note := range notes {
			fmt.Fprintf(cmd.ErrOrStderr(), "intentd: %s: %s\n", answer.Actor.Label(), refine.Printable(note))
		}
	}
}

// printCreated says which container a command made.
func printCreated(cmd *cobra.Command, asJSON bool, c store.Container) error {
	if asJSON {
		return printJSON(cmd, c)
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %s at epoch %d, id %s, lineage root %s\n", c.Label(), c.State, c.Epoch, store.Short(c.ID), c.Root)
	return err
}
