package console_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/rod/lib/utils"

	"github.com/intentd/intentd/internal/must"
)

const patience = time.Minute

var chromium *rod.Browser

func TestMain(m *testing.M) {
	user := must.Get(os.MkdirTemp("", "user"))
	defer os.RemoveAll(user)
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "INTENTD_HOME"} {
		must.Do(os.Setenv(variable, filepath.Join(user, variable)))
	}
	defer startChromium(filepath.Join(user, "profile"))()
	m.Run()
}

// startChromium runs a browser that can resolve no name, so it reaches only the tests' servers.
func startChromium(profile string) (stop func()) {
	cmd := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-port=0", "--no-startup-window", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // It won't start as root otherwise.
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stderr := must.Get(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		panic(fmt.Errorf("%w (make test installs Chromium)", err))
	}
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said = append(said, lines.Text()) {
		if url, found := strings.CutPrefix(lines.Text(), "DevTools listening on "); found {
			go io.Copy(io.Discard, stderr)
			chromium = rod.New().ControlURL(url).NoDefaultDevice().MustConnect()
			return func() { _, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait() }
		}
	}
	panic("Chromium didn't start:\n" + strings.Join(said, "\n"))
}

// tab is the console in a browser. It fails its test on an uncaught exception, or a request to anywhere but loopback.
type tab struct {
	*rod.Page
	t *testing.T
}

func (w *world) open(fragment string) *tab {
	page := chromium.MustPage().MustSetViewport(1360, 860, 1, false)
	must.Do(proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(page))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	var watching sync.WaitGroup
	watching.Go(page.Context(ctx).EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			w.t.Errorf("uncaught: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if strings.HasPrefix(e.DocumentURL, w.url+"/") && !strings.HasPrefix(e.Request.URL, w.url+"/") {
				w.t.Errorf("the page asked for %s", e.Request.URL)
			}
		},
	))
	w.t.Cleanup(func() { cancel(); watching.Wait(); must.Do(page.Close()) })
	often := func() utils.Sleeper { return utils.BackoffSleeper(10*time.Millisecond, 50*time.Millisecond, nil) }
	b := &tab{page.Context(ctx).Sleeper(often).WithPanic(func(cause any) {
		w.t.Helper()
		w.t.Fatalf("%v; the page says:\n%s", cause, page.MustEval(`() => document.body.innerText`).Str())
	}), w.t}
	b.MustNavigate(w.url + "/" + fragment)
	return b
}

func (w *world) signIn(role, fragment string) *tab {
	b := w.open(fragment)
	b.enterToken(w.token(role))
	b.see("#connection", "Live")
	return b
}

func (b *tab) enterToken(secret string) {
	b.focused("#token", "")
	b.MustInsertText(secret)
	b.press(input.Enter)
}

func (b *tab) press(keys ...input.Key) { b.Keyboard.MustType(keys...) }

const matching = `[...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && e.innerText.includes(text))`

func (b *tab) await(condition, selector, text string) {
	b.t.Helper()
	if err := b.Wait(rod.Eval(`(selector, text) => `+condition, selector, text)); err != nil {
		b.t.Fatalf("%s with %q: %v; the page says:\n%s", selector, text, err,
			b.Context(context.Background()).MustEval(`() => document.body.innerText`).Str())
	}
}

// see waits until a visible element has a text, and miss until none has.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(matching+".length > 0", selector, text)
}
func (b *tab) miss(selector, text string) {
	b.t.Helper()
	b.await(matching+".length == 0", selector, text)
}

func (b *tab) focused(selector, text string) {
	b.t.Helper()
	b.await(matching+".includes(document.activeElement)", selector, text)
}

// use focuses a control and presses Enter. The focus, unlike a place to click, outlasts a live update.
func (b *tab) use(selector, text string) {
	b.t.Helper()
	b.await(matching+".some((e) => !e.ariaDisabled && (e.focus(), true))", selector, text)
	b.press(input.Enter)
}

func (b *tab) count(selector string) int {
	return b.MustEval(`(selector) => document.querySelectorAll(selector).length`, selector).Int()
}
