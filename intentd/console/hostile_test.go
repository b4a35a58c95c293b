package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func TestMarkupAndEscapesInANameShowAsText(t *testing.T) {
	const markup = `"><img src=x onerror=alert(1)>`
	const name = markup + "\x1b[2J\u202e\u009b\n"
	w := newWorld(t)
	c := must.Get(w.Create(w.ctx, "q3", propose(name, fmt.Sprintf("objective: %q\nallow:\n  write: ./reports # %s\n", name+".", markup))))
	attempt(w.run("q3", "cat", name), refine.Write, name+"\xff")
	w.ask(c, `{"path":"`+name+`"}`)

	b := w.signIn(token.Operator, "#in=q3")
	for _, place := range []string{".file summary", ".refusal", ".epochs", ".actors", ".activity", "#approvals"} {
		b.see(place, refine.Printable(name))
	}
	b.see("#tree", refine.Printable(strings.TrimSpace(name)))
	b.see("#heading", refine.Printable(strings.TrimSpace(name)))
	b.see("[data-line='3'] > code", markup)
	b.see(".refusal", `\xff`)
	if images, page := b.count("img:not(.brand img)"), b.MustHTML(); images > 0 || strings.ContainsAny(page, "\x1b\u202e\u009b") {
		t.Errorf("%d images in %q", images, page)
	}

	b.MustEval(`(ref) => { location.hash = new URLSearchParams({in: ref}) }`, name)
	b.see("#heading", "<img src=x")
	// Even a mistake in the console's own code couldn't make markup.
	if got := b.MustEval(`() => { try { document.body.innerHTML = "<b>" } catch (error) { return error.name } }`).Str(); got != "TypeError" {
		t.Errorf("assigning markup gave %s", got)
	}
}

// revoke calls the API from a page, and says what that could read of the answer.
const revoke = `(url, token, mode) => fetch(url + "/intentd.v1.ContainerService/Revoke", {
	method: "POST", mode, credentials: "include", body: '{"ref": "q3"}',
	headers: {"Content-Type": "application/json", Authorization: "Bearer " + token},
}).then((response) => response.status, () => 0)`

func TestAPageOnAnotherOriginCanDoNothing(t *testing.T) {
	w := newWorld(t)
	w.create("q3", revenue)
	other := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(out, `<!doctype html><iframe src="%[1]s/#in=q3"></iframe><img src="%[1]s/web/icon.svg">
			<form method=post enctype=text/plain action="%[1]s/intentd.v1.ContainerService/Revoke"><input name='{"ref":"q3","reason":"' value='"}'></form>`, w.url)
	}))
	defer other.Close()

	// The tab has signed in, and the page has even got hold of the token.
	b := w.signIn(token.Operator, "")
	secret := b.MustEval(`() => sessionStorage.token`).Str()
	b.MustNavigate(other.URL).MustWaitLoad()
	for _, mode := range []string{"cors", "no-cors"} {
		if status := b.MustEval(revoke, w.url, secret, mode).Int(); status != 0 {
			t.Errorf("with %s it read the status %d", mode, status)
		}
	}
	if borrowed := b.MustEval(`() => sessionStorage.length + document.cookie.length + document.images[0].naturalWidth`).Int(); borrowed != 0 {
		t.Error("it read the console's storage or files")
	}
	for _, frame := range must.Get(proto.PageGetFrameTree{}.Call(b)).FrameTree.ChildFrames {
		if frame.Frame.UnreachableURL == "" {
			t.Errorf("it framed %s", frame.Frame.URL)
		}
	}
	b.MustEval(`() => document.forms[0].submit()`)
	b.see("body", "cross-origin")
	if status := w.status("q3"); status != "idle" {
		t.Errorf("q3 is %s", status)
	}

	b.MustNavigate(w.url).MustWaitLoad()
	if status := b.MustEval(revoke, w.url, secret, "cors").Int(); status != http.StatusOK || w.status("q3") != "revoked" {
		t.Errorf("the same call from the console's origin gave %d", status)
	}
}
