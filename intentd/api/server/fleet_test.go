package server

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

var postgres postgrestest.Server

func TestMain(m *testing.M) {
	user := must.Get(os.MkdirTemp("", "user"))
	defer os.RemoveAll(user)
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "INTENTD_HOME"} {
		must.Do(os.Setenv(variable, filepath.Join(user, variable)))
	}
	defer postgres.Close()
	m.Run()
}

func failure[T any](_ T, err error) error { return err }

// fails checks that err wraps an error, or holds a text.
func fails(t testing.TB, err error, want any) {
	t.Helper()
	wanted, isError := want.(error)
	if err == nil || isError && !errors.Is(err, wanted) || !isError && !strings.Contains(err.Error(), want.(string)) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// fleet is a store, its keys and a workspace. Replicas come and go.
type fleet struct {
	t              testing.TB
	ctx            context.Context
	dir, workspace string
	database       string
	lease          time.Duration
}

func newFleet(t testing.TB, database string) *fleet {
	return &fleet{t: t, ctx: t.Context(), dir: t.TempDir(), workspace: t.TempDir(), database: database, lease: container.MaxLease}
}

func onEachStore(t *testing.T, test func(*testing.T, *fleet)) {
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, newFleet(t, "")) })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, newFleet(t, postgres.URL(t))) })
}

func (f *fleet) open() (service *container.Service) {
	if f.database == "" {
		service = must.Get(container.Open(f.ctx, f.dir))
	} else {
		service = container.New(must.Get(store.OpenPostgres(f.ctx, f.database)), f.dir)
	}
	f.t.Cleanup(func() { must.Do(service.Close()) })
	return service
}

type replica struct {
	*Server
	fleet *fleet
	url   string
	stop  func()
}

func (f *fleet) start() *replica {
	listener, url, err := Listen("127.0.0.1:0", "", "")
	must.Do(err)
	return f.serve(listener, url)
}

func (f *fleet) serve(listener net.Listener, url string) *replica {
	r := &replica{Server: must.Get(New(f.ctx, f.open(), Options{Lease: f.lease})), fleet: f, url: url}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { must.Do(r.Serve(ctx, listener)) })
	r.stop = func() { cancel(); serving.Wait() }
	f.t.Cleanup(r.stop)
	return r
}

func (r *replica) token(role string) string {
	return must.Get(r.tokens.Create(r.fleet.ctx, "", role, 0))
}

func (r *replica) client(role string) *client.Client { return r.clientAt(r.url, role) }

func (r *replica) clientAt(url, role string) *client.Client {
	c := must.Get(client.New(url, r.token(role)))
	r.fleet.t.Cleanup(func() { must.Do(c.Close()) })
	return c
}

// propose resolves an intent's rules as the commands do.
func (f *fleet) propose(rules string, ceilings ...string) container.Proposal {
	request := resolve.Request{File: "intent.yaml", Content: []byte("objective: Work\n" + rules), Workspace: f.workspace, Ceilings: ceilings}
	return container.Propose(must.Get(resolve.Load(request)))
}

// setCeiling binds every server, client and node in this process, so the test can't be a parallel one.
func (f *fleet) setCeiling(rules string) (file string) {
	config := f.t.TempDir()
	f.t.Setenv("XDG_CONFIG_HOME", config)
	file = filepath.Join(config, "intentd", "ceiling.yaml")
	must.Do(os.Mkdir(filepath.Dir(file), 0o700))
	must.Do(os.WriteFile(file, []byte("objective: Bound\n"+rules), 0o600))
	return file
}

const wide, narrow = "allow: {read: [a, b]}", "allow: {read: [a]}"

// wire carries a node's connections to a replica. A cut wire swallows what is sent, as a broken network does.
type wire struct {
	url    string
	target atomic.Pointer[replica]

	mu   sync.Mutex
	cut  bool
	ends []net.Conn
}

func newWire(to *replica) *wire {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	w := &wire{url: "http://" + listener.Addr().String()}
	w.target.Store(to)
	to.fleet.t.Cleanup(func() { _ = listener.Close(); w.mend() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", strings.TrimPrefix(w.target.Load().url, "http://"))
			if err != nil {
				_ = near.Close()
				continue
			}
			w.mu.Lock()
			w.ends = append(w.ends, near, far)
			w.mu.Unlock()
			go w.carry(near, far)
			go w.carry(far, near)
		}
	}()
	return w
}

func (w *wire) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for size, err := from.Read(buffer); err == nil; size, err = from.Read(buffer) {
		w.mu.Lock()
		cut := w.cut
		w.mu.Unlock()
		if !cut {
			_, _ = to.Write(buffer[:size])
		}
	}
}

func (w *wire) sever() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cut = true
}

func (w *wire) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, end := range w.ends {
		_ = end.Close()
	}
	w.cut, w.ends = false, nil
}

// run registers an actor in a container, from a node that has only the grant and a token.
func (r *replica) run(ref string) (*container.Holder, *wire) {
	f, link := r.fleet, newWire(r)
	signed := must.Get(r.client(token.Operator).ExportGrant(f.ctx, ref, ""))
	holder := must.Get(r.clientAt(link.url, token.Node).Start(f.ctx, f.t.TempDir(), signed, []string{"work"}))
	must.Do(holder.Running(f.ctx))
	return holder, link
}
