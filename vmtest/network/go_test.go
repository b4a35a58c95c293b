//go:build slow

package network

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestGoInTheHomeFolderBuildsAndTests(t *testing.T) {
	found, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	must.Pass(t, err)
	root, hostCache, _ := strings.Cut(strings.TrimSpace(string(found)), "\n")
	const script = `export GOFLAGS=-trimpath; go build -o out .; go test -count=1 .; go env GOROOT`
	work(t, "objective: Test\nuse: [shell, go]\nallow:\n  write: .\n", "--use go", script, "/home/sdk/go\n", func(user *harness.User) {
		user.Write("go.mod", "module example.com/m\n")
		user.Write("main_test.go", "package main\nimport \"testing\"\nfunc TestIt(t *testing.T) { t.TempDir() }\n")
		user.Write("main.go", "package main\nimport _ \"net\"\nfunc main() {}\n")
		user.Write("intent.yaml", "use: go\n")
		user.Env = append(user.Env, "PATH="+user.Home+"/sdk/go/bin:/usr/bin:/bin")
		cache := regexp.MustCompile(`GOCACHE=(\S+)`).FindStringSubmatch(user.Must("check"))[1]
		t.Cleanup(func() { must.Pass(t, os.RemoveAll(filepath.Dir(cache))) })

		// Under emulation the standard library takes minutes to compile, so the project's cache starts as the host's.
		onHost(t, user.Workspace, fmt.Sprintf(`share() { mkdir -p "$2"; cp -al "$1"/* "$2" || cp -a --remove-destination "$1"/* "$2"; }
			(export PATH=%[1]q/bin:$PATH GOCACHE=%[2]q HOME=%[3]q; %[5]s; rm out)
			share %[1]q %[3]q/sdk/go; share %[2]q %[4]q`, root, hostCache, user.Home, cache, script))
		user.Write("main.go", user.Read("main.go")+"// No cache has this: "+user.Workspace)
	})
}
