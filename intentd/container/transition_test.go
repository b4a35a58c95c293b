package container

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
	"github.com/intentd/intentd/vsockd/grant"
)

func TestAuthorityOnlyShrinksDownward(t *testing.T) {
	onEachStore(t, func(_ *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a", "b", "c", "d")))
		must.Get(w.Delegate(w.ctx, "top", "child", reading("a", "b", "c")))
		must.Get(w.Delegate(w.ctx, "child", "leaf", reading("b", "c")))
		w.fails(failure(w.Delegate(w.ctx, "child", "wide", reading("d"))), "/w/d")
		w.fails(failure(w.Narrow(w.ctx, "top", reading("a", "e"), 0)), "/w/e")
		w.expect("top", 1, "abcd")

		must.Get(w.Narrow(w.ctx, "top", reading("a", "b", "d"), 0))
		w.expect("top", 2, "abd")
		w.expect("child", 2, "ab")
		w.expect("leaf", 2, "b")

		must.Get(w.Reanchor(w.ctx, "top", reading("b", "c", "e"), 0))
		w.expect("top", 3, "bce")
		w.expect("child", 3, "b")

		w.fails(failure(w.Reanchor(w.ctx, "child", reading("a"), 0)), "/w/a")
		must.Get(w.Reanchor(w.ctx, "child", reading("c", "e"), 0))
		w.expect("child", 4, "ce")
		w.expect("leaf", 4, "")
		w.expect("top", 3, "bce")
	})
}

func TestNarrowingKeepsTheViewAndAddsTheDenies(t *testing.T) {
	w := newWorld(t)
	first, second := reading("a", "b"), reading("a", "b")
	first.Authority.Baseline = refine.Baseline{Allow: []refine.Rule{readRule("c")}, Shared: []refine.Path{{Base: "/w"}}}
	second.Authority.Baseline = refine.Baseline{Allow: []refine.Rule{readRule("d")}, Deny: []refine.Rule{readRule("b")}}
	must.Get(w.Create(w.ctx, "top", first))
	must.Get(w.Delegate(w.ctx, "top", "child", reading("a", "b")))
	must.Get(w.Narrow(w.ctx, "top", second, 0))
	must.Get(w.Narrow(w.ctx, "top", second, 0))
	w.expect("top", 3, "ac")
	w.expect("child", 3, "a")
	got := must.Get(w.Terms(w.ctx, "top")).Authority
	if !reflect.DeepEqual(got.Baseline.Shared, first.Authority.Baseline.Shared) || len(got.Baseline.Deny) != 1 || len(got.Layers) != 1 {
		t.Errorf("the view changed, or a repeated rule or layer was kept: %+v", got)
	}
}

func TestHostVariablesOnlyShrinkToo(t *testing.T) {
	w := newWorld(t)
	withToken := reading("a")
	withToken.Env = []intentfile.Variable{{Name: "TOKEN", FromHost: true}}
	must.Get(w.Create(w.ctx, "top", withToken))
	must.Get(w.Delegate(w.ctx, "top", "child", withToken))
	must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
	if env := w.join("child").Grant().Env; len(env) != 0 {
		t.Errorf("the delegate still gets %v", env)
	}
	w.fails(failure(w.Narrow(w.ctx, "top", withToken, 0)), "env TOKEN")
	w.fails(failure(w.Delegate(w.ctx, "top", "other", withToken)), "env TOKEN")
}

func TestAnotherUsersNarrowingLeavesAWritableHome(t *testing.T) {
	w, workspace := newWorld(t), t.TempDir()
	by := func(home, more string) Proposal {
		t.Setenv("HOME", home)
		return Propose(must.Get(resolve.Load(resolve.Request{Content: []byte("objective: Work\n" + more), Workspace: workspace})))
	}
	must.Get(w.Create(w.ctx, "top", by("/home/owner", "")))
	for _, step := range [][2]string{{"", "/home/owner"}, {"env: {HOME: /tmp}", "/tmp"}} {
		must.Get(w.Narrow(w.ctx, "top", by("/home/operator", step[0]), 0))
		terms := must.Get(w.Terms(w.ctx, "top"))
		home := resolve.Environment(terms.Env).Value("HOME")
		if home != step[1] || !must.Get(refine.Compile(terms.Authority)).Admits(refine.Access{Key: refine.Write, Path: home + "/f"}) {
			t.Errorf("$HOME is %s, want a writable %s", home, step[1])
		}
	}
}

