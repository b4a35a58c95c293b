package lineage

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/rfc6962"
	"github.com/transparency-dev/merkle/testonly"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

var (
	key      = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
)

func rule(key refine.Key, base string) refine.Rule {
	return refine.Rule{Key: key, Path: refine.Path{Base: base}, Text: base, Line: 3}
}

func sample() Terms {
	layer := refine.Layer{
		Kind: refine.KindIntent, File: "intent.yaml",
		Allow:      []refine.Rule{rule(refine.Read, "/w/in"), rule(refine.Write, "/w/out"), rule(refine.Exec, "/usr/lib")},
		Deny:       []refine.Rule{rule(refine.Read, "/w/in/key")},
		Operations: []refine.Intent{{Name: "mail", Verbs: []string{"draft", "send"}}, {Name: "pay"}},
	}
	return Terms{
		Objective: "Write the report",
		Authority: refine.Authority{Workspace: "/w", Layers: []refine.Layer{layer}, Baseline: refine.Baseline{
			Allow: []refine.Rule{rule(refine.Read, "/usr")}, Deny: []refine.Rule{rule(refine.Write, "/w/intent.yaml")}, GitDirs: []string{"/w/.git"},
		}},
		Plan: refine.Plan{{Name: "fetch", Arguments: map[string]string{"quarter": "3"}}, {Name: "write", Needs: []string{"fetch"}}},
	}
}

func commit(terms Terms, signer ed25519.PrivateKey) *Tree {
	return must.Get(Commit(must.Get(Parts{}.Pack(terms)), Public(signer)))
}

func TestRootFollowsMeaningAlone(t *testing.T) {
	type edit func(*Terms, *refine.Layer)
	allow := func(r refine.Rule) edit { return func(_ *Terms, l *refine.Layer) { l.Allow = append(l.Allow, r) } }
	deny := func(r refine.Rule) edit { return func(_ *Terms, l *refine.Layer) { l.Deny = append(l.Deny, r) } }
	same := map[string]edit{
		"order": func(t *Terms, l *refine.Layer) {
			slices.Reverse(l.Allow)
			slices.Reverse(l.Operations)
			slices.Reverse(t.Plan)
		},
		"order of verbs": func(_ *Terms, l *refine.Layer) { slices.Reverse(l.Operations[0].Verbs) },
		"spelling and lines": func(_ *Terms, l *refine.Layer) {
			l.Allow[0].Text, l.Allow[0].Line, l.Operations[0].Line = "./in/", 9, 9
		},
		"file and expiry":           func(_ *Terms, l *refine.Layer) { l.File, l.Expires = "other.yaml", time.Now() },
		"a folded objective":        func(t *Terms, _ *refine.Layer) { t.Objective = "Write the\nreport\n" },
		"a repeated rule":           allow(rule(refine.Read, "/w/in")),
		"a rule beneath another":    allow(rule(refine.Read, "/w/in/a/b")),
		"a read that write implies": allow(rule(refine.Read, "/w/out")),
		"a deny that read implies":  deny(rule(refine.Write, "/w/in/key")),
	}
	different := map[string]edit{
		"objective":              func(t *Terms, _ *refine.Layer) { t.Objective = "Write a report" },
		"workspace":              func(t *Terms, _ *refine.Layer) { t.Authority.Workspace = "/x" },
		"image":                  func(t *Terms, _ *refine.Layer) { t.Image = "sha256:1" },
		"argument":               func(t *Terms, _ *refine.Layer) { t.Plan[0].Arguments["quarter"] = "4" },
		"edge":                   func(t *Terms, _ *refine.Layer) { t.Plan[1].Needs = nil },
		"step's rule":            func(t *Terms, l *refine.Layer) { t.Plan[1].Layer.Allow = l.Allow },
		"constraint":             func(_ *Terms, l *refine.Layer) { l.InternalOnly = true },
		"verb":                   func(_ *Terms, l *refine.Layer) { l.Operations[0].Verbs = []string{"send"} },
		"tool":                   func(_ *Terms, l *refine.Layer) { l.Gate.Tools = []refine.Tool{{Name: "send"}} },
		"allow and deny swapped": func(_ *Terms, l *refine.Layer) { l.Allow, l.Deny = l.Deny, l.Allow },
		"a sibling":              allow(rule(refine.Read, "/w/input")),
		"a write beneath a read": allow(rule(refine.Write, "/w/in/a")),
		"a loader named exactly": allow(rule(refine.Exec, "/usr/lib/ld.so")),
		"an exception":           func(_ *Terms, l *refine.Layer) { l.Deny[0].ExceptFolders = []refine.Path{l.Deny[0].Path} },
		"a deny beneath another": deny(rule(refine.Read, "/w/in/key/link")),
		"a deny":                 deny(rule(refine.Write, "/w/out/a")),
	}
	original := commit(sample(), key).Root()
	for wantSame, edits := range map[bool]map[string]edit{true: same, false: different} {
		for name, edit := range edits {
			terms := sample()
			edit(&terms, &terms.Authority.Layers[0])
			if got := commit(terms, key).Root() == original; got != wantSame {
				t.Errorf("%s: same root is %t", name, got)
			}
		}
	}
	if commit(sample(), otherKey).Root() == original {
		t.Error("the root isn't bound to its signer")
	}
}

