package width

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/api/server"
	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vmtest/harness"
)

// site is a server on a user's store. It runs in this process, so that its processor time is counted.
type site struct {
	*harness.User
	b           *testing.B
	service     *container.Service
	url, secret string
}

func newSite(b *testing.B, intent string) *site {
	s := &site{User: harness.NewUser(b, intent), b: b}
	b.Setenv("XDG_CONFIG_HOME", s.Home)
	s.Must("create", "--name", "top")
	s.service = must.Get(container.Open(b.Context(), s.State))
	s.secret = must.Get(token.NewKeeper(s.service.Store()).Create(b.Context(), "alice", token.Operator, 0))
	s.Env = append(s.Env, "INTENTD_TOKEN="+s.secret)
	listener, url, err := server.Listen("127.0.0.1:0", "", "")
	must.Do(err)
	replica := must.Get(server.New(b.Context(), s.service, server.Options{}))
	var serving sync.WaitGroup
	serving.Go(func() { must.Do(replica.Serve(b.Context(), listener)) })
	b.Cleanup(func() { serving.Wait(); must.Do(s.service.Close()) })
	s.url = url
	return s
}

// post is the job of one call in JSON, as the console or curl makes it. The body may have %d, for a fresh number.
func (s *site) post(name, method, body string) job {
	var round int
	return job{name: name, run: func() {
		round++
		s.fetch(http.MethodPost, "/intentd.v1."+method, strings.ReplaceAll(body, "%d", fmt.Sprint(round)))
	}}
}

func (s *site) fetch(verb, path, body string) {
	request := must.Get(http.NewRequestWithContext(s.b.Context(), verb, s.url+path, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + s.secret}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	must.Do(err)
	defer response.Body.Close()
	if answer := must.Get(io.ReadAll(response.Body)); response.StatusCode != http.StatusOK {
		panic(fmt.Sprintf("%s: %.2000s", path, answer))
	}
}

func (s *site) remote(name string, args ...string) job {
	return command(s.User, name+" --server", append(args, "--server", s.url)...)
}

func (s *site) inspect() job {
	return s.post("console: a container", "ConsoleService/Inspect", `{"ref": "top"}`)
}

const servedIntent = "objective: Report on revenue\nallow: {read: [./finance]}\n"

func BenchmarkServedDelegates(b *testing.B) {
	grow(b, 10, func(b *testing.B, delegates int) []job {
		s := newSite(b, servedIntent)
		proposal := container.Propose(must.Get(resolve.Load(resolve.Request{File: s.Path("intent.yaml")})))
		for i := range delegates {
			must.Get(s.service.Delegate(b.Context(), "top", fmt.Sprint("delegate", i), proposal))
		}
		const text = `"intent": {"text": "allow: {read: ./finance}"}`
		return []job{
			s.post("console: the list", "ConsoleService/Browse", `{}`),
			s.post("console: search", "ConsoleService/Browse", `{"search": "no such name"}`),
			s.inspect(), s.remote("ps", "ps"),
			{name: "metrics", run: func() { s.fetch(http.MethodGet, "/metrics", "") }},
			s.post("Create", "ContainerService/Create", `{"name": "new%d", "parent": "top", `+text+`}`),
			s.post("Narrow", "ContainerService/Narrow", `{"ref": "top", `+text+`}`),
		}
	})
}

func BenchmarkServedRules(b *testing.B) {
	grow(b, 30, func(b *testing.B, rules int) []job {
		s := newSite(b, servedIntent)
		text := "allow:\n  read:\n" + numbered(rules, "    - ./services/%d/src\n")
		intent := fmt.Sprintf(`"intent": {"workspace": "/srv", "text": %s}`, must.Get(json.Marshal(text)))
		return []job{
			s.post("Create", "ContainerService/Create", `{"name": "new%d", `+intent+`}`),
			s.post("Reanchor", "ContainerService/Reanchor", `{"ref": "top", `+intent+`}`),
			s.post("ExportGrant", "ContainerService/ExportGrant", `{"ref": "top"}`), s.inspect(),
		}
	})
}

func BenchmarkServedRefusals(b *testing.B) {
	grow(b, 100, func(b *testing.B, refusals int) []job {
		s := newSite(b, servedIntent)
		const batch = 100
		for i := 0; i < refusals; i += batch {
			holder := must.Get(s.service.Join(b.Context(), "top", container.Enrolment{}))
			for j := range batch {
				holder.Refused(&refine.Refusal{File: "intent.yaml", Line: 2, Action: "read", Target: fmt.Sprint("/srv/file", i+j)})
			}
			must.Do(holder.Close(0, ""))
		}
		return []job{s.inspect(), s.remote("log", "log", "top")}
	})
}

func BenchmarkWatchers(b *testing.B) {
	grow(b, 5, func(b *testing.B, watchers int) []job {
		s := newSite(b, servedIntent)
		var heard sync.WaitGroup
		heard.Add(watchers)
		for range watchers {
			go func() {
				var epoch uint64
				_ = must.Get(client.New(s.url, s.secret)).Watch(b.Context(), func(change container.Change) error { // It ends with the server.
					if now := change.Updated[0].Epoch; now > epoch {
						epoch = now
						heard.Done()
					}
					return nil
				})
			}()
		}
		heard.Wait()
		narrow := s.post("", "ContainerService/Narrow", `{"ref": "top", "intent": {"text": "allow: {read: ./finance}"}}`)
		return []job{{name: "Narrow, until all have heard", run: func() { heard.Add(watchers); narrow.run(); heard.Wait() }}}
	})
}

func BenchmarkTokens(b *testing.B) {
	grow(b, 20, func(b *testing.B, tokens int) []job {
		s := newSite(b, servedIntent)
		for i := range tokens {
			must.Get(token.NewKeeper(s.service.Store()).Create(b.Context(), fmt.Sprint("worker", i), token.Node, time.Hour))
		}
		return []job{
			command(s.User, "token create", "token", "create", "--role", "node"), command(s.User, "token list", "token", "list"),
			s.post("GetCaller", "ConsoleService/GetCaller", `{}`),
		}
	})
}

func BenchmarkWaitingCalls(b *testing.B) {
	grow(b, 10, func(b *testing.B, calls int) []job {
		s := newSite(b, servedIntent)
		top := must.Get(s.service.Get(b.Context(), "top"))
		var asking sync.WaitGroup
		b.Cleanup(asking.Wait)
		ask := func() string {
			request := approval.Request{
				ID: approval.NewID(), Container: "top", Operation: "mail", Call: "send", Deadline: time.Now().Add(time.Hour),
				Arguments: must.Get(json.Marshal(map[string]string{"body": strings.Repeat("x", 4<<10)})),
			}
			published := make(chan struct{})
			asking.Go(func() {
				if _, err := approval.Ask(b.Context(), s.service.Store(), top.ID, request, func() { close(published) }); !errors.Is(err, context.Canceled) {
					must.Do(err)
				}
			})
			<-published
			return request.ID
		}
		for range calls {
			ask()
		}
		var id string
		return []job{
			s.post("console: approvals", "ApprovalService/ListWaiting", `{}`), command(s.User, "approve", "approve"),
			{name: "approve ID", prepare: func() { id = ask() }, run: func() { command(s.User, "", "approve", id).run() }},
		}
	})
}

// numbered repeats a text, each time with another number in place of %d.
func numbered(times int, text string) string {
	var all strings.Builder
	for i := range times {
		all.WriteString(strings.ReplaceAll(text, "%d", fmt.Sprint(i)))
	}
	return all.String()
}