func TestRevocationIsFinalAndCascades(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		must.Get(w.Delegate(w.ctx, "top", "child", reading("a")))
		must.Get(w.Delegate(w.ctx, "child", "leaf", reading("a")))
		must.Get(w.Revoke(w.ctx, "child", "done", 0))
		if again := must.Get(w.Revoke(w.ctx, "child", "", 0)); again.Container.Epoch != 2 {
			t.Errorf("repeating it gave epoch %d", again.Container.Epoch)
		}
		must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
		w.expect("top", 2, "a")
		for _, ref := range []string{"child", "leaf"} {
			w.grantsNothing(ref, ErrRevoked)
			must.Get(w.Verify(w.ctx, ref))
		}
		w.fails(failure(w.Terms(w.ctx, "leaf")), "with its ancestor child: done")
		cause := must.Get(w.Verify(w.ctx, "leaf")).Transitions[1].Cause
		if _, record, err := w.record(w.ctx, "child"); err != nil || cause != grant.Sum(record.Links[1].Sealed) {
			t.Errorf("the leaf's revocation doesn't name its parent's as its cause: %v", err)
		}
	})
}

func (w *world) grantsNothing(ref string, why error) {
	w.t.Helper()
	w.fails(failure(w.Join(w.ctx, ref, Enrolment{})), why)
	w.fails(failure(w.resume(ref)), why)
	w.fails(failure(w.Narrow(w.ctx, ref, reading("a"), 0)), why)
	w.fails(failure(w.Reanchor(w.ctx, ref, reading("a"), 0)), why)
	w.fails(failure(w.Delegate(w.ctx, ref, "late", reading("a"))), why)
}

func TestExpiryIsTheEarliestAndSurvivesAClockSetBack(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		top := must.Get(w.Create(w.ctx, "top", lasting(time.Hour, reading("a"))))
		must.Get(w.Delegate(w.ctx, "top", "child", reading("a")))
		later := must.Get(w.Narrow(w.ctx, "top", lasting(3*time.Hour, reading("a")), 0))
		if got := later.Delegates[0].Expires; got.UnixMicro() != top.Expires.UnixMicro() {
			t.Errorf("the delegate expires at %s, not %s", got, top.Expires)
		}
		w.ahead.Store(int64(2 * time.Hour))
		w.grantsNothing("top", ErrExpired)
		w.fails(failure(w.Create(w.ctx, "late", lasting(time.Hour, reading("a")))), "already ended")
		w.ahead.Store(0)
		w.grantsNothing("top", ErrExpired)
		w.grantsNothing("child", ErrExpired)
	})
}

func TestStepGetsItsOwnAuthorityAndLogsItsProof(t *testing.T) {
	w := newWorld(t)
	planned := reading("a", "b", "c")
	planned.Plan = refine.Plan{{Name: "fetch", Layer: intentOf(reading("a", "b"))}}
	must.Get(w.Create(w.ctx, "top", planned))
	w.fails(failure(w.Join(w.ctx, "top", Enrolment{Step: "fletch"})), `did you mean "fetch"`)

	replanned := reading("a")
	replanned.Plan = refine.Plan{{Name: "other"}}
	w.fails(failure(w.Narrow(w.ctx, "top", replanned, 0)), "intentd reanchor")
	must.Get(w.Narrow(w.ctx, "top", reading("b", "c"), 0))

	holder := must.Get(w.Join(w.ctx, "top", Enrolment{Step: "fetch"}))
	if got := readable(holder.Grant().Authority); got != "b" {
		t.Errorf("the step reads %q", got)
	}
	if log := w.log("top"); !strings.Contains(log[len(log)-1].Text, holder.Grant().Root.String()) {
		t.Errorf("no proof in %+v", log)
	}
	done := meanwhile(func() (Report, error) { return w.Reanchor(w.ctx, "top", replanned, patient) })
	w.fails(failure(holder.Next(w.ctx)), `no step "fetch"`)
	must.Do(holder.Close(statusFailed, ""))
	must.Do((<-done).err)
}

