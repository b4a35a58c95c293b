package console_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

var screenshots = flag.String("screenshots", "", "save pictures of the console in this `folder`")

func (w *world) fillWithExamples() {
	for _, example := range [][2]string{
		{"license-audit", "List the licences of all dependencies"}, {"migrate-billing", "Move invoices to the new schema"},
		{"triage-issues", "Label this week's bug reports"}, {"fix-flaky-tests", "Find and fix the flaky checkout tests"},
		{"upgrade-deps", "Upgrade dependencies and run the tests"},
	} {
		w.create(example[0], "objective: "+example[1]+"\nallow: {write: .}")
	}
	w.run("upgrade-deps", "npm", "test")
	w.run("fix-flaky-tests", "pytest")
	w.run("triage-issues", "triage")
	must.Get(w.Ask(w.ctx, "fix-flaky-tests", "", container.Suspend, 0))
	must.Get(w.Revoke(w.ctx, "migrate-billing", "done", 0))

	q3 := w.create("q3-report", withoutContracts)
	must.Get(w.Reanchor(w.ctx, "q3-report", propose("intent.yaml", revenue), 0))
	must.Get(w.Delegate(w.ctx, "q3-report", "summary", propose("summary.yaml", "objective: Summarize the contracts\nallow: {read: ./contracts}")))
	must.Get(w.Delegate(w.ctx, "q3-report", "charts", propose("charts.yaml", charts)))
	w.run("charts", "python3", "plot.py")
	holder := w.run("q3-report", "python3", "report.py", "--quarter", "3")
	must.Do(w.charge(holder, action("mail.send(size=340KB)", "send")))
	must.Do(w.charge(holder, slices.Repeat([]refine.Action{action("db.query(table=ledger,usd=0.05)", "read")}, 86)...))
	attempt(holder, refine.Read, "finance/.env")
	for range 3 {
		attempt(holder, refine.Write, "notes.txt")
	}
	w.ask(q3, `{"to":"board@example.com","subject":"Q3 revenue","attach":"reports/q3.pdf"}`)
}

func TestItFitsWideAndNarrowInLightAndDark(t *testing.T) {
	w := newWorld(t)
	w.fillWithExamples()
	b := w.open("#in=q3-report")
	background := func() string { return b.MustEval(`() => getComputedStyle(document.body).backgroundColor`).Str() }
	backgrounds := map[string]string{}
	look := func(view string) {
		for _, scheme := range []string{"light", "dark"} {
			must.Do(proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}.Call(b))
			backgrounds[scheme] = background()
			for _, width := range []int{1360, 900, 375} {
				b.MustSetViewport(width, 860, 1, false)
				if wide := b.MustEval(`() => document.documentElement.scrollWidth`).Int(); wide > width {
					t.Errorf("%s is %d wide in a window of %d", view, wide, width)
				}
				if *screenshots != "" {
					b.MustScreenshot(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", view, scheme, width)))
				}
			}
		}
	}
	b.see("#sign-in", "token")
	look("sign-in")
	b.MustEval(`() => { const now = Date.now; Date.now = () => now() + 6 * 60_000 }`) // So that not everything happened "now".
	b.enterToken(w.token(token.Operator))
	b.see(".refusal", "3×")
	b.see("#approvals button:not([aria-disabled])", "Approve")
	look("container")
	b.use("#heading button", "Revoke")
	look("revoke")
	b.use("#confirm button", "Cancel")
	b.use(".trail a", "Containers")
	b.see("#tree", "charts")
	look("list")

	b.use("#theme", "")
	b.MustReload()
	b.see("#connection", "Live")
	if backgrounds["light"] == backgrounds["dark"] || background() != backgrounds["light"] {
		t.Errorf("the schemes have %v, and switching from dark gave %s", backgrounds, background())
	}
}
