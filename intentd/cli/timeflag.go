package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/refine"
)

// timeFlag adds a flag that takes a length of time as an intent's expires does, or 0.
func timeFlag(cmd *cobra.Command, name string, usual time.Duration, usage string) *time.Duration {
	cmd.Flags().Var((*timeValue)(&usual), name, usage)
	return &usual
}

type timeValue time.Duration

const timeType = "time"

func (v *timeValue) Type() string { return timeType }

func (v *timeValue) String() string {
	if *v == 0 {
		return "0" // which the help doesn't show as a default
	}
	return time.Duration(*v).String()
}

func (v *timeValue) Set(text string) error {
	length, ok := refine.ParseDuration(text)
	if !ok {
		return errors.New("not a length of time")
	}
	*v = timeValue(length)
	return nil
}
