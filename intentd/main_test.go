package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/intentd/intentd/internal/transcript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"intentd": main}) }

// TestTranscripts runs testdata/*.txt. None of them boots a guest.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               isolate,
		Cmds:                transcript.Commands,
	})
}

// isolate gives a transcript a home of its own, outside its workspace.
func isolate(env *testscript.Env) error {
	user := env.T().(testing.TB).TempDir()
	env.Setenv("HOME", user)
	env.Setenv("INTENTD_HOME", filepath.Join(user, "state"))
	env.Setenv("XDG_CONFIG_HOME", filepath.Join(user, ".config"))
	return nil
}