func TestCeilingIsReadAgainAtEachResume(t *testing.T) {
	w := newWorld(t)
	ceiling := filepath.Join(t.TempDir(), "ceiling.yaml")
	admit := func(paths string) {
		must.Do(os.WriteFile(ceiling, []byte("objective: Bound\nallow:\n  read: ["+paths+"]\n"), 0o600))
	}
	proposal := reading("a", "b")
	proposal.CeilingFiles = []string{ceiling}
	admit("/w")
	must.Get(w.Create(w.ctx, "top", must.Get(w.underCeilings(proposal))))
	must.Do(w.join("top").Suspended(w.ctx, nil))
	w.expect("top", 1, "ab")

	admit("/w/a")
	holder := must.Get(w.resume("top"))
	if got := readable(holder.Grant().Authority); got != "a" {
		t.Errorf("the resumed actor reads %q", got)
	}
	must.Do(holder.Close(statusFailed, ""))
	w.fails(failure(w.Reanchor(w.ctx, "top", reading("b"), 0)), "/w/b")

	admit("/w")
	must.Get(w.Reanchor(w.ctx, "top", reading("b"), 0))
	w.expect("top", 3, "b")
	must.Do(os.Remove(ceiling))
	w.fails(failure(w.resume("top")), "ceiling.yaml")
}

// underCeiling proposes an intent's text under a ceiling, and returns the way to rewrite that ceiling.
func underCeiling(t *testing.T, intent, ceiling string) (Proposal, func(string)) {
	file := filepath.Join(t.TempDir(), "ceiling.yaml")
	rewrite := func(text string) { must.Do(os.WriteFile(file, []byte("objective: Bound\n"+text), 0o600)) }
	rewrite(ceiling)
	request := resolve.Request{Content: []byte("objective: Work\n" + intent), Workspace: t.TempDir(), Ceilings: []string{file}}
	return Propose(must.Get(resolve.Load(request))), rewrite
}

func TestAVariableThatACeilingNoLongerNamesIsWithdrawn(t *testing.T) {
	w := newWorld(t)
	proposal, rewrite := underCeiling(t, "env: [CI, TOKEN, TZ]", "env: [CI, TOKEN]")
	must.Get(w.Create(w.ctx, "top", proposal))
	must.Get(w.Delegate(w.ctx, "top", "child", proposal))
	expect := func(ref string, epoch uint64, names string) {
		t.Helper()
		holder := w.join(ref)
		if got := holder.Grant(); got.Epoch != epoch || strings.Join(got.Env.FromHost(), " ") != names {
			t.Errorf("%s takes %q at epoch %d, want %q at epoch %d", ref, got.Env.FromHost(), got.Epoch, names, epoch)
		}
		must.Do(holder.Close(0, ""))
	}
	expect("top", 1, "CI TOKEN")
	rewrite("env: [CI]")
	expect("top", 2, "CI")
	rewrite("env: [CI, TOKEN]")
	expect("top", 2, "CI")
	expect("child", 2, "CI")
}

func TestARevisionKeepsTheLifetimeThatACeilingSet(t *testing.T) {
	w := newWorld(t)
	proposal, _ := underCeiling(t, "", "expires: 2h")
	created := must.Get(w.Create(w.ctx, "top", proposal))
	w.ahead.Store(int64(time.Hour))
	revised := must.Get(w.Revise(w.ctx, "top", func(own Proposal) (Proposal, error) { return own, nil }, 0))
	if got := revised.Container.Expires; got.UnixMicro() != created.Expires.UnixMicro() {
		t.Errorf("it expires at %s, and did at %s", got, created.Expires)
	}
	proposal.Authority.Layers = proposal.Authority.Layers[1:]
	if got := must.Get(w.Reanchor(w.ctx, "top", proposal, 0)).Container.Expires; !got.After(created.Expires) {
		t.Errorf("re-anchoring to a file left its expiry at %s", got)
	}
}

