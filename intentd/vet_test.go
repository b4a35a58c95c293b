package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/intentd/intentd/internal/must"
)

func TestVetNamesFilesOfTheCheckoutInHand(t *testing.T) {
	module := fstest.MapFS{
		"go.mod":  {Data: []byte("module example\n\ngo 1.26.0\n")},
		"go.work": {Data: fmt.Appendf(nil, "go 1.26.0\n\nuse .\nuse %q\n", must.Get(filepath.Abs("..")))},
		"tidy.go": {Data: []byte(`package example
import ("os"; "github.com/intentd/intentd/refine/within")
func Tidy() { within.Declare("look", "fs.read(path=in)", within.Verbs("read")); os.Remove("in") }
`)},
	}
	for _, checkout := range []string{t.TempDir(), t.TempDir()} {
		must.Pass(t, os.CopyFS(checkout, module))
		vet := exec.CommandContext(t.Context(), "intentd", "vet", ".")
		vet.Dir = checkout
		vet.Env = append(vet.Environ(), "GOFLAGS=-trimpath", "GOWORK="+filepath.Join(checkout, "go.work"))
		output, _ := vet.CombinedOutput()
		if vet.ProcessState.ExitCode() != 1 || !strings.HasPrefix(string(output), "tidy.go:3:") {
			t.Errorf("in %s, %v: %s", checkout, vet.ProcessState, output)
		}
	}
}
