package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

func TestAClientSeesWhatTheServiceDoes(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		r := f.start()
		remote, local := r.client(token.Operator), f.open()
		must.Get(remote.Create(f.ctx, "top", f.propose(wide+"\nexpires: 2h")))
		must.Get(remote.Delegate(f.ctx, "top", "child", f.propose(narrow)))
		must.Get(remote.Narrow(f.ctx, "top", f.propose(narrow), 0))
		must.Get(remote.Reanchor(f.ctx, "top", f.propose(wide), 0))
		holder, _ := r.run("child")
		holder.Refused(&refine.Refusal{File: "<b>\x1b[2J", Line: 3, Target: "/w/\xff", Fix: &refine.Fix{Key: "allow.read", Value: "b"}})
		must.Do(holder.Close(3, "why"))
		must.Get(remote.Revoke(f.ctx, "child", "done", 0))

		for name, read := range map[string]func(container.Operations) (any, error){
			"list":    func(c container.Operations) (any, error) { return c.List(f.ctx) },
			"verify":  func(c container.Operations) (any, error) { return c.Verify(f.ctx, "child") },
			"export":  func(c container.Operations) (any, error) { return c.Export(f.ctx, "top") },
			"key":     func(c container.Operations) (any, error) { return c.PublicKey(f.ctx, "") },
			"grant":   func(c container.Operations) (any, error) { return c.ExportGrant(f.ctx, "top", "") },
			"revoke":  func(c container.Operations) (any, error) { return c.Revoke(f.ctx, "child", "", 0) },
			"revoked": func(c container.Operations) (any, error) { return c.ExportGrant(f.ctx, "child", "") },
			"missing": func(c container.Operations) (any, error) { return nil, c.Remove(f.ctx, "nobody", false) },
			"taken":   func(c container.Operations) (any, error) { return c.Create(f.ctx, "top", f.propose(wide)) },
			"excess": func(c container.Operations) (any, error) {
				return c.Narrow(f.ctx, "top", f.propose("allow: {read: [c]}"), 0)
			},
			"log": func(c container.Operations) (_ any, err error) {
				var all []store.Entry
				err = c.Log(f.ctx, "child", true, func(page []store.Entry) error { all = append(all, page...); return nil })
				return all, err
			},
		} {
			got, gotErr := read(remote)
			want, wantErr := read(local)
			sameCause := errors.Is(gotErr, container.ErrRevoked) == errors.Is(wantErr, container.ErrRevoked) &&
				errors.Is(gotErr, store.ErrNotFound) == errors.Is(wantErr, store.ErrNotFound)
			if gotJSON, wantJSON := string(must.Get(json.Marshal(got))), string(must.Get(json.Marshal(want))); gotJSON != wantJSON || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !sameCause {
				t.Errorf("%s:\ngot  %s, %v\nwant %s, %v", name, gotJSON, gotErr, wantJSON, wantErr)
			}
		}

		if actor := must.Get(remote.Describe(f.ctx, "child")).Actors[0]; actor.Status != 3 || actor.Reason != "why" || actor.Node == "" {
			t.Errorf("got %+v", actor)
		}
		byHand := r.request("POST", apiv1.ContainerServiceDescribeProcedure, r.token(token.Viewer), strings.NewReader(`{"ref": "child"}`))
		if !strings.Contains(byHand.Body.String(), `"revoked"`) {
			t.Errorf("in JSON: %s", byHand.Body)
		}
		if pruned := must.Get(remote.Prune(f.ctx)); len(pruned) != 1 || pruned[0].Name != "child" {
			t.Errorf("pruned %+v", pruned)
		}
	})
}