func TestANarrowingKeepsADenyBeneathADeniedFolder(t *testing.T) {
	w, workspace := newWorld(t), must.Get(filepath.EvalSymlinks(t.TempDir()))
	must.Do(os.Mkdir(workspace+"/secrets", 0o700))
	must.Do(os.Symlink("../data", workspace+"/secrets/link"))
	denying := func(paths string) Proposal {
		text := "objective: Work\nallow: {read: [.]}\ndeny: {read: [" + paths + "]}"
		return Propose(must.Get(resolve.Literal("", []byte(text), workspace, "")))
	}
	readsTheTarget := func() bool {
		holder := w.join("top")
		must.Do(holder.Close(0, ""))
		return must.Get(refine.Compile(holder.Grant().Authority)).Admits(refine.Access{Key: refine.Read, Path: workspace + "/data"})
	}
	must.Get(w.Create(w.ctx, "top", denying("./secrets, ./secrets/key")))
	before := readsTheTarget()
	must.Get(w.Narrow(w.ctx, "top", denying("./secrets, ./secrets/key, ./secrets/link"), 0))
	if after := readsTheTarget(); !before || after {
		t.Errorf("the link's target is readable before: %t, and after: %t", before, after)
	}
}

func TestARevocationThatCouldNotBeSignedOvertakesATransition(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a")))
		keyless := New(w.store, t.TempDir())
		_, err := w.Revise(w.ctx, "top", func(own Proposal) (Proposal, error) {
			return own, failure(keyless.Revoke(w.ctx, "top", "", 0))
		}, 0)
		w.fails(err, lineage.ErrBroken)
		w.grantsNothing("top", lineage.ErrBroken)
	})
}

func TestConcurrentTransitionsEachGetAnEpoch(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		const rounds = 6
		must.Get(w.Create(w.ctx, "top", reading("a", "b")))
		var all sync.WaitGroup
		for i := range rounds {
			all.Go(func() { must.Get(w.Narrow(w.ctx, "top", reading("a"), 0)) })
			all.Go(func() { _, _ = w.Delegate(w.ctx, "top", fmt.Sprint("child", i), reading("a", "b")) })
			all.Go(func() {
				if _, err := w.Create(w.ctx, "contested", reading("a")); err != nil {
					w.fails(err, ErrNameTaken)
				}
			})
		}
		all.Wait()
		w.expect("top", 1+rounds, "a")
		for _, c := range must.Get(w.List(w.ctx)) {
			w.expect(c.ID, c.Epoch, "a")
		}
	})
}

func TestDamageGrantsNothingAndStopsNoTransition(t *testing.T) {
	for name, damage := range map[string]string{
		"other terms":          "UPDATE transitions SET terms = (SELECT terms FROM transitions WHERE container = $1 AND epoch = 1) WHERE container = $1",
		"a dropped transition": "DELETE FROM transitions WHERE container = $1 AND epoch = 2",
		"a dropped beginning":  "DELETE FROM transitions WHERE container = $1 AND epoch = 1",
		"a changed outline":    "UPDATE transitions SET terms = sealed WHERE container = $1",
		"an ended summary":     "UPDATE containers SET state = 'revoked' WHERE id = $1",
		"an older summary":     "UPDATE containers SET epoch = 1 WHERE id = $1",
		"an unknown signer":    "UPDATE containers SET signer = 'x' WHERE id = $1",
	} {
		t.Run(name, func(t *testing.T) {
			onEachStore(t, func(t *testing.T, w *world) {
				must.Get(w.Create(w.ctx, "top", reading("a", "b")))
				child := must.Get(w.Delegate(w.ctx, "top", "child", reading("a", "b")))
				must.Get(w.Delegate(w.ctx, "child", "leaf", reading("a")))
				must.Get(w.Narrow(w.ctx, "child", reading("a"), 0))
				w.exec(damage, child.ID)
				w.grantsNothing("child", lineage.ErrBroken)
				w.fails(failure(w.Verify(w.ctx, "child")), lineage.ErrBroken)

				must.Get(w.Narrow(w.ctx, "top", reading("b"), 0))
				w.grantsNothing("leaf", ErrRevoked)
				must.Do(w.Remove(w.ctx, "child", false))
			})
		})
	}
}

