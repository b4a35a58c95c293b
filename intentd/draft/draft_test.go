package draft

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

// enter makes a workspace with some files, and a home beside it.
func enter(tb testing.TB, files ...string) (workspace, home string) {
	tb.Helper()
	top, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	workspace, home = top+"/shop", top+"/home"
	for _, name := range append(files, "README", "../home/data/set") {
		name = filepath.Join(workspace, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(name, nil, 0o755); err != nil {
			tb.Fatal(err)
		}
	}
	tb.Chdir(workspace)
	tb.Setenv("HOME", home)
	tb.Setenv("XDG_CONFIG_HOME", home)
	tb.Setenv("PATH", "/usr/bin")
	return workspace, home
}

func learn(t *testing.T, named Draft, accesses []refine.Access) (d *Draft, leftOut []string) {
	t.Helper()
	lesson, err := NewLesson(resolve.Request{}, named, []string{"make"})
	if err != nil {
		t.Fatal(err)
	}
	for _, access := range accesses {
		lesson.Saw(access)
	}
	if d, leftOut, err = lesson.Draft(); err != nil {
		t.Fatal(err)
	}
	return d, leftOut
}

func wantAdmitted(t *testing.T, d *Draft, accesses []refine.Access) {
	t.Helper()
	intent, err := d.load(resolve.Request{})
	if err != nil {
		t.Fatalf("%v\n%s", err, d.Bytes())
	}
	policy, err := refine.Compile(intent.Authority())
	if err != nil {
		t.Fatal(err)
	}
	for _, access := range accesses {
		if refusal := policy.Refine(access); refusal != nil {
			t.Errorf("%v\n%s", refusal, d.Bytes())
		}
	}
}

func TestLessonRemembersOnlySoMuch(t *testing.T) {
	workspace, _ := enter(t)
	lesson, err := NewLesson(resolve.Request{}, Draft{}, []string{"make"})
	if err != nil {
		t.Fatal(err)
	}
	lesson.room = accessBytes + len(workspace+"/a")
	for i, name := range []string{"/a", "/a", "/b", "/c"} {
		lesson.Saw(refine.Access{Key: refine.Read, Path: workspace + name})
		if _, _, err := lesson.Draft(); (err == nil) != (i < 2) || len(lesson.seen) > 2 {
			t.Errorf("after %s: %d accesses are kept, and the error is %v", name, len(lesson.seen), err)
		}
	}
}

func TestLessonDraftsASmallIntentThatAdmitsTheRun(t *testing.T) {
	files := []string{"Makefile", "docs/a b.md", "docs/unread.md", "out/app", "out/app.o"}
	for i := range maxSiblings + 1 {
		files = append(files, fmt.Sprintf("src/lib/%d.c", i))
	}
	workspace, home := enter(t, files...)
	shell, err := filepath.EvalSymlinks("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	accesses := []refine.Access{
		{Key: refine.Write, Path: workspace + "/out/tmp.123", To: workspace + "/out/app"},
		{Key: refine.Exec, Path: workspace + "/out/app"},
		{Key: refine.Exec, Path: shell},
		{Key: refine.Exec, Path: "/usr/bin/env", Interpreter: true},
		{Key: refine.Read, Path: home + "/data/set"},
		{Key: refine.Read, Path: "/proc/kallsyms"},
		{Key: refine.Execmem, Word: "anonymous"},
	}
	for _, name := range slices.Delete(files, 2, 3) {
		accesses = append(accesses, refine.Access{Key: refine.Read, Path: workspace + "/" + name})
	}
	var named Draft
	named.Allow[refine.Read] = []string{"~/data", "~/unused"}

	d, _ := learn(t, named, accesses)
	want := `objective: Run make in shop
allow:
  read: [./Makefile, "./docs/a b.md", ./src/lib, ~/data]
  write: [./out]
  exec: [./out/app, sh]
  procfs: [/proc/kallsyms]
  execmem: [anonymous]
`
	if diff := cmp.Diff(want, string(d.Bytes())); diff != "" {
		t.Error(diff)
	}
	wantAdmitted(t, d, accesses)
}

func TestWorkloadCannotLearnItselfTheHost(t *testing.T) {
	workspace, home := enter(t)
	if err := os.Symlink(home, "link"); err != nil {
		t.Fatal(err)
	}
	d, leftOut := learn(t, Draft{}, []refine.Access{
		{Key: refine.Read, Path: "/opt/secret"},
		{Key: refine.Exec, Path: "/opt/tool"},
		{Key: refine.Connect, Peer: refine.Peer{Protocol: refine.TCP, Name: "example.com", Port: 443}},
		{Key: refine.Write, Path: workspace + "/.git/hooks/pre-commit"},
		{Key: refine.Read, Path: workspace + "/link/data"},
		{Key: refine.Exec, Path: "/tmp/build1/test"},
	})
	if want := []string{"connect example.com:443", "exec /opt/tool", "read /opt/secret"}; !slices.Equal(leftOut, want) {
		t.Errorf("left out %q, want %q", leftOut, want)
	}
	if want := "allow:\n  read: [.]\n  exec: [readable]\ndeny:\n  read: [\"**/.env\"]\n"; !strings.HasSuffix(string(d.Bytes()), want) {
		t.Errorf("got\n%s", d.Bytes())
	}
}

func FuzzAnyNameCanBeSpelledAsARule(f *testing.F) {
	for _, name := range []string{"plain", "a*b", "**", "null", "a, ./b", "x: y #z", "\xff\n", "é\u00a0", "\"\\", "\u200b", "a "} {
		f.Add(name)
	}
	workspace, home := enter(f)
	f.Fuzz(func(t *testing.T, name string) {
		if len(name) > 100 || name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			t.Skip()
		}
		d := &Draft{Objective: "Run " + name}
		d.Allow[refine.Read] = []string{spell(workspace+"/"+name, workspace, home)}
		if intent, err := d.load(resolve.Request{}); err != nil || len(intent.Reach) > 0 || len(intent.Layer.Allow) != 1 {
			t.Fatalf("%v\n%s", err, d.Bytes())
		}
		if strings.Count(name, "*")+strings.Count(name, "?") < 5 {
			wantAdmitted(t, d, []refine.Access{{Key: refine.Read, Path: workspace + "/" + name}})
		}
	})
}
