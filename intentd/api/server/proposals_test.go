package server

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

func (r *replica) createFromText(name, text, workspace string) error {
	request := &apiv1.CreateRequest{Name: name, Intent: &apiv1.IntentFile{Text: text, Workspace: workspace}}
	return failure(containerService{r.containers}.Create(r.fleet.ctx, request))
}

func admits(authority refine.Authority, key refine.Key, name string) bool {
	return must.Get(refine.Compile(authority)).Admits(refine.Access{Key: key, Path: name})
}

func TestTheManualsCurlExampleSendsText(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	script := regexp.MustCompile("(?s)```sh\n(call\\(\\).*?)```").FindSubmatch(must.Get(os.ReadFile("../../../docs/fleet.md")))[1]
	shell := exec.Command("sh", "-ec", string(script))
	shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "URL=" + r.url}
	must.Do(os.WriteFile(filepath.Join(shell.Dir, "alice.token"), []byte(r.token(token.Operator)), 0o600))
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	authority, charts := must.Get(r.containers.Terms(f.ctx, "q4")).Authority, must.Get(r.containers.Get(f.ctx, "charts"))
	if !admits(authority, refine.Write, "/srv/q4/notes") || admits(authority, refine.Write, "/srv/other") || charts.State != store.Revoked || charts.Epoch != 4 {
		t.Errorf("got %+v and %+v", authority.Layers, charts)
	}
}

// plant gives a workspace a repository, and second names for two files.
func plant(workspace string) {
	must.Do(os.MkdirAll(filepath.Join(workspace, ".git", "objects"), 0o700))
	for _, name := range []string{".git/HEAD", ".git/config", "settings", "key"} {
		must.Do(os.WriteFile(filepath.Join(workspace, name), nil, 0o600))
	}
	must.Do(os.Symlink("settings", filepath.Join(workspace, ".env")))
	must.Do(os.Link(filepath.Join(workspace, "key"), filepath.Join(workspace, "copy")))
}

const guarded = "allow: {write: ., exec: /usr/bin}\ndeny: {read: ['**/.env', ./key], exec: id}"

func TestTextMeansTheSameWhateverTheServersDiskHolds(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	must.Do(r.createFromText("before", guarded, f.workspace))
	plant(f.workspace)
	t.Setenv("PATH", f.workspace)
	t.Setenv("HOME", f.workspace)
	must.Do(r.createFromText("after", guarded, f.workspace))
	before, after := must.Get(r.containers.Terms(f.ctx, "before")), must.Get(r.containers.Terms(f.ctx, "after"))
	if string(must.Get(grant.Marshal(before))) != string(must.Get(grant.Marshal(after))) {
		t.Errorf("got\n%+v\nand then\n%+v", before, after)
	}
}

func TestTheMachineThatRunsTextCompletesItsDenies(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	plant(f.workspace)
	must.Do(r.createFromText("top", guarded, f.workspace))
	remote, _ := r.run("top")
	for _, holder := range []*container.Holder{remote, must.Get(r.containers.Join(f.ctx, "top", container.Enrolment{}))} {
		authority := holder.Grant().Authority
		for name, want := range map[string]bool{"notes": true, "settings": false, "copy": false, ".git/hooks/pre-commit": false, "intent.yaml": false} {
			if got := admits(authority, refine.Write, filepath.Join(f.workspace, name)); got != want {
				t.Errorf("writing %s: admitted is %v", name, got)
			}
		}
		if admits(authority, refine.Exec, "/usr/bin/id") || !admits(authority, refine.Exec, "/usr/bin/env") || len(authority.Baseline.GitDirs) != 1 {
			t.Errorf("got %+v", authority)
		}
		must.Do(holder.Close(0, ""))
	}

	link := filepath.Join(t.TempDir(), "link")
	must.Do(os.Symlink(f.workspace, link))
	must.Do(r.createFromText("linked", guarded, link))
	fails(t, failure(r.containers.Join(f.ctx, "linked", container.Enrolment{})), "give "+f.workspace+" in its place")
}

func TestTextThatDependsOnAMachineIsRefusedWithItsLine(t *testing.T) {
	r := newFleet(t, "").start()
	for _, text := range []string{
		"use: [git]", "cache: [GOCACHE]", "allow: {exec: python3}", "deny: {read: ~/.ssh}", "plan: {one: {deny: {read: ~/.ssh}}}",
		`operations: {save: {object: 'fs.write(path="~/out")', verbs: write}}`,
	} {
		err := r.createFromText("top", "objective: Work\n"+text, "/srv/q3")
		fails(t, err, "intent.yaml:2: ")
		fails(t, err, "only the machine that has the files")
	}
	for _, workspace := range []string{"", "q3", "/proc/1"} {
		fails(t, r.createFromText("top", wide, workspace), "give the full path")
	}
	must.Do(r.createFromText("top", "\uFEFFallow:\r\n  exec: [readable]\r\nplan: {one: {}}\r\n", "/srv/q3/"))
}

