package console_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func TestSignInLastsAsLongAsItsToken(t *testing.T) {
	w := newWorld(t)
	b := w.open("")
	for secret, want := range map[string]string{"guess": "missing, unknown or expired", "tökén": "isn't a token", w.token(token.Node): "has the role node"} {
		b.enterToken(secret)
		b.see("#sign-in-error", want)
	}
	b.enterToken(" " + w.token(token.Viewer) + " ")
	b.see("#tree", "No containers yet")

	w.stop()
	b.see("#connection", "Out of date")
	w.create("meanwhile", charts)
	w.serve(strings.TrimPrefix(w.url, "http://"))
	b.see("#tree", "meanwhile")
	b.see("#connection", "Live")

	b.MustReload()
	b.see("#tree", "meanwhile")
	must.Do(w.tokens.Revoke(w.ctx, "duty-viewer"))
	b.see("#sign-in-error", "was revoked")
	if page := b.MustEval(`() => document.body.textContent + sessionStorage.token`).Str(); strings.Contains(page, "meanwhile") || !strings.HasSuffix(page, "undefined") {
		t.Errorf("left behind: %s", page)
	}
}

func TestRefusalsAppearLiveOnTheLinesThatTheyExceeded(t *testing.T) {
	w := newWorld(t)
	w.create("q3", "\ufeff"+strings.ReplaceAll(revenue, "\n", "\r\n"))
	holder := w.run("q3", "report")
	b := w.signIn(token.Viewer, "#in=q3")
	b.see("[data-line='5']", "write: [./reports]")

	attempt(holder, refine.Write, "notes.txt")
	attempt(holder, refine.Write, "notes.txt")
	attempt(holder, refine.Read, "finance/.env")
	attempt(holder, refine.Write, "intent.yaml")
	b.see("[data-line='5'].exceeded", "To allow it, add to allow.write: ./notes.txt")
	b.see("[data-line='5']", "2×")
	b.see("[data-line='7'].exceeded", "finance/.env")
	b.see("[data-line='7']", "Denied by **/.env")
	b.see(".unplaced", "The baseline denies")

	mail := action("mail.send(size=614500B)", "send")
	must.Do(w.charge(holder, mail))
	refusal, _ := errors.AsType[*refine.Refusal](w.charge(holder, mail))
	holder.Refused(refusal)
	b.see("[data-line='9'].exceeded", "on top of 614500B spent")
	b.see(".budgets", "600.1KB of 1MB")
	b.see(".budgets", "1 of 3")

	// The same name, the same objective and the same line: only the text tells the two files apart.
	must.Get(w.Narrow(w.ctx, "q3", propose("intent.yaml", withoutContracts), 0))
	attempt(holder, refine.Read, "contracts/a.pdf")
	attempt(holder, refine.Read, "payroll.csv")
	b.see(".file:nth-of-type(1) [data-line='4']", "contracts/a.pdf")
	b.use(".epochs a", "Created")
	b.see("#intent h2", "epoch 1")
	b.see(".file [data-line='4']", "payroll.csv")
	b.miss(".file", "contracts/a.pdf")
	b.see(".unplaced", "contracts/a.pdf")
	b.use("#intent a", "Show the latest")
	b.see(".epochs [aria-current]", "Narrowed")

	must.Do(w.Remove(w.ctx, "q3", true))
	b.see("#heading", "not found")
}

func TestTheIntentShownIsTheOneInForce(t *testing.T) {
	w := newWorld(t)
	w.create("q3", revenue)
	must.Get(w.Revise(w.ctx, "q3", func(terms container.Proposal) (_ container.Proposal, err error) {
		terms.Authority, err = resolve.Widen(terms.Authority, terms.Env, "", refine.Write, "./notes.txt")
		return terms, err
	}, 0))
	must.Get(w.Delegate(w.ctx, "q3", "charts", propose("charts.yaml", charts+strings.Repeat("\n", resolve.MaxKeptText))))
	attempt(w.run("charts", "plot"), refine.Write, "reports/q3.md")

	b := w.signIn(token.Viewer, "#in=charts")
	b.see(".file", "text wasn't kept")
	b.see(".unplaced", "charts.yaml:4 declares ./reports/charts")
	b.see("#tree ul ul [aria-current]", "charts")
	b.use(".file summary", "ancestor")
	b.see(".file", "# added by intentd allow: write ./notes.txt")
}

