package width

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// BenchmarkFunctionsVetted checks a chain of helpers, each of which crosses and then calls the next.
func BenchmarkFunctionsVetted(b *testing.B) {
	grow(b, 10, func(b *testing.B, functions int) []job {
		var source strings.Builder
		source.WriteString(`package chain
import ("os"; "github.com/intentd/intentd/refine/within")
func Top() { step0(within.Declare("top", "fs.read(path=in)", within.Verbs("read"))) }
`)
		for i := range functions {
			fmt.Fprintf(&source, "func step%d(op *within.Intent) { within.Acting(op, \"read\", os.ReadFile)(\"in/%[1]d\"); step%d(op) }\n", i, i+1)
		}
		fmt.Fprintf(&source, "func step%d(*within.Intent) {}\n", functions)
		file := filepath.Join(b.TempDir(), "chain.go")
		vet := job{
			name:    "vet",
			prepare: func() { source.WriteString("//\n"); must.Do(os.WriteFile(file, []byte(source.String()), 0o600)) }, // Else it is cached.
			run: func() {
				if output, err := exec.Command(harness.Program, "vet", file).CombinedOutput(); err != nil {
					panic(fmt.Sprintf("%v\n%.2000s", err, output))
				}
			},
		}
		vet.prepare()
		vet.run() // The first run checks the dependencies.
		return []job{vet}
	})
}
