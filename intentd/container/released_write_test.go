package container_test

import (
	"cmp"
	"database/sql"
	"encoding/base64"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

var newRelease = flag.String("release", "", "the new folder for TestWriteARelease to keep, such as testdata/release-2")

const (
	workspace = "/srv/q3"
	mailing   = `
operations:
  send-report: {object: mail.send, verbs: [send], ceilings: {calls: 3}, tenant: eu, scopes: {recipients: [board@example.com]}}
`
	// teamIntent has most of what a file can say. It takes the folders to read and to write.
	teamIntent = `objective: Report on revenue
allow:
  read: [%s]
  write: [%s]
  exec: [/usr/bin/cat]
  connect: [api.example.com:443, 10.0.0.0/8:5432]
  listen: [8000]
  execmem: [anonymous]
deny: {read: ["**/.env", !verbatim ./finance/Payroll]}
env: {MODE: batch}
http: {api.example.com: [GET /reports/**]}
secrets: {API_TOKEN: [api.example.com]}
servers: {search: {url: "https://mcp.example.com/mcp"}}
may mint: {operator: [send-report]}
tools:
  send_email: {object: mail.send, verb: send, arguments: {to: scope recipients, region: tenant, attachment: [read, optional]}, free: [subject]}
plan:
  gather: {allow: {read: [./finance]}}
  report: {needs: [gather], arguments: {quarter: Q3}}` + mailing
)

// propose reads no disk, so that a release holds nothing of the machine that wrote it.
func propose(file, text string) container.Proposal {
	proposal := container.Propose(must.Get(resolve.Literal(file, []byte(text), workspace, "")))
	proposal.Authority.Layers[0].Expires = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)
	proposal.Authority.Baseline.Deny = []refine.Rule{{Key: refine.Write, Path: refine.Path{Base: workspace + "/reports/guarded"}, Text: "a guard"}}
	proposal.Authority.Baseline.GitDirs = []string{workspace + "/.git"}
	return proposal
}

func TestWriteARelease(t *testing.T) {
	r := release(*newRelease)
	if r == "" {
		r = release(filepath.Join(t.TempDir(), "release"))
	}
	must.Pass(t, os.Mkdir(string(r), 0o755)) // What has been released is never written again.
	write := func(name, text string) { must.Do(os.WriteFile(r.path(name), []byte(text), 0o644)) }
	ctx, dir := t.Context(), stateWithKey(t)
	s := must.Get(container.Open(ctx, dir))

	team := must.Get(s.Create(ctx, "team", propose("team.yaml", fmt.Sprintf(teamIntent, "./finance, ./notes", "./drafts"))))
	must.Get(s.Delegate(ctx, "team", "helper", propose("helper.yaml", "objective: Mail the figures\nallow: {read: [./finance, ./notes]}"+mailing)))
	must.Get(s.Delegate(ctx, "helper", "retired", propose("retired.yaml", "objective: Read\nallow: {read: [./notes]}")))
	must.Get(s.Revoke(ctx, "retired", "its work is done", 0))
	must.Get(s.Reanchor(ctx, "team", propose("wider.yaml", fmt.Sprintf(teamIntent, "./finance, ./notes", "./reports")), 0))
	must.Get(s.Narrow(ctx, "team", propose("team.yaml", fmt.Sprintf(teamIntent, "./finance", "./reports")), 0))
	must.Do(sendMail(t, s, "helper"))
	must.Get(must.Get(approval.ContainerDesk(ctx, s, team.ID)).Mint(ctx, "operator", approval.Order{Spelling: "send-report(calls=1)"}))
	write("token.txt", must.Get(token.NewKeeper(s.Store()).Create(ctx, "dashboard", token.Viewer, 0)))

	signed := must.Get(s.ExportGrant(ctx, "team", ""))
	actor := must.Get(s.Carry(ctx, container.Carriage{Grant: signed, Command: []string{"report"}, Node: "node"}, container.MinLease))
	refusal := must.Get(refine.Compile(must.Get(s.Terms(ctx, "team")).Authority)).Refine(refine.Access{Key: refine.Read, Path: workspace + "/notes"})
	must.Do(s.Tell(ctx, actor.Hold, container.Progress{
		Entries: []store.Entry{{Time: time.Now(), Epoch: 3, Refusal: refusal}}, Event: container.EventSuspended, Manifest: []byte("manifest"),
	}))

	write("team.grant.base64", inLines(signed))
	write("team.record.base64", inLines(must.Get(s.Export(ctx, "team"))))
	write("store.sql", dump(t, s.Store()))
	write("fields.txt", storedFields())
	r.check(t, s)
}

