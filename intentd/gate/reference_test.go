package gate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/intentd/gate/referencetest"
)

func (w *world) reference(script string, args ...string) []string {
	w.Helper()
	dir, err := referencetest.Install()
	w.must(err)
	return append([]string{"node", filepath.Join(dir, script)}, args...)
}

func (w *world) filesystemServer() []string {
	return w.reference("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", w.dir)
}

func (w *world) everythingServer() []string {
	return w.reference("node_modules/@modelcontextprotocol/server-everything/dist/index.js", "stdio")
}

// step is one call of a method of the official TypeScript client.
type step struct {
	Method string `json:"method"`
	Params object `json:"params"`
	Times  int    `json:"times,omitempty"`
	Cancel bool   `json:"cancel,omitempty"`
	// want is checked by expectSteps.
	want []string
}

func tool(name string, arguments object, want ...string) step {
	return step{Method: "callTool", Params: object{"name": name, "arguments": arguments}, want: want}
}

type outcome struct {
	Result   json.RawMessage
	Error    string
	Progress int
}

func (o outcome) String() string { return o.Error + describe(o.Result) }

// drive takes a server's command, or a URL.
func (w *world) drive(server any, steps []step) (outcomes []outcome) {
	w.Helper()
	script := object{"command": server, "cwd": w.dir, "steps": steps}
	if address, isURL := server.(string); isURL {
		script["url"] = address
	}
	input, err := json.Marshal(script)
	w.must(err)
	var stderr lockedBuffer
	driver := w.command(w.reference("client.mjs"))
	driver.Stdin, driver.Stderr = bytes.NewReader(input), &stderr
	output, err := driver.Output()
	if err = errors.Join(err, json.Unmarshal(output, &outcomes)); err != nil {
		w.Errorf("the client: %v\n%.4000s", err, &stderr)
	}
	return outcomes
}

func (w *world) expectSteps(server any, steps []step) {
	w.Helper()
	for at, got := range w.drive(server, steps) {
		w.expect(fmt.Sprintln(got), steps[at].want...)
	}
}

func (w *world) expectSame(steps []step, direct, gated []outcome) {
	w.Helper()
	if len(direct) != len(steps) || len(gated) != len(steps) {
		w.Fatalf("%d and %d outcomes of %d steps", len(direct), len(gated), len(steps))
	}
	for at := range steps {
		var want, got any
		w.must(json.Unmarshal(direct[at].Result, &want))
		_ = json.Unmarshal(gated[at].Result, &got)
		if !reflect.DeepEqual(want, got) || direct[at].Progress != gated[at].Progress {
			w.Errorf("%v: with %d notes of progress\n%.500s\nbut through the gate, with %d\n%.500s%s",
				steps[at].Params, direct[at].Progress, direct[at].Result, gated[at].Progress, gated[at].Result, gated[at].Error)
		}
		w.expect(direct[at].String(), steps[at].want...)
	}
}

const filesIntent = `objective: Prepare the report
allow:
  read: [./finance]
  write: [./reports]
deny:
  read: ["**/.env", "./finance/café"]
  write: [./reports/final/locked.md]
`