func TestAnOperatorApprovesSuspendsAndRevokesByKeyboard(t *testing.T) {
	w := newWorld(t)
	q3 := w.create("q3", revenue)
	must.Get(w.Delegate(w.ctx, "q3", "charts", propose("charts.yaml", charts)))
	w.run("charts", "plot")
	b := w.signIn(token.Operator, "")
	b.see("#tree", "q3")

	b.press(input.Slash, input.ArrowDown, input.ArrowRight)
	b.see("#tree", "charts")
	b.press(input.ArrowDown, input.Enter)
	b.see("#heading button", "Suspend")
	b.press(input.Tab, input.Tab, input.Tab)
	b.focused("button", "Suspend")
	b.press(input.Enter)
	b.see("#heading .status", "suspended")
	b.see("#tree .status", "suspended")

	answered := w.ask(q3, `{"to":"board@example.com"}`)
	b.use("#approvals button", "Approve")
	if got := <-answered; got != (approval.Answer{Approved: true, Operator: "duty-operator"}) {
		t.Errorf("got %+v", got)
	}
	b.miss("#approvals", "waiting")
	answered = w.ask(q3, `{"to":"press@example.com"}`)
	b.use("#approvals button", "Deny")
	b.giveReason("not/them")
	if got := <-answered; got.Approved || got.Reason != "not/them" {
		t.Errorf("got %+v", got)
	}

	b.use(".trail a", "q3")
	b.see("#heading h1", "q3")
	for _, backOut := range []input.Key{input.Enter, input.Escape} {
		b.use("#heading button", "Revoke")
		b.focused("#confirm button", "Cancel")
		b.press(backOut)
		b.focused("#heading button", "Revoke")
	}
	b.use("#heading button", "Revoke")
	b.giveReason("published")
	b.see(".epochs .final", "published") // Backing out would have revoked it with no reason.
	b.see("#notice", "Revoked q3.")
	b.miss("#heading button", "")
	b.see("[data-line='5']", "./reports")
	if got := w.status("charts"); got != "revoked" {
		t.Errorf("the delegate is %s", got)
	}
}

func (b *tab) giveReason(reason string) {
	b.see("#confirm", "Reason")
	b.MustElement("#reason").MustFocus()
	b.MustInsertText(reason)
	b.press(input.Enter)
}

func TestAViewerSeesNoButtons(t *testing.T) {
	w := newWorld(t)
	w.ask(w.create("q3", revenue), `{}`)
	w.run("q3", "report")
	b := w.signIn(token.Viewer, "#in=q3")
	b.see("#approvals", "send-report")
	b.see("#heading", "running")
	if buttons := b.count("main button"); buttons != 0 {
		t.Errorf("%d buttons", buttons)
	}
}

func TestAHundredThousandContainersComeAPageAtATime(t *testing.T) {
	w := newWorld(t)
	must.Do(w.Store().Update(w.ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`WITH RECURSIVE counted(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 100000)
			INSERT INTO containers (id, name, family, signer, objective, state, epoch, root, created, expires)
			SELECT printf('%032x', n), printf('job-%06d', n), '', '', printf('Process shard %d of 100000', n), 'active', 1, '', n, 0 FROM counted`)
		return err
	}))
	b := w.signIn(token.Viewer, "")
	b.see("#tree", "job-100000")
	b.use(".pager button", "Older")
	b.see("#tree li:first-child", "job-099950")
	b.use(".pager button", "Newer")
	w.create("fresh", charts)
	w.run("fresh", "plot")
	b.see("#tree li:first-child", "fresh")
	if rows := b.count("#tree a"); rows != container.BrowsePage {
		t.Errorf("%d rows", rows)
	}

	b.MustElement("#running").MustClick()
	b.miss("#tree", "job-")
	b.see("#tree", "fresh")
	b.MustElement("#running").MustClick()
	b.press(input.Slash)
	b.MustInsertText("SHARD 7 of")
	b.see("#tree li:only-child", "job-000007")
}