func TestTermsUnpackAsTheyWerePacked(t *testing.T) {
	terms, parts := sample(), Parts{}
	terms.Image, terms.CeilingFiles, terms.Authority.Layers[0].Expires = "sha256:1", []string{"/ceiling.yaml"}, time.Unix(1e9, 1).UTC()
	outline := must.Get(parts.Pack(terms))
	if got := must.Get(parts.Unpack(outline)); must.Get(digestOf(got)) != must.Get(digestOf(terms)) {
		t.Errorf("got %+v, want %+v", got, terms)
	}
	if !outline.Expiry().Equal(terms.Authority.Expiry()) || len(outline.Needs()) != len(parts) {
		t.Errorf("the outline expires at %s, and needs %d of %d parts", outline.Expiry(), len(outline.Needs()), len(parts))
	}
}

func TestEveryStepHasAProofThatFitsItAlone(t *testing.T) {
	terms := sample()
	for size := range 20 {
		terms.Plan = append(terms.Plan, refine.Step{Name: fmt.Sprint("step", size)})
		tree := commit(terms, key)
		reference := testonly.New(rfc6962.DefaultHasher)
		for leaf := range tree.size {
			reference.Append(tree.nodes[compact.NewNodeID(0, leaf)])
		}
		if tree.Root() != grant.Digest(reference.Hash()) {
			t.Fatalf("the root of %d leaves isn't RFC 6962's", tree.size)
		}
		for _, step := range terms.Plan {
			proof := must.Get(tree.Prove(step))
			if err := proof.Verify(step, tree.Root()); err != nil {
				t.Fatal(err)
			}
			if step.Arguments = map[string]string{"quarter": "4"}; proof.Verify(step, tree.Root()) == nil {
				t.Fatalf("step %s was proved with other arguments", step.Name)
			}
		}
	}
}

func chain(kinds ...Kind) Record { return editedChain(func(*Outline) {}, kinds...) }

func editedChain(edit func(*Outline), kinds ...Kind) Record {
	record := Record{Parts: Parts{}}
	outline := must.Get(record.Parts.Pack(sample()))
	edit(&outline)
	var previous grant.Digest
	for i, kind := range kinds {
		transition := Transition{Container: "c", Epoch: uint64(i + 1), Kind: kind, Previous: previous}
		link := must.Get(transition.Sign(key, outline))
		record.Links, previous = append(record.Links, link), grant.Sum(link.Sealed)
	}
	snapshot := Snapshot{Actor: "a", Epoch: 1, Head: grant.Sum(record.Links[0].Sealed), Manifest: []byte("files")}
	record.Snapshots = map[string][]byte{"a": must.Get(snapshot.Sign(key))}
	return record
}

func TestAnyChangedByteIsDetected(t *testing.T) {
	record := chain(Create, Revoke)
	exported := must.Get(record.Export(key))
	if audit, err := VerifyExport(Public(key), exported); err != nil || len(audit.Transitions) != 2 || len(audit.Proofs) != 2 {
		t.Fatalf("the intact record: %+v, %v", audit, err)
	}
	flipEach := func(name string, part []byte, verify func() (Audit, error)) {
		for i := range part {
			part[i] ^= 1
			if _, err := verify(); err == nil {
				t.Errorf("byte %d of %s was changed unnoticed", i, name)
			}
			part[i] ^= 1
		}
	}
	stored := func() (Audit, error) { return record.Verify(Public(key)) }
	flipEach("the first transition", record.Links[0].Sealed, stored)
	flipEach("the last transition", record.Links[1].Sealed, stored)
	flipEach("the terms", record.Links[0].Terms, stored)
	for _, part := range record.Parts {
		flipEach("a part of the terms", part, stored)
	}
	flipEach("the snapshot's record", record.Snapshots["a"], stored)
	flipEach("the export", exported, func() (Audit, error) { return VerifyExport(Public(key), exported) })
	if _, err := VerifyExport(Public(otherKey), exported); !errors.Is(err, grant.ErrSignature) {
		t.Errorf("with another key: %v", err)
	}
}

func TestANewerRecordIsRefusedAsSuch(t *testing.T) {
	type newer struct {
		Record
		Restriction string `json:"restriction,omitempty"`
	}
	seal := func(restriction string) []byte {
		return must.Get(grant.Seal(key, recordDomain, newer{chain(Create), restriction}))
	}
	must.Get(VerifyExport(Public(key), seal("")))
	for _, exported := range [][]byte{seal("unknown today"), append([]byte{grant.Version + 1}, seal("")[1:]...)} {
		if _, err := VerifyExport(Public(key), exported); !errors.Is(err, grant.ErrVersion) {
			t.Errorf("got %v", err)
		}
	}
}

