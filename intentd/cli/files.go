package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/vsockd/grant"
)

// createFor empties or makes the file that a flag names. It follows no link that an earlier workload may have planted.
func createFor(flag, name string, mode os.FileMode) (*os.File, error) {
	flags := os.O_TRUNC | syscall.O_NOFOLLOW
	if isStream(name) {
		flags = os.O_APPEND
	}
	if err := resolve.NotLedAway(name); err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flags, mode)
	if errors.Is(err, syscall.ELOOP) {
		return nil, fmt.Errorf("%s: %s is a symbolic link: name the file itself", flag, name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return file, nil
}

// isStream is true of the system's own links, such as /dev/stdout, which others write to as well.
func isStream(name string) bool {
	return strings.HasPrefix(name, "/dev/std") || strings.HasPrefix(name, "/dev/fd/")
}

func outputFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("output", "o", "", "write to a `FILE` instead of stdout")
}

func writeBinary(cmd *cobra.Command, file string, data []byte) error {
	if file != "" {
		output, err := createFor("--output", file, 0o600)
		if err != nil {
			return err
		}
		_, err = output.Write(data)
		return errors.Join(err, output.Close())
	}
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return exit(statusBadInput, errors.New("the output is binary: redirect it, or pass -o FILE"))
	}
	_, err := cmd.OutOrStdout().Write(data)
	return err
}

// readSealed stops one byte past the size of the largest sealed value, which is enough to have it refused.
func readSealed(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, grant.MaxSealed+1))
}
