package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

var (
	sourcePath  = regexp.MustCompile(`^(?:bench|docs|examples|fuzz|initramfs|intentd|internal|kernel|kubernetes|refine|tools|vmtest|vsockd)/[\w./-]+$`)
	makeTarget  = regexp.MustCompile(`^make ([a-z-]+)`)
	testPackage = regexp.MustCompile(`\./[\w/-]+`)
	testPattern = regexp.MustCompile(`-(?:run|bench) '?([A-Z]\w*)`)
)

func TestPagesNameOnlyRealFilesTargetsAndTests(t *testing.T) {
	makefile := string(must.Get(os.ReadFile(checkout + "/Makefile")))
	built := string(must.Get(os.ReadFile(checkout + "/.gitignore")))
	eachPage(t, func(t *testing.T, p page) {
		for _, span := range p.spans {
			if _, err := os.Stat(filepath.Join(checkout, span)); err != nil && sourcePath.MatchString(span) && !strings.Contains(built, "/"+span) {
				t.Errorf("%s: the checkout has no %s", p.file, span)
			}
			if found := makeTarget.FindStringSubmatch(span); found != nil && !strings.Contains(makefile, "\n"+found[1]+":") {
				t.Errorf("%s: the Makefile has no target %s", p.file, found[1])
			}
			if strings.HasPrefix(span, "go test ") && !picksTests(span) {
				t.Errorf("%s: %s finds no test in one of its packages", p.file, span)
			}
		}
	})
}

// picksTests is false for a go test command that would pass by running nothing.
func picksTests(command string) bool {
	var name string
	if found := testPattern.FindStringSubmatch(command); found != nil {
		name = found[1]
	}
	picked := regexp.MustCompile(`(?m)^func (Test|Benchmark|Fuzz)\w*` + name)
	for _, folder := range testPackage.FindAllString(command, -1) {
		files := must.Get(filepath.Glob(filepath.Join(checkout, folder, "*_test.go")))
		if !slices.ContainsFunc(files, func(file string) bool { return picked.Match(must.Get(os.ReadFile(file))) }) {
			return false
		}
	}
	return true
}
