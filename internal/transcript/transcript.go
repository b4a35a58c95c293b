// Package transcript has what the testscript transcripts of several packages share.
package transcript

import (
	"errors"
	"os/exec"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

// Commands adds "status N program [args...]", which is exec with an exact exit status.
var Commands = map[string]func(*testscript.TestScript, bool, []string){"status": status}

func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program [args...]")
	}
	err, got := ts.Exec(args[1], args[2:]...), "0"
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		err, got = nil, strconv.Itoa(exited.ExitCode())
	}
	if ts.Check(err); got != args[0] {
		ts.Fatalf("exit status %s, want %s", got, args[0])
	}
}
