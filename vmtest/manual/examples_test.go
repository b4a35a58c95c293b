package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/gate/referencetest"
	"github.com/intentd/intentd/intentd/template"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine/intentfile"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestExamples(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		r := newReader(t)
		for _, b := range p.blocks {
			r.follow(b)
		}
	})
}

// A reader follows one page from top to bottom.
type reader struct {
	t    *testing.T
	user *harness.User
	// terminals are named by what comes before the $ of their prompt.
	terminals map[string]*terminal
	ids       ids
	// place is that of the block in hand.
	place string
}

// newReader returns one who stands in ~/intentd, which has a copy of examples/ and links to the rest of the checkout.
func newReader(t *testing.T) *reader {
	user := harness.NewUser(t, "")
	user.Workspace = filepath.Join(user.Home, "intentd")
	must.Pass(t, os.Mkdir(user.Workspace, 0o755))
	user.Env = append(user.Env, "TESTDATA="+must.Get(filepath.Abs("testdata")), "MCP_REFERENCE="+must.Get(referencetest.Install()))
	user.Env = append(user.Env, goEnvironment(t)...)
	must.Pass(t, os.CopyFS(user.Path("examples"), os.DirFS(checkout+"/examples")))
	for _, entry := range must.Get(os.ReadDir(checkout)) {
		if name := entry.Name(); name != "examples" && name != ".git" {
			must.Pass(t, os.Symlink(must.Get(filepath.Abs(checkout+"/"+name)), user.Path(name)))
		}
	}
	return &reader{t: t, user: user, terminals: map[string]*terminal{}, ids: ids{}}
}

// goEnvironment lends the reader this test's Go and its caches.
func goEnvironment(t *testing.T) []string {
	output, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED", "GOROOT").Output()
	must.Pass(t, err)
	var settings map[string]string
	must.Pass(t, json.Unmarshal(output, &settings))
	variables := []string{"PATH=" + filepath.Dir(harness.Program) + ":" + settings["GOROOT"] + "/bin:/usr/bin:/bin"}
	for name, value := range settings {
		variables = append(variables, name+"="+value)
	}
	return variables
}

func (r *reader) fail(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s: %s", r.place, fmt.Sprintf(format, args...))
}

func (r *reader) follow(b block) {
	r.place = b.place
	if script, marked := b.marks[setUp]; marked {
		r.run(script)
	}
	source, isExcerpt := b.marks[excerptFrom]
	if isExcerpt {
		r.findIn(source, b.text)
	}
	switch {
	case b.language == "yaml":
		r.load(b)
	case isExcerpt || b.marks[notRun] != "":
	case b.language == "sh":
		r.run(b.text)
	case b.language == "console":
		r.replay(b.text)
	default:
		r.fail("nothing tests this block: make it sh, console or yaml, or mark it <!-- %s: FILE --> or <!-- %s: REASON -->", excerptFrom, notRun)
	}
}

// findIn checks that a file of the checkout has each paragraph of an excerpt.
func (r *reader) findIn(file, excerpt string) {
	source, err := os.ReadFile(filepath.Join(checkout, file))
	must.Pass(r.t, err)
	for paragraph := range strings.SplitSeq(excerpt, "\n\n") {
		if !strings.Contains(string(source), paragraph) {
			r.fail("%s doesn't have this:\n%s", file, paragraph)
		}
	}
}

// load has intentd take an Actor or an intent. One that isn't run is still parsed.
func (r *reader) load(b block) {
	if strings.Contains(b.text, "\nkind: Actor\n") {
		if spec, err := template.Read(strings.NewReader(b.text)); err != nil {
			r.fail("%v", err)
		} else if refused := spec.Check(); refused != nil {
			r.fail("%s", refused.Message)
		}
		return
	}
	if _, err := intentfile.Read("the block", []byte(b.text)); err != nil {
		r.fail("%v", err)
	}
	if b.marks[notRun] != "" {
		return
	}
	file := filepath.Join(r.user.Home, "block.yaml")
	must.Pass(r.t, os.WriteFile(file, []byte(b.text), 0o644))
	if whole, marked := b.marks[addedTo]; marked {
		r.run("cat " + file + " >> " + whole)
		file = whole
	}
	r.run("intentd check --workspace . -f " + file)
}

// run types each line of a script into the first terminal, and each must succeed.
func (r *reader) run(script string) {
	for _, line := range lines(script) {
		term := r.terminal("")
		term.enter(r.ids.actual(line))
		if output, status := term.await(nil); status != "0" {
			r.fail("exit status %s from: %s\n%s", status, line, output)
		}
	}
}

var prompt = regexp.MustCompile(`^(\w*)\$ +(.*)`)

// replay types each command of a transcript, and compares what comes with the lines beneath it. Lines above the first
// command have come to the first terminal meanwhile.
func (r *reader) replay(transcript string) {
	term, command, shown := r.terminal(""), "", []string(nil)
	compare := func() {
		if command == "" && shown == nil {
			return
		}
		if len(shown) == 1 && shown[0] == "" {
			term.press("\n")
		}
		matches := func(output string) bool {
			return r.ids.match(shown, strings.ReplaceAll(output, r.user.Home, shownHome))
		}
		if output, _ := term.await(matches); !matches(output) {
			r.fail("$ %s\nthe page shows:\n%s\n\nand this came:\n%s", command, strings.Join(shown, "\n"), output)
		}
	}
	for _, line := range lines(transcript) {
		typed := prompt.FindStringSubmatch(line)
		if typed == nil {
			shown = append(shown, line)
			continue
		}
		compare()
		term, command, shown = r.terminal(typed[1]), typed[2], nil
		term.enter(r.ids.actual(command))
	}
	compare()
}

func (r *reader) terminal(name string) *terminal {
	if r.terminals[name] == nil {
		r.terminals[name] = openTerminal(r.t, r.user)
	}
	return r.terminals[name]
}
