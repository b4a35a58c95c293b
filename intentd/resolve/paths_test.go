package resolve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/refine"
)

func TestSpellingsOfOnePath(t *testing.T) {
	s := newScene(t)
	for _, text := range []string{"a/b", "./a/b/", "./a//b", "./a/./b/**", "./a/b/**/", "./a/c/../b", s.workspace + "/a/b", "~/../work/a/b"} {
		if got := s.load(fmt.Sprintf("allow: {read: %q}", text)).Layer.Allow[0].Path; got != (refine.Path{Base: s.workspace + "/a/b"}) {
			t.Errorf("%s resolves to %+v", text, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	s := newScene(t)
	s.expect(s.load(`
allow: {write: ["./conf.json*", "./logs/?.txt", "./[a]"], read: ["**/*.md", ~/notes]}
deny: {read: ["**/.env"]}`), `
		yes write conf.json.tmp.1
		yes rename conf.json.tmp.1 conf.json
		no write other
		yes write logs/a.txt
		no write logs/ab.txt
		yes write [a]
		no write a
		yes read a/.b/c.md
		no read /opt/c.md
		yes read ~/notes/a
		no read ~/notes/a/.env
		no rename conf.json.d/.env conf.json`)
}

func TestWorkspaceNameIsLiteral(t *testing.T) {
	s := newScene(t)
	s.sh(`mkdir '../w*' ../wx`)
	intent, err := Load(Request{Content: []byte(`allow: {read: ["./*.txt"]}`), Workspace: "../w*"})
	if err != nil {
		t.Fatal(err)
	}
	s.expect(intent, "yes read "+s.top+"/w*/a.txt\nno read "+s.top+"/wx/a.txt")
}

func TestDenyCoversLinkAndTarget(t *testing.T) {
	s := newScene(t)
	s.sh(`put dotfiles/bashrc conf/prod real/key keys/a.txt other/x twin
		ln -s dotfiles/bashrc .bashrc; ln -s later/file dangling; ln -s real via; ln -s loop loop
		mkdir -p app/sub users; ln -s ../../conf/prod app/sub/.env; ln -s ../other users/bob; ln -s keys/a.txt b.pem
		ln twin conf/twin2`)
	intent := s.load(`
allow: {write: .}
deny:
  write: [./.bashrc, ./dangling, ./loop]
  read: [./via/key, "**/.env", "./users/*/secret", "./*.pem", ./twin]`)
	s.expect(intent, `
		no write .bashrc
		no write dotfiles/bashrc
		no rename x .bashrc
		yes read .bashrc
		yes write dotfiles/other
		no write later/file
		no rename x loop
		no read real/key
		no rename via elsewhere
		yes write real/other
		no read conf/prod
		no read other/secret
		yes read other/x
		no read keys/a.txt
		no read conf/twin2
		no rename app/ app2/
		yes rename dotfiles/other app/sub/other
		no rename real/ real2/`)
	if refusal := s.why(intent, "write", "dotfiles/bashrc").Refusal; refusal.Line != 4 || refusal.Declared != "./.bashrc" {
		t.Errorf("the refusal names %+v", refusal)
	}
}

func TestParentOfADeniedPathStaysAFolder(t *testing.T) {
	s := newScene(t)
	s.expect(s.load("allow: {write: .}\ndeny: {write: ./.github/workflows}"), `
		yes write .github/
		yes write .github/README
		no rename link .github
		no rename staged/ .github/
		no write .github/workflows/ci.yml`)
}

func TestSearchThatStopsEarlySaysSo(t *testing.T) {
	s := newScene(t)
	const intent = `deny: {read: "**/.env"}`
	if notes := s.load(intent).Notes; len(notes) > 0 {
		t.Errorf("a small tree has the notes %q", notes)
	}
	s.sh(fmt.Sprintf("seq %d | xargs mkdir", maxDeepSearch/folderCost+1))
	if notes := s.load(intent).Notes; len(notes) != 1 || !strings.Contains(notes[0], "intent.yaml:1: "+s.workspace+" is large") {
		t.Errorf("a large tree has the notes %q", notes)
	}
}

func TestSearchPassesOverACrowdedFolder(t *testing.T) {
	s := newScene(t)
	s.sh(fmt.Sprintf("mkdir data src; ln -s ../a data/.env; ln -s ../b src/.env; cd data; seq %d | xargs touch", maxDeepFolder-1))
	const intent = "allow: {read: .}\ndeny: {read: '**/.env'}"
	s.expect(s.load(intent), "no read a\nno read b")
	s.sh("touch data/one-more")
	crowded := s.load(intent)
	if s.expect(crowded, "no read b"); len(crowded.Notes) != 1 {
		t.Errorf("notes: %q", crowded.Notes)
	}
}

func TestAllowIsNotLedOutOfTheWorkspace(t *testing.T) {
	s := newScene(t)
	s.sh(`mkdir ../outside inside; ln -s ../outside data; ln -s ../missing dangling; ln -s inside alias; ln -s /usr/bin/env tool
		ln -s ../work/data ~/through; ln -s ../outside ~/own; ln -s loop loop`)
	for _, text := range []string{"./data", "./data/sub", "./data/*.csv", "~/through"} {
		s.rejects(fmt.Sprintf("allow:\n  read: [%q]", text), "intent.yaml:2", "out of the workspace, to "+s.top+"/outside")
	}
	s.rejects("allow: {write: ./dangling}", s.top+"/missing")
	s.rejects("allow: {read: ./loop}", "circle")
	s.rejects("operations: {save: {object: 'fs.write(path=\"./data\")', verbs: write}}", "out of the workspace")

	intent := s.load("allow: {read: [./alias, ~/own], exec: ./tool}")
	s.expect(intent, "yes read inside/a\nyes exec /usr/bin/env\nyes read ~/own/a")
	want := []refine.Path{{Base: s.home + "/own", Exact: true}, {Base: s.top + "/outside"}, {Base: s.workspace}}
	if !slices.Equal(intent.Baseline.Shared, want) {
		t.Errorf("shared: %v, want %v", intent.Baseline.Shared, want)
	}
}

func TestRulesThatCannotBeEnforced(t *testing.T) {
	s := newScene(t)
	for rule, cause := range map[string]string{
		"allow: {write: /usr/local/x}":  "read-only",
		"allow: {write: /bin/x}":        "read-only",
		"allow: {read: /proc/kallsyms}": "move it to procfs",
		"deny: {read: /sys/class}":      "move it to procfs",
		"allow: {write: /proc/sys}":     "only be read",
		"allow: {procfs: ./a}":          "go under read",
		"allow: {read: /dev/sda}":       "its own /dev",
		"deny: {read: './*/../a'}":      "can't follow a wildcard",
		"allow: {exec: no-such-tool}":   "isn't on the guest's PATH",
		"allow: {exec: 'python*'}":      "needs its folder",
		"use: [pyton]":                  `did you mean "python"`,
	} {
		s.rejects("objective: x\n"+rule, "intent.yaml:2: ", cause)
	}
	s.expect(s.load("allow: {write: /dev/null, procfs: /proc/kallsyms}\ndeny: {procfs: /proc/self/environ}"), `
		yes procfs /proc/kallsyms
		yes read /proc/self/status
		no read /proc/self/environ
		no read /proc/77/environ`)
}

func TestAccentsMatchAsBytes(t *testing.T) {
	s := newScene(t)
	intent := s.load("allow: {read: ./caf\u00e9}")
	s.expect(intent, "yes read caf\u00e9/a")
	if refusal := s.why(intent, "read", "cafe\u0301/a").Refusal; refusal == nil || !strings.Contains(refusal.Error(), `cafe\u0301`) {
		t.Errorf("the refusal doesn't show the difference: %v", refusal)
	}
}

func TestResolvedFormIsStable(t *testing.T) {
	s := newScene(t)
	s.sh(`git init -q; git init -q a; git init -q b; put x y z; ln -s x a.pem; ln -s y b.pem; ln z z2`)
	request := Request{
		Now:     time.Unix(1e9, 0),
		Content: []byte("expires: 1h\nuse: [shell, git]\nenv: [B, A]\nallow: {write: [., ~/a, ~/b]}\ndeny: {read: ['**/*.pem', ./z], exec: id}"),
	}
	var first string
	for range 5 {
		intent, err := Load(request)
		if err != nil {
			t.Fatal(err)
		}
		form, err := json.Marshal(intent)
		if first = cmp.Or(first, string(form)); err != nil || string(form) != first {
			t.Fatalf("%v\n%s\n%s", err, first, form)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprint(count, " rules"), func(b *testing.B) {
			var allow, deny strings.Builder
			for i := range count / 4 {
				fmt.Fprintf(&allow, "./src/d%d, ~/data/d%[1]d, ", i)
				fmt.Fprintf(&deny, `./src/d%d/key, "./src/d%[1]d/*.pem", `, i)
			}
			request := Request{Workspace: b.TempDir(), Content: fmt.Appendf(nil, "allow: {write: [%s]}\ndeny: {read: [%s]}", &allow, &deny)}
			for b.Loop() {
				if _, err := Load(request); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