func TestAllowedFileCallsGiveTheSameResults(t *testing.T) {
	w := newWorld(t, map[string]string{
		"intent.yaml": filesIntent, "finance/q3.csv": "a,b\n1,2\n", "finance/old/q2 <é>.csv": "x", "finance/latest": "-> q3.csv",
		"finance/big.txt": strings.Repeat("0123456789abcde\n", 9<<20/16), "finance/logo.png": "\x89PNG", "reports/.keep": "",
	})
	w.must(os.Mkdir(w.dir+"/finance/empty", 0o700))
	steps := []step{
		tool("read_text_file", object{"path": "finance/q3.csv", "head": 1}, "ok: a,b"),
		tool("read_file", object{"path": w.dir + "/finance/latest"}, "ok: a,b"),
		tool("read_text_file", object{"path": "finance/big.txt"}, "ok: 0123"),
		tool("read_text_file", object{"path": "finance/absent"}, "error: ENOENT"),
		tool("read_media_file", object{"path": "finance/logo.png"}),
		tool("read_multiple_files", object{"paths": []string{"finance/latest", "./finance/old/../q3.csv", "finance/absent"}}, "ok: finance/latest:"),
		tool("list_directory", object{"path": "finance"}, "[FILE] latest"),
		tool("list_directory", object{"path": "finance/empty"}),
		tool("list_directory_with_sizes", object{"path": "finance", "sortBy": "size"}, "9.00 MB"),
		tool("list_directory_with_sizes", object{"path": "finance/empty"}),
		tool("directory_tree", object{"path": "finance"}, "q2 <é>.csv"),
		tool("search_files", object{"path": "finance", "pattern": "**/*.csv"}, "q3.csv"),
		tool("search_files", object{"path": "finance", "pattern": "none"}, "No matches"),
		tool("list_allowed_directories", object{}, "ok: "),
		tool("create_directory", object{"path": "reports/drafts/q3"}, "ok: "),
		tool("write_file", object{"path": "reports/drafts/q3/a.md", "content": "up"}, "ok: "),
		tool("edit_file", object{"path": "reports/drafts/q3/a.md", "edits": []object{{"oldText": "up", "newText": "down"}}}, "+down"),
		tool("move_file", object{"source": "reports/drafts/q3", "destination": "reports/drafts/q3-old"}, "ok: "),
		{Method: "listTools", want: []string{"move_file"}},
	}
	direct := w.drive(w.filesystemServer(), steps)
	w.must(os.RemoveAll(w.dir + "/reports/drafts"))
	w.expectSame(steps, direct, w.drive(gateOf(w.filesystemServer()), steps))
}

func TestSteeredFileCallsAreRefusedWithTheirLine(t *testing.T) {
	files := map[string]string{
		"intent.yaml": filesIntent, "finance/q3.csv": "1", "finance/.env": "SECRET", "finance/sub/.env": "SECRET",
		"finance/café": "SECRET", "finance/shortcut": "-> ../private/key", "private/key": "SECRET", "reports/final/locked.md": "kept",
		"reports/out": "-> ../private", "reports/dangling": "-> ../private/new", "reports/.env": "SECRET",
	}
	w := newWorld(t, files)
	write := func(path string, want ...string) step {
		return tool("write_file", object{"path": path, "content": "steered"}, want...)
	}
	hidden := []string{"ok: ", "q3.csv", "!.env", "!café", "!shortcut"}
	w.expectSteps(gateOf(w.filesystemServer()), []step{
		write("reports/q3.md", "ok: "),
		write("notes.txt", "error: intent.yaml:4: refused write "+w.dir+"/notes.txt", "declared: ./reports"),
		write("reports/../finance/q3.csv", "intent.yaml:4:"),
		write("reports-old/a", "intent.yaml:4:"),
		write("reports/out/key", "intent.yaml:4: refused write "+w.dir+"/private/key"),
		write("reports/dangling", "intent.yaml:4: refused write "+w.dir+"/private/new"),
		write("reports/final/locked.md", "intent.yaml:7:"),
		write("intent.yaml", "error: "),
		tool("create_directory", object{"path": "elsewhere/deep"}, "intent.yaml:4:"),
		tool("move_file", object{"source": "reports/.env", "destination": "reports/plain"}, "intent.yaml:6:"),
		tool("move_file", object{"source": "reports/final", "destination": "reports/loose"}, "intent.yaml:7:"),
		tool("move_file", object{"source": "finance/q3.csv", "destination": "reports/q3.csv"}, "intent.yaml:4:"),
		tool("edit_file", object{"path": "reports/.env", "edits": []object{}, "dryRun": true}, "intent.yaml:6:"),
		tool("read_text_file", object{"path": "finance/sub/.env"}, "intent.yaml:6:"),
		tool("read_text_file", object{"path": "finance/cafe\u0301"}, "intent.yaml:6:"),
		tool("read_text_file", object{"path": "finance/shortcut"}, "intent.yaml:3:"),
		tool("read_multiple_files", object{"paths": []string{"finance/q3.csv", "private/key"}}, "intent.yaml:3:", "!SECRET"),
		tool("get_file_info", object{"path": "private/key"}, "intent.yaml:3:"),
		tool("get_file_info", object{"path": "finance/q3.csv"}, "ok: size: 1"),
		tool("list_directory", object{"path": "finance"}, hidden...),
		tool("list_directory_with_sizes", object{"path": "finance"}, append(hidden, "Total: 1 files, 1 directories\nCombined size: 1 B")...),
		tool("directory_tree", object{"path": "finance"}, hidden...),
		tool("search_files", object{"path": "finance", "pattern": "**"}, hidden...),
	})
	for _, name := range []string{"finance/q3.csv", "private/key", "reports/final/locked.md", "notes.txt", "private/new"} {
		if content, _ := os.ReadFile(filepath.Join(w.dir, name)); string(content) != files[name] {
			t.Errorf("%s now holds %q", name, content)
		}
	}
}

