package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/refine"
)

const (
	// statusRefused is a "no", and the status of any error that doesn't choose its own.
	statusRefused  = 1
	statusBadInput = 2

	failureStatusKey = "failure-status"
)

// statusError is an error that chooses the exit status.
type statusError struct {
	status int
	err    error
}

func (e statusError) Unwrap() error { return e.err }

func (e statusError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

// exit ends the command with a status. It prints err, or nothing if err is nil.
func exit(status int, err error) error { return statusError{status, err} }

// failsWith sets the status of all of a command's errors, usage included, that don't come from exit.
func failsWith(status int, cmd *cobra.Command) *cobra.Command {
	if cmd.Annotations == nil {
		cmd.Annotations = map[string]string{}
	}
	cmd.Annotations[failureStatusKey] = strconv.Itoa(status)
	return cmd
}

func failureStatus(cmd *cobra.Command, otherwise int) int {
	if status, err := strconv.Atoi(cmd.Annotations[failureStatusKey]); err == nil {
		return status
	}
	return otherwise
}

func exitStatus(cmd *cobra.Command, err error) int {
	if chosen, ok := errors.AsType[statusError](err); ok {
		return chosen.status
	}
	return failureStatus(cmd, statusRefused)
}

// printError writes "intentd: cause". An error says what to do after a colon, or on an indented second line. A command to
// type is in double quotes, or ends its line.
func printError(w io.Writer, err error) {
	if each := joined(err); each != nil {
		for _, one := range each {
			printError(w, one)
		}
		return
	}
	text := err.Error()
	if text == "" {
		return
	}
	if refusal, ok := errors.AsType[*refine.Refusal](err); !ok || text != refusal.Error() {
		text = "intentd: " + text
	}
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\n\t", "\n  "), "\n") {
		fmt.Fprintln(w, refine.Printable(line))
	}
}

// joined returns the parts of an errors.Join, and nil for any other error: one with two %w says more than its parts.
func joined(err error) []error {
	if chosen, is := err.(statusError); is { //nolint:errorlint // Only the outermost error adds no text.
		return joined(chosen.err)
	}
	if several, is := err.(interface{ Unwrap() []error }); is && errors.Join(several.Unwrap()...).Error() == err.Error() {
		return several.Unwrap()
	}
	return nil
}
