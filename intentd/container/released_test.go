package container_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"database/sql"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// A release is a folder of testdata with what one version of the formats stored. TestWriteARelease says what that is.
type release string

var releaseKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))

func onEachRelease(t *testing.T, test func(*testing.T, release)) {
	folders := must.Get(filepath.Glob("testdata/release-*"))
	if len(folders) == 0 {
		t.Fatal("testdata has no release")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, release(folder)) })
	}
}

func (r release) path(name string) string { return filepath.Join(string(r), name) }
func (r release) text(name string) string { return string(must.Get(os.ReadFile(r.path(name)))) }

func (r release) sealed(name string) []byte {
	return must.Get(base64.StdEncoding.DecodeString(r.text(name + ".base64")))
}

// stateWithKey returns a state folder whose signer is releaseKey.
func stateWithKey(t *testing.T) string {
	dir := t.TempDir()
	must.Do(os.Mkdir(filepath.Join(dir, "keys"), 0o700))
	key := &pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(releaseKey))}
	must.Do(os.WriteFile(filepath.Join(dir, "keys", "1.pem"), pem.EncodeToMemory(key), 0o600))
	return dir
}

func restore(driver, address, dump string) {
	db := must.Get(sql.Open(driver, address))
	must.Get(db.Exec(dump))
	must.Do(db.Close())
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAReleasedStoreOpensWhole(t *testing.T) {
	var postgres postgrestest.Server
	defer postgres.Close()
	onEachRelease(t, func(t *testing.T, r release) {
		t.Run("sqlite", func(t *testing.T) {
			dir := stateWithKey(t)
			restore("sqlite", filepath.Join(dir, "store.db"), r.text("store.sql"))
			r.check(t, must.Get(container.Open(t.Context(), dir)))
		})
		t.Run("postgres", func(t *testing.T) {
			url := postgres.URL(t)
			restore("pgx", url, regexp.MustCompile(`X'([0-9A-F]*)'`).ReplaceAllString(r.text("store.sql"), `'\x$1'`))
			r.check(t, container.New(must.Get(store.OpenPostgres(t.Context(), url)), stateWithKey(t)))
		})
	})
}

func (r release) check(t *testing.T, s *container.Service) {
	defer s.Close()
	ctx := t.Context()
	var listed []string
	for _, c := range must.Get(s.List(ctx)) {
		listed = append(listed, fmt.Sprint(c.Name, " ", c.Status, " ", len(must.Get(s.Verify(ctx, c.ID)).Transitions)))
	}
	expect(t, "containers", strings.Join(listed, ", "), "team suspended 3, helper idle 3, retired revoked 2")
	expect(t, "the team's authority", admitted(must.Get(s.Terms(ctx, "team")).Authority), "read finance, write reports, connect api.example.com:443")
	expect(t, "the helper's authority", admitted(must.Get(s.Terms(ctx, "helper")).Authority), "read finance")
	expect(t, "the first epoch's", admitted(must.Get(s.Inspect(ctx, "team", 1)).Terms.Authority), "read finance, read notes, connect api.example.com:443")
	if _, err := s.Terms(ctx, "retired"); !errors.Is(err, container.ErrRevoked) || !strings.Contains(err.Error(), "its work is done") {
		t.Errorf("the revoked container: %v", err)
	}

	team := must.Get(s.Inspect(ctx, "team", 0))
	refusal := team.Refusals[0].Latest.Refusal
	expect(t, "the refusal", fmt.Sprint(refusal.File, refusal.Line, refusal.Action, refusal.Target), fmt.Sprint("team.yaml", 3, "read", workspace+"/notes"))
	expect(t, "the token's name", must.Get(token.NewKeeper(s.Store()).Check(ctx, r.text("token.txt"))).Name, "dashboard")
	minted := must.Get(must.Get(approval.ContainerDesk(ctx, s, team.ID)).Grants(ctx))[0]
	expect(t, "the minted grant", fmt.Sprint(minted.Operator, " ", minted.Declaration.Ceilings), "operator [calls: 1]")

	// The helper has sent one of the team's three mails.
	expect(t, "the second mail's refusal", sendMail(t, s, "helper"), nil)
	expect(t, "the third mail's refusal", sendMail(t, s, "team"), nil)
	if refusal, _ := errors.AsType[*refine.Refusal](sendMail(t, s, "helper")); refusal == nil || refusal.Layer != refine.KindAncestor {
		t.Errorf("the fourth mail got %v", refusal)
	}

	// Each history goes on from where it was.
	carriage := container.Carriage{Grant: r.sealed("team.grant"), Resume: true, Sleepers: []string{team.Actors[0].ID}}
	resumed := must.Get(s.Carry(ctx, carriage, container.MinLease))
	expect(t, "the snapshot's manifest", string(resumed.Manifest), "manifest")
	must.Do(s.Tell(ctx, resumed.Hold, container.Progress{Event: container.EventExited}))
	must.Get(s.Narrow(ctx, "team", propose("last.yaml", "objective: Write\nallow: {write: [./reports]}"), 0))
	expect(t, "the narrowed helper's authority", admitted(must.Get(s.Terms(ctx, "helper")).Authority), "")
	must.Get(s.Revoke(ctx, "team", "", 0))
	expect(t, "the helper's epochs", len(must.Get(s.Verify(ctx, "helper")).Transitions), 5)
	expect(t, "pruned containers", len(must.Get(s.Prune(ctx))), 3)
}

// admitted spells which of some accesses an authority admits.
func admitted(authority refine.Authority) string {
	policy := must.Get(refine.Compile(authority))
	return strings.Join(slices.DeleteFunc([]string{
		"read finance", "read finance/.env", "read notes", "write reports", "write reports/guarded", "connect api.example.com:443", "connect api.example.com:80",
	}, func(spelled string) bool {
		verb, target, _ := strings.Cut(spelled, " ")
		if verb == "connect" {
			return !policy.Admits(refine.Access{Key: refine.Connect, Peer: must.Get(refine.ParsePeer(refine.Connect, target))})
		}
		return !policy.Admits(refine.Access{Key: map[string]refine.Key{"read": refine.Read, "write": refine.Write}[verb], Path: workspace + "/" + target})
	}), ", ")
}

func sendMail(t *testing.T, s *container.Service, from string) error {
	ctx := t.Context()
	ledger, policy := budget.NewLedger(s, must.Get(s.Get(ctx, from)).ID), refine.CompileOperations(must.Get(s.Terms(ctx, from)).Authority)
	mail := refine.Action{
		Object: refine.Capability{Token: "mail.send"}, Verb: "send", Calls: 1, Tenant: "eu", Scopes: refine.AddScope(nil, "recipients", "board@example.com"),
	}
	return s.Store().Update(ctx, func(tx *store.Tx) error {
		_, err := ledger.Charge(tx, policy, []refine.Action{mail})
		return err
	})
}

func TestAReleasedRecordAndGrantVerify(t *testing.T) {
	onEachRelease(t, func(t *testing.T, r release) {
		audit := must.Get(lineage.VerifyExport(lineage.Public(releaseKey), r.sealed("team.record")))
		var kinds []lineage.Kind
		for _, transition := range audit.Transitions {
			kinds = append(kinds, transition.Kind)
		}
		expect(t, "the record", fmt.Sprint(kinds, len(audit.Proofs), len(audit.Snapshots)), "[create reanchor narrow] 2 1")

		opened := must.Get(grant.Open(lineage.Public(releaseKey), r.sealed("team.grant")))
		expect(t, "the grant's root", opened.Root, audit.Transitions[2].Root)
		expect(t, "the grant's authority", admitted(opened.Authority), "read finance, write reports, connect api.example.com:443")
	})
}