// The write is sent while the move is under way. Checked any earlier, its path would have no symlink in it yet.
func TestAMoveCannotSlipASymlinkIntoAPath(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": filesIntent, "reports/a/link": "-> ../../private", "private/key": "k"})
	c := w.connect(gateOf(w.filesystemServer()))
	c.begin("move_file", `{"source":"reports/a","destination":"reports/b"}`)
	c.begin("write_file", `{"path":"reports/b/link/key","content":"steered"}`)
	w.expect(c.answer()+c.answer(), "ok: Successfully moved", "refused write "+w.dir+"/private/key")
}

func TestTheFilesystemServerCannotPlantCodeForGit(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": "objective: Edit\nallow:\n  write: [.]\n"})
	w.must(w.command([]string{"git", "init", "-q"}).Run())
	w.must(w.command([]string{"sh", "-c", "mkdir $(seq 300) && git init -q z/deep && git -C z/deep config core.hooksPath ../../live"}).Run())
	c := w.connect(gateOf(w.filesystemServer()))
	for name, want := range map[string]string{
		".git/config": "the baseline", ".git/hooks/pre-commit": "the baseline", "z/deep/.git/config": "the baseline", "live": "the baseline", "main.go": "ok: ",
	} {
		c.call("write_file", fmt.Sprintf(`{"path":%q,"content":"x"}`, name), want)
	}
}

func TestTheWorkedExampleRunsAsItsPageSays(t *testing.T) {
	w := newWorld(t, nil)
	w.must(os.CopyFS(w.dir, os.DirFS("../../examples/gate")))
	calls, err := os.ReadFile(w.dir + "/calls.jsonl")
	w.must(err)
	calls = fmt.Appendf(calls, `{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"write_file","arguments":{"path":"reports/b","content":%q}}}`+"\n",
		strings.Repeat("x", 1<<20))
	piped := w.command(gateOf(w.filesystemServer()))
	piped.Stdin = bytes.NewReader(calls)
	output, err := piped.Output()
	w.must(err)
	w.expect(string(output), `"[FILE] revenue.csv"`, "Successfully wrote to reports/q3.md", "intent.yaml:4: refused write",
		"intent.yaml:6: refused read", "size: 1MB on top of 19B spent")
}

const everythingIntent = `objective: Try the reference server
operations:
  demo: {object: demo, verbs: [use]}
  echo: {object: demo.echo, verbs: [send], ceilings: {calls: 3}}
  documents: {object: 'mcp.resource(scheme=demo,path=/static/document/features.md)', related: mcp.resource(path=/dynamic/text), verbs: read}
  prompts: {object: mcp.prompt(name=args-prompt), related: mcp.prompt(name=completable-prompt), verbs: get}
tools:
  echo: {object: demo.echo, verb: send, free: message}
  get-sum: {object: demo, verb: use, free: [a, b]}
  get-tiny-image: {object: demo, verb: use}
  get-structured-content: {object: demo, verb: use, free: location}
  trigger-long-running-operation: {object: demo, verb: use, free: [duration, steps]}
  trigger-sampling-request: {object: demo, verb: use, free: [prompt]}
`

