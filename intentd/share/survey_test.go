package share

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// heldSurvey finishes a stage when it is sent that stage's error.
type heldSurvey struct {
	finds  *refine.Policy
	finish chan error
	saved  string
}

func (h *heldSurvey) Complete(ctx context.Context, _ refine.Authority, _ refine.Key) (refine.Authority, bool, error) {
	select {
	case err := <-h.finish:
		return h.finds.Authority(), true, err
	case <-ctx.Done():
		return refine.Authority{}, false, ctx.Err()
	}
}

func (h *heldSurvey) MarshalBinary() ([]byte, error) { return []byte(h.saved), nil }

func (h *heldSurvey) UnmarshalBinary(saved []byte) error {
	h.saved = string(saved)
	return nil
}

func surveyedGuest(t *testing.T) (g *guest, ws string, survey *heldSurvey) {
	top := tree(t, "ws/secret", "ws/hook", "ws/plain", "ws/deep/.git/config")
	survey = &heldSurvey{finds: policy(top, "write ws", "deny-read ws/secret", "deny-write ws/hook", "git ws/deep/.git"), finish: make(chan error)}
	return newGuestWith(t, Config{Policy: policy(top, "write ws", "baseline /usr"), Survey: survey}), top + "/ws", survey
}

// held makes a request, and calls release once that is waiting.
func (g *guest) held(request func() error, release func()) error {
	answered := make(chan error, 1)
	go func() { answered <- request() }()
	for waiting := false; !waiting && len(answered) == 0; time.Sleep(time.Millisecond) {
		g.server.mu.Lock()
		waiting = g.server.search.awaited != nil
		g.server.mu.Unlock()
	}
	release()
	return <-answered
}

func TestOnlyWhatDependsOnTheSurveyWaitsForIt(t *testing.T) {
	g, ws, survey := surveyedGuest(t)
	finish := func() { survey.finish <- nil }
	secret, hook := g.node(ws+"/secret"), g.node(ws+"/hook")
	wantErr(t, "read the root", errorOf(g.list("/usr")), nil)
	wantErr(t, "an early read", g.held(func() error { return errorOf(g.read(secret)) }, finish), unix.EACCES)
	g.wantTold("what the guest may have cached", notice{Node: secret})
	g.wantContent(hook, "ws/hook")
	<-g.server.Searched(refine.Read)
	select {
	case <-g.server.Searched(refine.Write):
		t.Error("the search is said to have ended")
	default:
	}
	wantErr(t, "an early write", g.held(func() error { return g.write(hook, 0, "x") }, finish), unix.EACCES)
	wantErr(t, "a repository that it found", g.unlink(ws+"/deep/.git/config"), unix.EACCES)
	wantErr(t, "another file", g.write(g.node(ws+"/plain"), 0, "x"), nil)
}

func TestARequestThatHasWaitedIsCarriedOutOnce(t *testing.T) {
	g, ws, survey := surveyedGuest(t)
	survey.finish <- nil
	wantErr(t, "rename", g.held(func() error { return g.rename(ws+"/plain", ws+"/moved", 0) }, func() { survey.finish <- nil }), nil)
	wantOnHost(t, ws+"/moved", "ws/plain")
}

func TestNothingSharedIsWrittenUnlessTheSurveyEnds(t *testing.T) {
	g, ws, survey := surveyedGuest(t)
	survey.finish <- nil
	write := func() error { return g.write(g.node(ws+"/plain"), 0, "x") }
	wantErr(t, "after a failure", g.held(write, func() { survey.finish <- errors.New("its cause\n  its cure") }), unix.EACCES)
	if refusal := g.lastRefusal().Error(); !strings.Contains(refusal, "its cause; its cure") {
		t.Errorf("the refusal is %s", refusal)
	}
	must.Do(g.server.SetPolicy(g.config.Policy))
	wantErr(t, "after a revocation", g.held(write, func() { must.Do(g.server.SetPolicy(nil)) }), unix.EACCES)
	wantOnHost(t, ws+"/plain", "ws/plain")
}

func TestASurveyIsSavedWithItsServer(t *testing.T) {
	g, _, survey := surveyedGuest(t)
	survey.saved = "findings"
	state, next := g.suspend(), &heldSurvey{}
	g.config.Survey = next
	if g.resume(state); next.saved != "findings" {
		t.Errorf("it has %q", next.saved)
	}
}

func TestAFolderAboveADeniedNameStaysListable(t *testing.T) {
	top := tree(t, "ws/a/b/secret", "ws/other/file")
	g, ws := newGuest(t, top, "write ws", "deny-read ws/a/b/secret"), top+"/ws"
	for _, folder := range []string{ws, ws + "/a", ws + "/a/b"} {
		wantErr(t, "no listing", g.chmod(g.node(folder), 0o311), unix.EACCES)
		wantErr(t, "no passing", g.chmod(g.node(folder), 0o644), unix.EACCES)
		wantErr(t, "keep others out", g.chmod(g.node(folder), 0o700), nil)
	}
	if refusal := g.lastRefusal(); refusal.Line != 2 {
		t.Errorf("the refusal is %v", refusal)
	}
	wantErr(t, "another folder", g.chmod(g.node(ws+"/other"), 0o311), nil)
	must.Do(unix.Chmod(ws+"/other", 0o755))
}
