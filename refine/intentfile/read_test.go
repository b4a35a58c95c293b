package intentfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/intentd/intentd/refine"
)

const clean = `objective: Prepare the report
expires: 2h
allow:
  read: [./finance]
  exec: [/bin/ls, readable]
  connect: [api.example.com:443]
  io_uring: [ring]
deny:
  read: ["**/.env"]
constraints: [internal-only]
`

func mustRead(t *testing.T, content string) *File {
	t.Helper()
	file, err := Read("intent.yaml", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// meaning lists what a file says, without its lines and spelling.
func meaning(file *File) []string {
	said := []string{file.Objective, file.Expires.String(), fmt.Sprint(file.InternalOnly)}
	for i, rules := range [][]refine.Rule{file.Allow, file.Deny} {
		for _, rule := range rules {
			target := rule.Text
			if rule.Word != "" {
				target = rule.Word
			} else if rule.Key.TakesEndpoint() {
				target = rule.Endpoint.String()
			}
			said = append(said, fmt.Sprint([]string{"allow ", "deny "}[i], rule.Key, " ", target))
		}
	}
	return said
}

func TestEachRuleKeepsItsLine(t *testing.T) {
	file := mustRead(t, "# comment\nallow:\n  write:\n    - ./a\n\n    - ./b\n  cred: setuid\ndeny: {exec: curl}\n")
	want := Rules{
		Allow: []refine.Rule{
			{Key: refine.Write, Text: "./a", Line: 4},
			{Key: refine.Write, Text: "./b", Line: 6},
			{Key: refine.Cred, Text: "setuid", Word: "setuid", Line: 7},
		},
		Deny:  []refine.Rule{{Key: refine.Exec, Text: "curl", Line: 8}},
		Lines: refine.Lines{Allow: 2, Keys: map[refine.Key]int{refine.Write: 3, refine.Cred: 7}},
	}
	if diff := cmp.Diff(want, file.Rules, cmp.Comparer(func(a, b refine.Endpoint) bool { return a == b })); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	for key := range refine.NumKeys {
		targets := key.Words()
		if key.TakesPath() {
			targets = []string{"/a"}
		} else if key.TakesEndpoint() {
			targets = []string{"10.0.0.1:80"}
		}
		file := mustRead(t, fmt.Sprintf("allow: {%s: [%s]}\ndeny: {%[1]s: [%[2]s]}", key, strings.Join(targets, ", ")))
		if len(file.Allow) != len(targets) || len(file.Deny) != len(targets) || file.Allow[0].Key != key || file.Deny[0].Key != key {
			t.Errorf("%s: got %v", key, meaning(file))
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := meaning(mustRead(t, clean))
	for name, content := range map[string]string{
		"CRLF":              replace("\n", "\r\n"),
		"CR":                replace("\n", "\r"),
		"BOM":               "\ufeff" + clean,
		"UTF-16 LE":         utf16(unicode.LittleEndian),
		"UTF-16 BE":         utf16(unicode.BigEndian),
		"letter case":       replace("allow", "Allow", "deny", "DENY", " read:", " Read:", "ring]", "RING]", "api.", "API.", "internal-only", "Internal_Only"),
		"dash":              replace("io_uring", "io-uring"),
		"lone values":       replace("[./finance]", "./finance", `["**/.env"]`, `"**/.env"`, "[internal-only]", "internal-only"),
		"block list":        replace(` ["**/.env"]`, "\n  - '**/.env'"),
		"tabs after colons": replace(": ", ":\t"),
		"trailing spaces":   replace("\n", "  \n"),
		"document marks":    "---\n" + clean + "---\n# nothing more\n",
		"words for time":    replace("2h", "2 Hours"),
		"folded objective":  replace("Prepare the", ">\n  Prepare\n  the"),
		"empty key":         replace("deny:\n", "deny:\n  write:\n"),
		"anchored list":     "x-tools: &tools [/bin/ls]\n" + replace("/bin/ls,", "*tools,"),
		"anchored deny":     "x-base:\n  deny: &denied {read: ['**/.env']}\n" + replace("deny:\n"+`  read: ["**/.env"]`, "deny: *denied"),
		"commented deny":    replace("deny:\n", "# deny:\n#   read: [./old]\ndeny:\n"),
		"merge key":         "x-base: &base {read: ['**/.env']}\n" + replace(`read: ["**/.env"]`, "<<: *base"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, meaning(mustRead(t, content))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPathsStayAsWritten(t *testing.T) {
	for written, want := range map[string]string{
		"~": "~", "[~]": "~", "no": "no", "1e3": "1e3", "007": "007", "2027-01-02": "2027-01-02",
		"./My Documents/café/": "./My Documents/café/", "./Q3 - Sales": "./Q3 - Sales", "./a[1]{b}": "./a[1]{b}", `"Smith, John"`: "Smith, John", "./$x": "./$x",
		"./routes/$id.tsx": "./routes/$id.tsx", "./Bob's/Ann’s": "./Bob's/Ann’s", "./a # and b": "./a", "./São Paulo": "./São Paulo",
	} {
		if got := mustRead(t, "deny:\n  read: "+written).Deny; len(got) != 1 || got[0].Text != want {
			t.Errorf("%s: got %v, want %q", written, got, want)
		}
	}
}

func TestMistakesNameTheirCauseAndLine(t *testing.T) {
	for _, test := range []struct {
		content string
		line    int
		cause   string
	}{
		{"", 1, "empty"},
		{"# only a comment\n", 1, "empty"},
		{"just words", 1, `"key: value"`},
		{"objective: x\ndney: {read: ./a}", 2, `did you mean "deny"`},
		{"deny:\n  raed: ./a", 2, `did you mean "read"`},
		{"deny:\n  network: x", 2, "choose from bpf, connect"},
		{"deny:\nread: ./a", 2, "indent it under"},
		{"allow:\n  read: ./a\n  deny:\n    read: ./b", 3, "indented too far"},
		{"x-deny: {read: ./a}", 1, "unknown key"},
		{"deny: {read: ./a}\ndeny: {read: ./b}", 2, "line 1"},
		{"deny:\n  read: ./a\n  READ: ./b", 3, "repeated"},
		{"deny:\n  - read: ./a", 2, "no dash"},
		{"deny:\n  read:[./a]", 2, "space after each colon"},
		{"objective: x\ndeny:\n\tread: ./a", 3, "tab"},
		{"deny:\n  read:\n    - ./a\n\t- ./b", 4, "tab"},
		{"objective: x\ndeny:\n  read: [./a, **/.env]", 3, "needs quotes"},
		{"deny:\n  read:\n    - ./a\n    - *.pem", 4, "needs quotes"},
		{"deny:\n  read: [*secret]", 2, "put it in quotes"},
		{"allow: {}\nobjective: Task: report", 2, "needs quotes"},
		{"allow: {read: .}\n---\ndeny: {read: ./a}", 2, "second YAML document"},
		{"deny:\n  read: ./a, ./b", 2, "several values"},
		{"deny:\n  read: [./a ./b]", 2, "several values"},
		{"deny:\n  read:\n    - ./a\n      - ./b", 3, "several values"},
		{"deny:\n  read:\n    -./a", 3, "several values"},
		{"deny:\n  exec: curl wget", 2, "several values"},
		{"deny:\n  read:\n    a\n    b", 3, "several values"},
		{"deny:\n  exec: curl,wget", 2, "several values"},
		{"deny:\n  read: secrets keys", 2, "several values"},
		{"deny:\n  read:\n    – secrets", 3, "several values"},
		{"deny:\n  read: >-\n    ./a\n    b", 2, "several values"},
		{"deny:\n  exec: [/bin/rm -rf /]", 2, "several values"},
		{"deny:\n  read: ./keys\\prod", 2, "with /"},
		{"deny:\n  read: ./My\\ Documents", 2, "before a space"},
		{"deny:\n  read: C:/keys", 2, "drive letter"},
		{"deny:\n\u00a0\u00a0read: ./a", 2, "no-break space"},
		{"allow: {}\ndeny\uff1a\n  read: ./a", 2, "full-width colon"},
		{"allow:\n  write: .\n# deny:\n  read: ./a", 4, "line 3 is commented out"},
		{"allow:\n  write: .\n# deny:  # later\n  read: ./a", 4, "line 3 is commented out"},
		{"objective: 'What we deny: all\ndeny:\n  read: ./a\n# that was all'", 1, "part of the text"},
		{"deny:\n  read: !verbatim [./a]", 2, "tag"},
		{"deny:\n  read: !verbatim\n  write: ./a", 2, "empty"},
		{"objective: >\n  Tidy up\n  deny:\n    read: ./a", 1, "part of the text"},
		{"objective: 'Tidy up\ndeny:\n  read: ./a\n# that was all'", 1, "part of the text"},
		{"env:\n  A: b\n  deny:\n  read: ./a", 3, "indented too far"},
		{"plan:\n  a:\n  deny:\n    read: ./a", 3, "indented too far"},
		{"x-a:\n  tools: &a [ls]\n  deny:\n    read: ./a", 4, "nothing uses it"},
		{"x-a: &a {deny: {read: ./a}}\nallow: {}", 1, "nothing uses it"},
		{"x-a: &a {constraints: internal-only}\n<<: *a\nconstraints: []", 3, "would replace"},
		{"deny:\n  read: |\n    ./a\n    ./b\n", 2, "line break"},
		{"deny:\n  read:\n    - #secret", 3, "empty value"},
		{"deny:\n  read: !./a", 2, "tag"},
		{"deny:\n  read: &a", 2, "anchor"},
		{"deny:\n  read: $HOME/.ssh", 2, "write ~"},
		{"deny:\n  read: ~bob/.ssh", 2, "your own home"},
		{"deny:\n  read: .\\secrets", 2, "with /"},
		{"deny:\n  read: [“**/.env”]", 2, "straight quotes"},
		{"deny:\n  read: ./a\u200b", 2, "U+200B"},
		{"deny:\n  read: ./a\u00a0", 2, "no-break space"},
		{"objective: x\nexpires:\u00a02h\nallow:", 2, "no-break space"},
		{"objective:\u00a0x\nexpires: 2h", 1, "no-break space"},
		{"allow: {}\ndeny:\n  read: [./a]\n  exec: [b]\n    write: [./b]\nuse: c", 5, "line this up"},
		{"allow:\n  read: [.]\n deny:\n  read: [./a]", 3, "line this up"},
		{"allow:\n  read: [.\ndeny:\n  read: [./a]", 2, "close each ["},
		{"deny:\n  read: [./app/[id]/x]", 2, "quotes around"},
		{"deny:\n  read: ['./a]\n  write: [./b]\n", 2, "close the quotes"},
		{"deny:\n  read:\n  - './a',\n  - './b'", 3, "no comma"},
		{"allow:\n  read: [.]\ndeny\n  read: ./a", 3, "needs a colon"},
		{"allow: {read: .}\n...\ndeny: {read: ./a}", 3, "remove the ..."},
		{"deny:\n  read: \"C:\\Users\"", 2, "with /"},
		{"allow:\n  read: finance\\q3", 2, "with /"},
		{"denied: {read: ./a}", 1, `did you mean "deny"`},
		{"deny: {execute: a}", 1, `did you mean "exec"`},
		{"use: shell, git", 1, "several values"},
		{"env: A=1, B=2", 1, "several values"},
		{"```yaml\nallow:\n```", 1, "Markdown fence"},
		{"# note\u2028deny: {}", 1, "U+2028"},
		{"deny:\n  read: ./caf\xe9", 2, "UTF-8"},
		{"deny:\n  exec: readable", 2, "only be allowed"},
		{"x-a: &a {read: ./a}\ndeny:\n  <<: *a\n  read: ./b", 4, "would replace the denies"},
		{"x-a: &a {deny: {read: ./a}}\n<<: *a\ndeny: {write: ./b}", 3, "would replace the denies"},
		{"x-a: &a {read: ./a}\nx-b: &b {read: ./b}\ndeny: {<<: [*a, *b]}", 1, "would replace the denies"},
		{"x-a: &a {http: {a.example: GET /}}\n<<: *a\nhttp: {b.example: GET /}", 3, "would replace the denies"},
		{"allow:\n  connect: https://example.com", 2, "URL"},
		{"allow:\n  execmem: anonymus", 2, `did you mean "anonymous"`},
		{"constraints: [internal-onyl]", 1, `did you mean "internal-only"`},
		{"\nexpires: 2", 2, "length of time"},
		{"expires: 0s", 1, "above zero"},
		{"expires: -1h", 1, "above zero"},
		{"expires: 1,5h", 1, "length of time"},
		{"expires: 3651 days", 1, "3650 days"},
		{"env: [A-B]", 1, "variable's name"},
		{"env:\n  - A\n  - A=1", 3, "line 2"},
		{"cache: [~/.cache]", 1, "variable"},
		{"plan:\n  a: {needs: b}\n  b: {after: a}", 2, "a needs b needs a"},
		{"plan:\n  fetch:\n  send: {needs: fecth}", 3, `did you mean "fetch"`},
		{"plan:\n  - name: a\n  - name: a", 3, "line 2"},
		{"plan:\n  - allow: {read: .}", 2, "needs a name"},
	} {
		_, err := Read("intent.yaml", []byte(test.content))
		located, ok := errors.AsType[*refine.RuleError](err)
		if !ok || located.File != "intent.yaml" || located.Line != test.line || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%q:\n got %v\nwant line %d and %q", test.content, err, test.line, test.cause)
		}
	}
}

func TestTheWordDenyCanStillBeAName(t *testing.T) {
	file := mustRead(t, "objective: |\n  List what we deny: all\ndeny:\n  read: ./a\nenv: {DENY: 1, 'deny': }")
	if len(file.Deny) != 1 || len(file.Env) != 2 {
		t.Errorf("got %v and %v", file.Deny, file.Env)
	}
}

func TestATextCanSpeakOfADeny(t *testing.T) {
	const want = "deny: {read: a}"
	for _, written := range []string{`"` + want + `"`, "!verbatim |-\n    " + want} {
		if env := mustRead(t, "env:\n  POLICY: "+written).Env; len(env) != 1 || env[0].Value != want {
			t.Errorf("%s: got %v", written, env)
		}
	}
}

// Each of the deny's lines is indented in each way, after each kind of section.
func TestNoIndentationLosesADeny(t *testing.T) {
	indents := []string{"", " ", "  ", "    ", "      ", "\t", "\u00a0\u00a0"}
	for _, above := range []string{
		"objective: Tidy up", "objective: >\n  Tidy up", "expires: 1h", "use:\n  - shell", "allow:", "allow:\n  write:\n    - .",
		"env:", "env:\n  A: b", "env:\n  - A", "env:\n  A: |\n    b", "cache:", "http:\n  a.example: GET", "secrets:\n  A: a.example",
		"operations:\n  a:\n    object: a.b\n    verbs: c\n    scopes:", "tools:\n  a:\n    arguments:\n      p: read",
		"servers:\n  a:\n    command:\n      - a", "may mint:", "x-a: &a\n  b: c", "plan:\n  a:\n    arguments:",
	} {
		for choice := range len(indents) * len(indents) * len(indents) {
			indent := func(line int) string {
				return indents[choice/[]int{1, len(indents), len(indents) * len(indents)}[line]%len(indents)]
			}
			content := fmt.Sprintf("%s\n%sdeny:\n%sread:\n%s- ./key\n", above, indent(0), indent(1), indent(2))
			file, err := Read("f", []byte(content))
			if err == nil {
				_, err = file.Bind(file.Operations)
			}
			if err != nil {
				continue
			}
			denies := file.Deny
			for _, step := range file.Plan {
				denies = append(denies, step.Deny...)
			}
			if len(denies) != 1 || denies[0].Text != "./key" {
				t.Errorf("the deny is lost from %q", content)
			}
		}
		mustRead(t, above+"\ndeny:\n  read:\n  - ./key\n")
	}
}

func TestLifetimes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1.5 hours": 90 * time.Minute, "1 hour and 30 min": 90 * time.Minute,
		"1 day, 6 hours": 30 * time.Hour, "2w": 14 * day, "3650d": MaxLifetime, "never": 0,
	} {
		if got := mustRead(t, "expires: "+text).Expires; got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestVariablesInEitherForm(t *testing.T) {
	want := []Variable{{Name: "TOKEN", FromHost: true, Line: 1}, {Name: "CI", Value: "no=1", Line: 1}, {Name: "EMPTY", Line: 1}}
	for _, content := range []string{"env: [TOKEN, CI=no=1, EMPTY=]", `env: {TOKEN: , CI: no=1, EMPTY: ""}`, `env: [TOKEN, CI: no=1, EMPTY=]`} {
		if diff := cmp.Diff(want, mustRead(t, content).Env); diff != "" {
			t.Errorf("%s: %s", content, diff)
		}
	}
}

func TestPlanIsOrderedByNeed(t *testing.T) {
	for _, content := range []string{
		"plan:\n  a: {needs: [z, m], arguments: {q: 3}, deny: {read: ./x}}\n  m: {after: z}\n  z:\n",
		"plan:\n- {name: z}\n- {name: a, needs: m, after: z, arguments: {q: '3'}, deny: {read: ./x}}\n- {name: m, needs: z}\n",
	} {
		var got []string
		for _, step := range mustRead(t, content).Plan {
			got = append(got, fmt.Sprint(step.Name, step.Needs, step.Arguments, len(step.Deny)))
		}
		if diff := cmp.Diff([]string{"z[] map[] 0", "m[z] map[] 0", "a[m z] map[q:3] 1"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLimitsAtTheirEdge(t *testing.T) {
	steps := func(count int) string {
		text := "plan:\n"
		for i := range count {
			text += fmt.Sprintf("  s%d:\n", i)
		}
		return text
	}
	// The file, "allow" and the outermost list are values too.
	for cause, file := range map[string]func(excess int) string{
		"larger than": func(n int) string { return "allow:\n#" + strings.Repeat("x", MaxSize-8+n) },
		"values":      func(n int) string { return "allow: {ipc: [" + strings.Repeat("shm,", MaxValues-3+n) + "]}" },
		"nest": func(n int) string {
			return "allow: {ipc: " + strings.Repeat("[", MaxDepth-3+n) + "shm" + strings.Repeat("]", MaxDepth-3+n) + "}"
		},
		"steps":       func(n int) string { return steps(MaxSteps + n) },
		"longer than": func(n int) string { return "deny: {read: /" + strings.Repeat("x", refine.MaxPath-1+n) + "}" },
	} {
		mustRead(t, file(0))
		if _, err := Read("f", []byte(file(1))); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("past the limit: got %v, want %q", err, cause)
		}
	}
}

func TestAnchorsCannotMultiplyAFile(t *testing.T) {
	wide := "x-0: &a0 [x, x]\n"
	for i := 1; i < 7; i++ {
		wide += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 50))
	}
	long := "x-0: &a " + strings.Repeat("x", 1<<20) + "\nx-1: &b [" + strings.Repeat("*a,", 40) + "]"
	for _, content := range []string{wide, long, "x-0: &a [*a]"} {
		if _, err := Read("f", []byte(content)); err == nil || !strings.Contains(err.Error(), "anchor") {
			t.Errorf("%.40q: got %v", content, err)
		}
	}
}