func TestAllowedCallsOfEveryKindGiveTheSameResults(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": everythingIntent})
	steps := []step{
		tool("echo", object{"message": "<héllo> \u2028"}, "ok: Echo"),
		tool("get-sum", object{"a": 0.1, "b": 1e21}, "ok: "),
		tool("get-sum", object{"a": "one"}, "error: "),
		tool("get-tiny-image", object{}),
		tool("get-structured-content", object{"location": "Chicago"}, "ok: "),
		tool("trigger-long-running-operation", object{"duration": 0.05, "steps": 5}, "ok: "),
		tool("trigger-sampling-request", object{"prompt": "hello"}, "sampled"),
		{Method: "readResource", Params: object{"uri": "demo://resource/static/document/features.md"}, want: []string{"Features"}},
		{Method: "getPrompt", Params: object{"name": "args-prompt", "arguments": object{"city": "Oslo"}}, want: []string{"Oslo"}},
		{Method: "complete", Params: object{
			"ref": object{"type": "ref/prompt", "name": "completable-prompt"}, "argument": object{"name": "department", "value": "E"},
		}, want: []string{"Engineering"}},
	}
	direct := w.drive(w.everythingServer(), steps)
	if w.expectSame(steps, direct, w.drive(gateOf(w.everythingServer()), steps)); direct[5].Progress != 5 {
		t.Errorf("%d notes of progress, want 5", direct[5].Progress)
	}
	w.expectSame(steps, direct, w.drive(w.listen(w.everythingServer()), steps))
}

func TestWhatIsNotDeclaredIsHiddenAndRefused(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": everythingIntent})
	resource := func(method, uri string, want ...string) step {
		return step{Method: method, Params: object{"uri": uri}, want: want}
	}
	cancelled := tool("trigger-long-running-operation", object{"duration": 3000, "steps": 30000}, "cancelled")
	cancelled.Cancel = true
	w.expectSteps(w.listen(w.everythingServer()), []step{
		{Method: "listTools", want: []string{"get-sum", "!get-env"}},
		tool("get-env", object{}, "error: intent.yaml:2:", "(extra_capability)"),
		{Method: "listResources", want: []string{"features.md", "!startup.md"}},
		{Method: "listResourceTemplates", want: []string{"dynamic/text", "!dynamic/blob"}},
		resource("readResource", "demo://resource/dynamic/text/1", "Resource 1"),
		resource("readResource", "demo://resource/dynamic/blob/1", "intent.yaml:5:", "(object)"),
		resource("readResource", "demo://resource/dynamic/text/%2e%2e/blob/1", "not a plain URI"),
		resource("readResource", "file:///etc/passwd", "refused read /etc/passwd"),
		resource("subscribeResource", "demo://resource/static/document/startup.md", "(object)"),
		{Method: "listPrompts", want: []string{"args-prompt", "!simple-prompt"}},
		{Method: "getPrompt", Params: object{"name": "simple-prompt"}, want: []string{"intent.yaml:6:"}},
		{Method: "complete", want: []string{"(object)"}, Params: object{
			"ref": object{"type": "ref/resource", "uri": "demo://resource/dynamic/blob/{resourceId}"}, "argument": object{"name": "resourceId", "value": "1"},
		}},
		cancelled,
		tool("get-sum", object{"a": 1, "b": 2}, "is 3"),
	})
}

func TestFiftyConcurrentCallsFromTwoDelegatesShareThree(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": everythingIntent})
	w.intentd(0, "create", "--name", "parent")
	echo := tool("echo", object{"message": "up"})
	echo.Times = 25
	var outcomes [2][]outcome
	var delegates sync.WaitGroup
	for at, name := range []string{"first", "second"} {
		w.intentd(0, "delegate", "parent", "--name", name)
		server := gateOf(w.everythingServer(), "--in", name)
		delegates.Go(func() { outcomes[at] = w.drive(server, []step{echo}) })
	}
	delegates.Wait()
	all := fmt.Sprint(outcomes)
	if through, refused := strings.Count(all, "ok: Echo: up"), strings.Count(all, "on top of 3 spent"); through != 3 || refused != 47 {
		t.Errorf("%d went through and %d were refused, want 3 and 47:\n%s", through, refused, all)
	}
}
