package analyzer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The tests run the real go vet, with this test binary as its tool.
func TestMain(m *testing.M) {
	ServeVet()
	os.Exit(m.Run())
}

// dependOn has go test run again once a file in the folder changes. Its cache doesn't see what go vet reads.
func dependOn(t *testing.T, folder string) {
	t.Helper()
	if _, err := os.ReadDir(folder); err != nil {
		t.Fatal(err)
	}
}

// newModule writes a module named "example" that can import package within.
func newModule(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	dependOn(t, "..")
	dir := t.TempDir()
	files["go.mod"] = "module example\n\ngo 1.26.0\n"
	files["go.work"] = fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", root)
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// vet returns the messages at each "folder/file.go:line".
func vet(t *testing.T, dir string, packages ...string) map[string][]string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("go", append([]string{"vet", "-vettool=" + self, "-json"}, packages...)...)
	var stderr strings.Builder
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work")), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go vet: %v\n%s", err, &stderr)
	}

	found := map[string][]string{}
	place := regexp.MustCompile(`([^/]+/[^/]+:[0-9]+):[0-9]+$`)
	for decoder := json.NewDecoder(strings.NewReader(string(output))); ; {
		var byPackage map[string]map[string][]struct{ Posn, Message string }
		if err := decoder.Decode(&byPackage); errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatalf("%v in %s", err, output)
		}
		for _, byAnalyzer := range byPackage {
			for _, diagnostic := range byAnalyzer[Analyzer.Name] {
				at := place.FindStringSubmatch(diagnostic.Posn)[1]
				found[at] = append(found[at], diagnostic.Message)
			}
		}
	}
}

// Each line of testdata that ends in "// want TEXT" has to be refused with that text, and no other line may be.
func TestNoCrossingSlipsBy(t *testing.T) {
	files, wanted := map[string]string{}, map[string]string{}
	err := fs.WalkDir(os.DirFS("testdata"), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join("testdata", name))
		files[name] = string(content)
		for number, line := range strings.Split(string(content), "\n") {
			if _, text, found := strings.Cut(line, "// want "); found {
				wanted[fmt.Sprintf("%s:%d", name, number+1)] = text
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	// go vet caches what it found in a dependency, and uses that when the dependency is named later.
	dir := newModule(t, files)
	vet(t, dir, "./routes")
	found := vet(t, dir, "./...")
	for place, text := range wanted {
		if !strings.Contains(strings.Join(found[place], "\n"), text) {
			t.Errorf("%s: want %q, got %q", place, text, found[place])
		}
	}
	for place, messages := range found {
		if wanted[place] == "" {
			t.Errorf("%s: unexpected %q", place, messages)
		}
	}
}

func TestTheWorkedExamplePasses(t *testing.T) {
	dependOn(t, "../../../examples/publisher")
	if found := vet(t, newModule(t, map[string]string{}), "github.com/intentd/intentd/examples/publisher"); len(found) > 0 {
		t.Errorf("refused: %q", found)
	}
}