func TestADamagedPartGrantsNothingAndHarmsNoSibling(t *testing.T) {
	onEachStore(t, func(_ *testing.T, w *world) {
		must.Get(w.Create(w.ctx, "top", reading("a", "b", "c")))
		child := must.Get(w.Delegate(w.ctx, "top", "child", reading("a", "b")))
		must.Get(w.Delegate(w.ctx, "top", "sibling", reading("a", "b")))
		w.exec("UPDATE parts SET content = (SELECT sealed FROM transitions WHERE container = $1) WHERE container = $1", child.ID)
		must.Get(w.Narrow(w.ctx, "top", reading("b", "c"), 0))
		w.grantsNothing("child", lineage.ErrBroken)
		w.fails(failure(w.Verify(w.ctx, "child")), lineage.ErrBroken)
		w.expect("sibling", 2, "b")
	})
}

func TestEpochsAndDelegatesShareTheirParts(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		expectParts := func(want int) {
			t.Helper()
			var got int
			must.Do(w.store.View(w.ctx, func(tx *store.Tx) error { return tx.QueryRow("SELECT count(*) FROM parts").Scan(&got) }))
			if got != want {
				t.Errorf("the store has %d parts, want %d", got, want)
			}
		}
		const delegates = cascadeBatch
		must.Get(w.Create(w.ctx, "top", lasting(time.Hour, reading("a", "b"))))
		for i := range delegates {
			must.Get(w.Delegate(w.ctx, "top", fmt.Sprint("child", i), reading("a", "b")))
		}
		must.Get(w.Reanchor(w.ctx, "top", lasting(2*time.Hour, reading("a", "b")), 0))
		expectParts(2)
		must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
		expectParts(3)

		// What a parent has dropped is still there for its delegates, and what a delegate added goes with it.
		must.Get(w.Reanchor(w.ctx, "top", reading("a", "c"), 0))
		must.Get(w.Narrow(w.ctx, "child0", reading(), 0))
		expectParts(5)
		must.Do(w.Remove(w.ctx, "child0", true))
		expectParts(4)
		for i := 1; i < delegates; i++ {
			w.expect(fmt.Sprint("child", i), 4, "a")
		}
		must.Do(w.Remove(w.ctx, "top", true))
		expectParts(0)
	})
}

func TestEditingTheSummaryRevivesNothing(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "revoked", reading("a")))
	must.Get(w.Create(w.ctx, "expired", lasting(time.Hour, reading("a"))))
	must.Get(w.Revoke(w.ctx, "revoked", "", 0))
	w.exec("UPDATE containers SET state = 'active', expires = 0")
	w.ahead.Store(int64(2 * time.Hour))
	w.grantsNothing("revoked", lineage.ErrBroken)
	w.grantsNothing("expired", ErrExpired)
	w.fails(failure(w.Verify(w.ctx, "expired")), lineage.ErrBroken)
}

func TestOldRecordsVerifyAfterAKeyRotation(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		old := must.Get(w.Create(w.ctx, "old", reading("a", "b")))
		oldKey := must.Get(w.PublicKey(w.ctx, ""))
		must.Get(w.RotateKey())
		if child := must.Get(w.Delegate(w.ctx, "old", "new", reading("a", "b"))); child.Signer == old.Signer {
			t.Error("the old key signed a new container")
		}
		must.Get(w.Narrow(w.ctx, "old", reading("a"), 0))
		w.expect("new", 2, "a")
		must.Get(lineage.VerifyExport(oldKey, must.Get(w.Export(w.ctx, "old"))))
	})
}