func TestAContainerKeepsItsHomeWhoeverChangesIt(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	operator := r.client(token.Operator)
	must.Get(operator.Create(f.ctx, "resolved", f.propose(wide)))
	must.Get(containerService{r.containers}.Narrow(f.ctx, &apiv1.NarrowRequest{Ref: "resolved", Intent: &apiv1.IntentFile{Text: narrow}}))
	must.Do(r.createFromText("text", wide, f.workspace))
	must.Get(operator.Revise(f.ctx, "text", func(own container.Proposal) (_ container.Proposal, err error) {
		own.Authority, err = resolve.Widen(own.Authority, own.Env, "", refine.Write, "notes")
		return own, err
	}, 0))
	for _, name := range []string{"resolved", "text"} {
		if terms := must.Get(r.containers.Terms(f.ctx, name)); !admits(terms.Authority, refine.Write, resolve.Environment(terms.Env).Value("HOME")+"/.profile") {
			t.Errorf("%s can't write its home, %s", name, resolve.Environment(terms.Env).Value("HOME"))
		}
	}
}

func TestAnOperatorCannotWriteTheirOwnMintLines(t *testing.T) {
	f := newFleet(t, "")
	bob := f.start().operator("bob")
	forBob, raised, lowered := f.propose(mailing+"  bob: mail"), f.propose(strings.Replace(mailing, "4MB", "5MB", 1)), f.propose(strings.Replace(mailing, "4MB", "3MB", 1))
	must.Get(bob.Create(f.ctx, "top", f.propose(mailing)))
	fails(t, failure(bob.Reanchor(f.ctx, "top", forBob, 0)), `doesn't let "bob" mint`)
	fails(t, failure(bob.Reanchor(f.ctx, "top", raised, 0)), `doesn't let "alice" mint`)
	fails(t, failure(bob.Delegate(f.ctx, "top", "child", forBob)), `doesn't let "bob" mint`)
	must.Get(bob.Reanchor(f.ctx, "top", lowered, 0))

	f.setCeiling(mailing + "  bob: mail")
	must.Get(bob.Reanchor(f.ctx, "top", forBob, 0))
	fails(t, failure(bob.Reanchor(f.ctx, "top", raised, 0)), `doesn't let "alice" mint`)
}

func TestOnlyACeilingsOrAParentsApprovalOutlastsAReanchoring(t *testing.T) {
	const free = "operations:\n  mail: {object: mail.send, verbs: [send]}"
	asking := strings.Replace(free, "}", ", approval: required}", 1)
	f := newFleet(t, "")
	r := f.start()
	operator := r.client(token.Operator)
	asksOnceFreed := func(name string) bool {
		must.Get(operator.Reanchor(f.ctx, name, container.Portable(f.propose(free)), 0))
		policy := refine.CompileOperations(must.Get(r.containers.Terms(f.ctx, name)).Authority)
		admission, refusal := policy.Refine(&refine.Action{Object: refine.Capability{Token: "mail.send"}, Verb: "send", Calls: 1}, nil)
		if refusal != nil {
			t.Fatal(refusal)
		}
		return admission.Approval != nil
	}
	must.Get(operator.Create(f.ctx, "top", f.propose(asking)))
	must.Get(operator.Delegate(f.ctx, "top", "child", f.propose(asking)))
	if !asksOnceFreed("child") {
		t.Error("a delegate lost its parent's approval")
	}
	if asksOnceFreed("top") {
		t.Error("a container kept an approval that only its old intent asked for")
	}
	if f.setCeiling(asking); !asksOnceFreed("top") {
		t.Error("a container lost its ceiling's approval")
	}
}

func TestARevisionLosesNoConcurrentChange(t *testing.T) {
	f := newFleet(t, "")
	operator := f.start().client(token.Operator)
	must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
	var seen []int
	report := must.Get(operator.Revise(f.ctx, "top", func(own container.Proposal) (container.Proposal, error) {
		if seen = append(seen, len(own.Authority.Layers[0].Allow)); len(seen) == 1 {
			must.Get(operator.Reanchor(f.ctx, "top", f.propose(narrow), 0))
		}
		return own, nil
	}, 0))
	if len(seen) != 2 || seen[0] != 2 || seen[1] != 1 || report.Container.Epoch != 3 {
		t.Errorf("saw %v rules, and ended at epoch %d", seen, report.Container.Epoch)
	}
}
