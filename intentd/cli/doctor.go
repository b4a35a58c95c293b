package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/doctor"
	"github.com/intentd/intentd/refine"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what this machine lacks to run an actor",
		Long:    "Doctor checks the state folder, the guest and QEMU, and boots the guest once. Exits 1 if something is missing.",
		Example: "  intentd doctor",
		Args:    takes(),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings := doctor.Examine(cmd.Context())
		if !*asJSON {
			printFindings(cmd.OutOrStdout(), findings)
		} else if err := printJSON(cmd, findings); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return !f.OK }) {
			return exit(statusRefused, nil)
		}
		return nil
	}
	return cmd
}

func printFindings(w io.Writer, findings []doctor.Finding) {
	for _, finding := range findings {
		verdict, check := "ok", finding.Check
		if !finding.OK {
			verdict = "FAIL"
		}
		for line := range strings.SplitSeq(finding.Detail, "\n") {
			fmt.Fprintf(w, "%-5s %-12s %s\n", verdict, check, refine.Printable(strings.TrimSpace(line)))
			verdict, check = "", ""
		}
	}
}