func inLines(data []byte) (text string) {
	for line := range slices.Chunk(data, 90) {
		text += base64.StdEncoding.EncodeToString(line) + "\n"
	}
	return text
}

// dump spells an SQLite store as statements.
func dump(t *testing.T, db *store.Store) (text string) {
	must.Do(db.View(t.Context(), func(tx *store.Tx) error {
		column := func(query string, args ...any) (values []string) {
			must.Do(tx.Each(func(rows *sql.Rows) error {
				values = append(values, "")
				return rows.Scan(&values[len(values)-1])
			}, query, args...))
			return values
		}
		statements := column("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid")
		for _, table := range column("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rowid") {
			values := strings.Join(column("SELECT 'quote(' || name || ')' FROM pragma_table_info($1)", table), " || ', ' || ")
			statements = append(statements, column(fmt.Sprintf("SELECT 'INSERT INTO %s VALUES (' || %s || ')' FROM %[1]s ORDER BY rowid", table, values))...)
		}
		text = strings.Join(statements, ";\n") + ";\n"
		return nil
	}))
	return text
}

// A release's values don't use every field, and one that is renamed or loses its tag would go unnoticed.
func TestStoredFieldsChangeOnlyWithARelease(t *testing.T) {
	var latest release
	onEachRelease(t, func(_ *testing.T, r release) { latest = r })
	then, now := strings.Split(latest.text("fields.txt"), "\n"), strings.Split(storedFields(), "\n")
	for _, field := range slices.Concat(then, now) {
		if was, is := slices.Contains(then, field), slices.Contains(now, field); was != is {
			t.Errorf("%s: in %s %t, and now %t: see \"Formats\" in docs/contributing.md", field, latest, was, is)
		}
	}
}

// storedFields lists each field that is stored or signed, by the path of names that the codec gives it.
func storedFields() string {
	roots := map[string]any{
		"transition": lineage.Transition{}, "outline": lineage.Outline{}, "baseline": refine.Baseline{}, "layer": refine.Layer{},
		"step": refine.Step{}, "snapshot": lineage.Snapshot{}, "record": lineage.Record{}, "claims": grant.Claims{},
		"authority": refine.Authority{}, "actor": store.Actor{}, "entry": store.Entry{}, "token": store.Token{},
		"request": approval.Request{}, "answer": approval.Answer{}, "minted": approval.Grant{},
	}
	var lines strings.Builder
	firstAt := map[reflect.Type]string{}
	var describe func(at string, of reflect.Type) string
	describe = func(at string, of reflect.Type) string {
		switch of.Kind() {
		case reflect.Pointer:
			return describe(at, of.Elem())
		case reflect.Slice, reflect.Array:
			return "[]" + describe(at, of.Elem())
		case reflect.Map:
			return "map of " + describe(at, of.Key()) + " to " + describe(at, of.Elem())
		case reflect.Struct:
		default:
			return of.Kind().String()
		}
		if !of.Field(0).IsExported() {
			return of.String() // It encodes itself.
		}
		if firstAt[of] == "" {
			firstAt[of] = at
			for field := range of.Fields() {
				name, options, _ := strings.Cut(cmp.Or(field.Tag.Get("cbor"), field.Tag.Get("json")), ",")
				path := at + "." + cmp.Or(name, field.Name)
				fmt.Fprintln(&lines, strings.TrimSpace(path+" "+describe(path, field.Type)+" "+options))
			}
		}
		return firstAt[of]
	}
	for _, name := range slices.Sorted(maps.Keys(roots)) {
		describe(name, reflect.TypeOf(roots[name]))
	}
	return lines.String()
}