func TestNamesAndRefs(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		for _, name := range []string{"", "-f", ".x", "a b", "a/b", "é", "a\x1b[2J", "0123456789ab", strings.Repeat("x", MaxName+1)} {
			w.fails(failure(w.Create(w.ctx, name, reading("a"))), "can't be a name")
		}
		c := must.Get(w.Create(w.ctx, strings.Repeat("x", MaxName), reading("a")))
		for _, ref := range []string{c.Name, c.ID, c.ID[:store.MinPrefix]} {
			if got := must.Get(w.Get(w.ctx, ref)); got.ID != c.ID {
				t.Errorf("%s found %+v", ref, got)
			}
		}
		for _, ref := range []string{"", "%", "\xff\x00", "' OR ''='", c.ID[:store.MinPrefix-1], c.ID + "0"} {
			w.fails(failure(w.Get(w.ctx, ref)), store.ErrNotFound)
		}
	})
}

func TestDepthIsLimited(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "level1", reading("a")))
	for depth := 2; depth <= MaxDepth; depth++ {
		must.Get(w.Delegate(w.ctx, fmt.Sprint("level", depth-1), fmt.Sprint("level", depth), reading("a")))
	}
	w.fails(failure(w.Delegate(w.ctx, fmt.Sprint("level", MaxDepth), "deeper", reading("a"))), "the limit")
}

func TestTheLastEpochCanStillBeExportedAndRevoked(t *testing.T) {
	w := newWorld(t)
	must.Get(w.Create(w.ctx, "top", reading("a")))
	must.Get(w.Delegate(w.ctx, "top", "child", reading("a")))
	now := must.Get(w.read(w.ctx, "child"))
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) (err error) {
		for c, head := now.Container, now.history.Head(); c.Epoch < grant.MaxEpoch-1 && err == nil; {
			epoch := must.Get(w.sign(c, lineage.Transition{Kind: lineage.Narrow, Previous: head}, now.outline))
			c, head, err = epoch.Container, grant.Sum(epoch.Link.Sealed), tx.AddEpochs(epoch)
		}
		return err
	}))
	must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
	must.Get(w.ExportGrant(w.ctx, "child", ""))
	w.fails(failure(w.Narrow(w.ctx, "child", reading("a"), 0)), "the limit")

	must.Get(w.Narrow(w.ctx, "top", reading("a"), 0))
	w.fails(failure(w.Terms(w.ctx, "child")), "could not follow top: it has too many")
	audit := must.Get(lineage.VerifyExport(lineage.Public(now.key), must.Get(w.Export(w.ctx, "child"))))
	if len(audit.Transitions) != grant.MaxEpoch+1 {
		t.Errorf("the record has %d transitions", len(audit.Transitions))
	}
}

func TestReanchoringLeavesNoDroppedShareToTheBaseline(t *testing.T) {
	user := t.TempDir()
	t.Setenv("HOME", user)
	propose := func(rules string) Proposal {
		content := []byte("objective: Work\nallow: {" + rules + "}")
		return Propose(must.Get(resolve.Load(resolve.Request{Content: content, Workspace: t.TempDir()})))
	}
	for rule, name := range map[string]string{
		"/tmp/out": "/tmp/out/f", "~/data": user + "/data/f", "~/.conf*": user + "/.conf.tmp", "~/": user + "/f", "/etc/app": "/etc/app/f",
	} {
		w := newWorld(t)
		admits := func(key refine.Key, name string) bool {
			return must.Get(refine.Compile(must.Get(w.Terms(w.ctx, "top")).Authority)).Admits(refine.Access{Key: key, Path: name})
		}
		must.Get(w.Create(w.ctx, "top", propose(`write: ["`+rule+`"]`)))
		before := admits(refine.Write, name)
		must.Get(w.Reanchor(w.ctx, "top", propose("read: [.]"), 0))
		if !before || admits(refine.Read, name) || !admits(refine.Write, "/dev/shm/f") || !admits(refine.Read, "/etc/passwd") {
			t.Errorf("%s: allowed before %t, and after %t", rule, before, admits(refine.Read, name))
		}
		must.Do(resolve.CheckBaseline(must.Get(w.Terms(w.ctx, "top")).Authority.Baseline))
	}
}