func TestWellSignedPartsDontVerifyOutOfPlace(t *testing.T) {
	whole, fork := chain(Create, Narrow, Narrow), chain(Delegate, Narrow)
	for name, record := range map[string]Record{
		"nothing":                    {},
		"no beginning":               {Links: whole.Links[1:]},
		"a gap":                      {Links: []Link{whole.Links[0], whole.Links[2]}},
		"a fork":                     {Links: []Link{whole.Links[0], fork.Links[1]}},
		"no parts":                   {Links: whole.Links, Parts: Parts{}},
		"a layer's false meaning":    editedChain(func(o *Outline) { o.Layers[0].Meaning[0]++ }, Create),
		"a step left out":            editedChain(func(o *Outline) { o.Steps = o.Steps[1:] }, Create),
		"life after revocation":      chain(Create, Revoke, Reanchor),
		"another history's snapshot": {Links: whole.Links, Snapshots: fork.Snapshots},
		"another actor's snapshot":   {Links: whole.Links, Snapshots: map[string][]byte{"b": whole.Snapshots["a"]}},
	} {
		if record.Parts == nil {
			record.Parts = whole.Parts
		}
		if _, err := record.Verify(Public(key)); !errors.Is(err, ErrBroken) {
			t.Errorf("%s: %v", name, err)
		}
	}
	must.Get(whole.Verify(Public(key)))
}

func TestKeyringMakesOneKeyAndKeepsOldOnes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "keys")
	firsts := make([]ed25519.PrivateKey, 8)
	var all sync.WaitGroup
	for i := range firsts {
		all.Go(func() { firsts[i] = must.Get(NewKeyring(dir).Current()) })
	}
	all.Wait()
	if distinct := slices.CompactFunc(firsts, func(a, b ed25519.PrivateKey) bool { return a.Equal(b) }); len(distinct) != 1 {
		t.Fatalf("concurrent first uses made %d keys", len(distinct))
	}

	ring := NewKeyring(dir)
	must.Get(ring.Current())
	second := must.Get(NewKeyring(dir).Rotate())
	if !must.Get(ring.Current()).Equal(second) || second.Equal(firsts[0]) || !must.Get(ring.Find(KeyID(Public(firsts[0])))).Equal(firsts[0]) {
		t.Error("a rotation must change the current key, and keep the old one")
	}
	if _, err := ring.Find(KeyID(Public(key))); !errors.Is(err, ErrBroken) {
		t.Errorf("an unknown key: %v", err)
	}

	if err := os.Remove(filepath.Join(dir, "1.pem")); err != nil || !must.Get(NewKeyring(dir).Find(KeyID(Public(second)))).Equal(second) {
		t.Errorf("removing an old key lost the current one: %v", err)
	}
	if err := os.Chmod(filepath.Join(dir, "2.pem"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := NewKeyring(dir).Current(); err == nil {
		t.Error("a key that others can read was used")
	}
}

func TestPublicKeyFilesAsPeopleSaveThem(t *testing.T) {
	text := must.Get(FormatPublicKey(Public(key)))
	for _, saved := range [][]byte{text, bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), append([]byte("\uFEFF"), text...), bytes.TrimSpace(text)} {
		if got, err := ParsePublicKey(saved); err != nil || !got.Equal(Public(key)) {
			t.Errorf("%q: %v", saved, err)
		}
	}
	if _, err := ParsePublicKey(text[:len(text)/2]); err == nil {
		t.Error("half a key was read")
	}
}

// A narrowing is left out if it means the same as a layer that is there, so that must never be said wrongly.
func TestLayersWithOneMeaningDecideAlike(t *testing.T) {
	random, keys := rand.New(rand.NewPCG(1, 2)), []refine.Key{refine.Read, refine.Write, refine.Exec}
	names := []string{"/w", "/w/a", "/w/a/b", "/w/ld.so"}
	rules := func(most int) (list []refine.Rule) {
		for range random.IntN(most + 1) {
			target := refine.Path{Base: names[random.IntN(len(names))], Glob: []string{"", "", "", "*"}[random.IntN(4)], Exact: random.IntN(5) == 0}
			list = append(list, refine.Rule{Key: keys[random.IntN(len(keys))], Path: target})
		}
		return list
	}
	verdicts, compared := map[grant.Digest]string{}, 0
	for range 5000 {
		layer := refine.Layer{Allow: rules(3), Deny: rules(2)}
		policy, verdict := must.Get(refine.Compile(refine.Authority{Layers: []refine.Layer{layer}})), ""
		for _, key := range keys {
			for _, name := range append(names, "/w/a/b/c", "/w/a/c") {
				verdict += fmt.Sprint(policy.Admits(refine.Access{Key: key, Path: name}))
			}
		}
		meaning := must.Get(layerMeaning(layer))
		if earlier, found := verdicts[meaning]; found && earlier != verdict {
			t.Fatalf("%+v decides unlike another layer with its meaning", layer)
		} else if found {
			compared++
		}
		verdicts[meaning] = verdict
	}
	if compared < 500 {
		t.Errorf("only %d layers met another with their meaning", compared)
	}
}
