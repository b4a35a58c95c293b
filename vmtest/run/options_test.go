package run

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/actor/console"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vmtest/harness"
)

// These tests call the actor themselves, for what no command line can ask of it.

func load(intent string) *resolve.Intent {
	return must.Get(resolve.Load(resolve.Request{File: resolve.DefaultFile, Content: []byte(intent)}))
}

// enrol makes the test's own process an actor in a new container called job.
func enrol(t *testing.T, intent string) (*harness.User, *container.Holder, *actor.Warm) {
	u := harness.NewUser(t, intent)
	t.Setenv("INTENTD_HOME", u.State)
	t.Setenv("XDG_CONFIG_HOME", u.Home)
	t.Setenv(guest.DirVariable, harness.Guest.Dir)
	t.Chdir(u.Workspace)
	u.Must("create", "--name", "job")
	containers := must.Get(container.Open(t.Context(), u.State))
	t.Cleanup(func() { containers.Close() })
	warm := must.Get(actor.Prepare(t.Context(), actor.Size{}))
	return u, must.Get(containers.Join(t.Context(), "job", container.Enrolment{})), warm
}

func TestRecordModeReportsInTheGuestAndStillRefusesOnTheHost(t *testing.T) {
	u, holder, warm := enrol(t, withoutSecret)
	u.Write("secret", "hidden\n")
	u.Write("public", "open\n")
	saw := map[string]bool{}
	var stdout, stderr strings.Builder
	outcome := actor.Run(t.Context(), holder, warm, actor.Command{Args: []string{"/bin/cat", "public", "secret"}}, actor.Options{
		Console: console.New(strings.NewReader(""), &stdout, &stderr),
		Record: &actor.Recorder{
			Against: must.Get(refine.Compile(load("objective: Nothing yet\n").Authority())),
			Saw:     func(access refine.Access) { saw[access.Key.String()+" "+access.Target()] = true },
		},
	})
	if outcome.Status != 1 || outcome.Refusals != 1 || !strings.Contains(stderr.String(), "refused read "+u.Path("secret")) {
		t.Errorf("got %+v, and %q", outcome, stderr.String())
	}
	want(t, stdout.String(), "open\n")
	if !saw["exec /usr/bin/cat"] || !saw["read "+u.Path("public")] {
		t.Errorf("recorded only %v", saw)
	}
}

// forgetful is an authority whose store can't record a snapshot.
type forgetful struct{ *container.Holder }

func (forgetful) Suspended(context.Context, []byte) error { return errors.New("the store is full") }

func TestCommandRunsOnWhenItsSnapshotCannotBeSigned(t *testing.T) {
	u, holder, warm := enrol(t, anything)
	stdin, keys := io.Pipe()
	started, ended := make(chan struct{}), make(chan actor.Outcome)
	go func() {
		ended <- actor.Run(t.Context(), forgetful{holder}, warm, actor.Command{Args: []string{"/bin/sh", "-c", "cat > kept"}},
			actor.Options{Console: console.New(stdin, io.Discard, io.Discard), OnStart: func() { close(started) }})
	}()
	select {
	case <-started:
	case outcome := <-ended:
		t.Fatal(outcome)
	}
	io.WriteString(keys, "before\n")
	u.Intentd("suspend", "job").Expect(1, "goes on: the store is full")
	io.WriteString(keys, "after\n")
	keys.Close()
	if outcome := <-ended; outcome.Status != 0 || outcome.Err != nil {
		t.Errorf("got %+v", outcome)
	}
	want(t, u.Read("kept"), "before\nafter\n")
}
