package container

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// patient is a deadline that a loaded machine doesn't reach.
const patient = time.Minute

const roleVariable = "CONTAINER_TEST_ROLE"

// roles are what the test binary does when it is started as another process.
var roles = map[string]func(ctx context.Context, s *Service, args []string){}

var postgres postgrestest.Server

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role(context.Background(), must.Get(Open(context.Background(), os.Args[1])), os.Args[2:])
		return
	}
	config := must.Get(os.MkdirTemp("", "config"))
	defer os.RemoveAll(config)
	must.Do(os.Setenv("XDG_CONFIG_HOME", config))
	defer postgres.Close()
	m.Run()
}

// world is a service with a clock that the test can move.
type world struct {
	*Service
	t     testing.TB
	ctx   context.Context
	ahead atomic.Int64
}

func newWorld(t testing.TB) *world { return worldOf(t, must.Get(Open(t.Context(), t.TempDir()))) }

func worldOf(t testing.TB, service *Service) *world {
	w := &world{Service: service, t: t, ctx: t.Context()}
	w.now = func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }
	t.Cleanup(func() { must.Do(w.Close()) })
	return w
}

// onEachStore runs a test of what must hold on any database.
func onEachStore(t *testing.T, test func(*testing.T, *world)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newWorld(t)) })
	t.Run("postgres", func(t *testing.T) {
		test(t, worldOf(t, New(must.Get(store.OpenPostgres(t.Context(), postgres.URL(t))), t.TempDir())))
	})
}

// reading proposes an intent that may read some names in /w.
func reading(names ...string) Proposal {
	layer := refine.Layer{Kind: refine.KindIntent, File: strings.Join(names, "") + ".yaml", Objective: "Read"}
	for _, name := range names {
		layer.Allow = append(layer.Allow, readRule(name))
	}
	return Proposal{Objective: layer.Objective, Authority: refine.Authority{Workspace: "/w", Layers: []refine.Layer{layer}}}
}

func readRule(name string) refine.Rule {
	return refine.Rule{Key: refine.Read, Path: refine.Path{Base: "/w/" + name}, Text: name, Line: 1}
}

func lasting(lifetime time.Duration, proposal Proposal) Proposal {
	proposal.Authority.Layers[0].Expires = time.Now().Add(lifetime)
	return proposal
}

// readable spells which of the names a to e an authority may read.
func readable(authority refine.Authority) string {
	policy := must.Get(refine.Compile(authority))
	return strings.Join(slices.DeleteFunc(strings.Split("abcde", ""), func(name string) bool {
		return !policy.Admits(refine.Access{Key: refine.Read, Path: "/w/" + name})
	}), "")
}

func (w *world) expect(ref string, epoch uint64, names string) {
	w.t.Helper()
	gotEpoch, gotNames := must.Get(w.Get(w.ctx, ref)).Epoch, readable(must.Get(w.Terms(w.ctx, ref)).Authority)
	if gotEpoch != epoch || gotNames != names {
		w.t.Errorf("%s reads %q at epoch %d, want %q at epoch %d", ref, gotNames, gotEpoch, names, epoch)
	}
	must.Get(w.Verify(w.ctx, ref))
}

func failure[T any](_ T, err error) error { return err }

// fails checks that err wraps an error, or holds a text.
func (w *world) fails(err error, want any) {
	w.t.Helper()
	wanted, isError := want.(error)
	if err == nil || isError && !errors.Is(err, wanted) || !isError && !strings.Contains(err.Error(), want.(string)) {
		w.t.Errorf("got %v, want %v", err, want)
	}
}

func (w *world) join(ref string) *Holder {
	holder := must.Get(w.Join(w.ctx, ref, Enrolment{Command: []string{"work"}}))
	w.t.Cleanup(func() { _ = holder.Close(0, "") })
	must.Do(holder.Running(w.ctx))
	return holder
}

func (w *world) resume(ref string) (*Holder, error) {
	holder, _, err := w.Resume(w.ctx, ref, "")
	if err == nil {
		w.t.Cleanup(func() { _ = holder.Close(0, "") })
	}
	return holder, err
}

func (w *world) exec(query string, args ...any) {
	must.Do(w.store.Update(w.ctx, func(tx *store.Tx) error { return failure(tx.Exec(query, args...)) }))
}

func (w *world) log(ref string) (all []store.Entry) {
	must.Do(w.Log(w.ctx, ref, false, func(entries []store.Entry) error {
		all = append(all, entries...)
		return nil
	}))
	return all
}

type outcome struct {
	Report
	err error
}

// meanwhile runs a command that will wait for the test's actors.
func meanwhile(command func() (Report, error)) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		report, err := command()
		done <- outcome{report, err}
	}()
	return done
}

func (w *world) stillWaiting(done <-chan outcome) {
	w.t.Helper()
	select {
	case early := <-done:
		w.t.Fatalf("the command returned before its actor obeyed: %+v", early)
	case <-time.After(30 * time.Millisecond):
	}
}

// spawn starts another process in a role, and returns its output.
func spawn(t testing.TB, role string, args ...string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.Command(must.Get(os.Executable()), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	must.Get(cmd.StdinPipe())
	output := must.Get(cmd.StdoutPipe())
	must.Do(cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, bufio.NewScanner(output)
}

func init() {
	roles["deaf"] = func(ctx context.Context, s *Service, args []string) {
		if args[0] == "resume" {
			_, _, err := s.Resume(ctx, args[1], "")
			must.Do(err)
		} else {
			must.Get(s.Join(ctx, args[1], Enrolment{}))
		}
		fmt.Println("registered")
		must.Get(io.ReadAll(os.Stdin))
	}
}

// deafActor joins or resumes in another process, and obeys nothing.
func (w *world) deafActor(how, ref string) *exec.Cmd {
	cmd, output := spawn(w.t, "deaf", w.dir, how, ref)
	if !output.Scan() {
		w.t.Fatal("the actor didn't register")
	}
	return cmd
}
