package harness

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/intentd/intentd/internal/transcript"
)

// Transcripts runs the testscript files in a folder. Each has a home of its own, and $WORK is its workspace.
func Transcripts(t *testing.T, dir string, variables ...string) {
	testscript.Run(t, testscript.Params{
		Dir:      dir,
		Deadline: time.Now().Add(5 * Patience),
		Cmds:     transcript.Commands,
		Setup: func(env *testscript.Env) error {
			for _, variable := range append(environment(env.T().(testing.TB).TempDir()), variables...) {
				name, value, _ := strings.Cut(variable, "=")
				env.Setenv(name, value)
			}
			revoke := exec.Command(Program, "revoke", "--all")
			revoke.Env = env.Vars
			env.Defer(func() { _ = revoke.Run() }) // for the detached actors of a transcript that failed
			return nil
		},
	})
}