func TestWatchSeesAnotherReplicasChanges(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		watcher, other := f.start().client(token.Viewer), f.start().client(token.Operator)
		top, over := must.Get(other.Create(f.ctx, "top", f.propose(wide))), errors.New("over")
		known := map[string]container.Listing{}
		fails(t, watcher.Watch(f.ctx, func(change container.Change) error {
			if change.Reset || len(change.Removed) > 0 {
				clear(known)
			}
			for _, listing := range change.Updated {
				known[listing.ID] = listing
			}
			switch known[top.ID].Status {
			case "idle":
				return failure(other.Revoke(f.ctx, "top", "", 0))
			case "revoked":
				_ = other.Remove(f.ctx, "top", false) // A change may be told twice.
				return nil
			}
			return over
		}), over)
		fails(t, failure(other.Describe(f.ctx, "top")), store.ErrNotFound)
	})
}

func TestAnOperatorIsHeldToTheServersCeiling(t *testing.T) {
	f := newFleet(t, "")
	r := f.start()
	operator := r.client(token.Operator)
	beyond, secret := f.propose("allow: {read: [a], write: [b]}"), f.propose(narrow+"\nenv: [SECRET]")
	ceiling := f.setCeiling("allow: {read: [.]}")

	must.Get(operator.Create(f.ctx, "top", f.propose(wide)))
	fails(t, failure(operator.Create(f.ctx, "beyond", beyond)), "more than the ceiling")
	fails(t, failure(operator.Reanchor(f.ctx, "top", beyond, 0)), "more than the ceiling")
	fails(t, failure(operator.Create(f.ctx, "secret", secret)), "env SECRET")

	// A baseline's allows count in every layer, so they are the other way around a ceiling.
	for _, rule := range []refine.Rule{
		{Key: refine.Write, Path: refine.Path{Base: f.workspace + "/b"}},
		{Key: refine.Write, Path: refine.Path{Base: "/", Glob: "**"}},
		{Key: refine.Read, Path: refine.Path{Base: f.workspace + "/c", Exact: true}},
		{Key: refine.Exec, Path: refine.Path{Base: "/usr/bin"}},
		{Key: refine.Exec, Word: refine.Readable},
		{Key: refine.Connect, Endpoint: refine.Endpoint{Protocols: refine.TCP, LastPort: 443}},
	} {
		forged := f.propose(narrow)
		forged.Authority.Baseline.Allow = append(forged.Authority.Baseline.Allow, rule)
		fails(t, failure(operator.Delegate(f.ctx, "top", "forged", forged)), "the baseline would allow")
	}

	prying := container.Portable(f.propose(narrow))
	prying.CeilingFiles = []string{ceiling}
	for _, encoded := range [][]byte{nil, []byte("junk"), must.Get(grant.Marshal(container.Proposal{})), must.Get(grant.Marshal(prying))} {
		fails(t, failure(containerService{r.containers}.Create(f.ctx, &apiv1.CreateRequest{Name: "odd", Proposal: encoded})), "proposal")
	}
}

func TestAClientsOwnCeilingKeepsItsDenies(t *testing.T) {
	f := newFleet(t, "")
	ceiling := filepath.Join(t.TempDir(), "mine.yaml")
	must.Do(os.WriteFile(ceiling, []byte("objective: Bound\nexpires: 1h\nallow: {read: [.]}\ndeny: {read: [a/key]}"), 0o600))
	r := f.start()
	created := must.Get(r.client(token.Operator).Create(f.ctx, "top", f.propose(wide, ceiling)))
	policy := must.Get(refine.Compile(must.Get(r.containers.Terms(f.ctx, "top")).Authority))
	refusal := policy.Refine(refine.Access{Key: refine.Read, Path: f.workspace + "/a/key"})
	if refusal == nil || !strings.Contains(refusal.Declared, "mine.yaml:4") || created.Expires.IsZero() ||
		!policy.Admits(refine.Access{Key: refine.Read, Path: f.workspace + "/a/other"}) {
		t.Errorf("got %v, expiring at %s", refusal, created.Expires)
	}
}

func TestAReplicaWithoutTheKeysDoesNotServe(t *testing.T) {
	f := newFleet(t, postgres.URL(t))
	f.start()
	f.dir = t.TempDir()
	fails(t, failure(New(f.ctx, f.open(), Options{})), "give every replica the same keys")
}
