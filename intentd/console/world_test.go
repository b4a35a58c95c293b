package console_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/api/server"
	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// The workspace need not exist, since nothing runs in it.
const workspace = "/srv/q3/"

const revenue = `objective: Analyze quarterly revenue and prepare a board-ready report
expires: 2h
allow:
  read: [./finance, ./contracts]
  write: [./reports]
deny:
  read: ["**/.env"]
operations:
  send-report:
    object: mail.send
    verbs: [send]
    ceilings: {calls: 3, size: 1MB}
    approval: required
  query-ledger:
    object: db.query(table=ledger)
    verbs: [read]
    ceilings: {calls: 200, usd: 5}
`

const charts = "objective: Draw the charts for the report\nallow:\n  read: [./finance]\n  write: [./reports/charts]\n"

var withoutContracts = strings.Replace(revenue, ", ./contracts", "", 1)

// world is a real server and store, with actors that have no guest.
type world struct {
	*container.Service
	t      *testing.T
	ctx    context.Context
	tokens *token.Keeper
	url    string
	stop   func()
	// background ends with the test.
	background sync.WaitGroup
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Service: must.Get(container.Open(t.Context(), t.TempDir())), t: t, ctx: t.Context()}
	w.tokens = token.NewKeeper(w.Store())
	w.serve("127.0.0.1:0")
	t.Cleanup(func() { w.stop(); w.background.Wait(); must.Do(w.Close()) })
	return w
}

func (w *world) serve(address string) {
	listener, url, err := server.Listen(address, "", "")
	must.Do(err)
	replica := must.Get(server.New(w.ctx, w.Service, server.Options{}))
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { must.Do(replica.Serve(ctx, listener)) })
	w.url, w.stop = url, func() { cancel(); serving.Wait() }
}

func (w *world) token(role string) string {
	return must.Get(w.tokens.Create(w.ctx, "duty-"+role, role, 0))
}

func propose(file, text string) container.Proposal {
	return container.Propose(must.Get(resolve.Load(resolve.Request{File: workspace + file, Content: []byte(text)})))
}

func (w *world) create(name, text string) store.Container {
	return must.Get(w.Create(w.ctx, name, propose("intent.yaml", text)))
}

func (w *world) status(ref string) string { return must.Get(w.Describe(w.ctx, ref)).Status }

// run starts an actor that obeys whatever it is told.
func (w *world) run(ref string, command ...string) *container.Holder {
	holder := must.Get(w.Join(w.ctx, ref, container.Enrolment{Command: command}))
	must.Do(holder.Running(w.ctx))
	w.background.Go(func() {
		defer holder.Close(0, "")
		for update, err := holder.Next(w.ctx); err == nil; update, err = holder.Next(w.ctx) {
			if update.Request == container.Suspend {
				must.Do(holder.Suspended(context.Background(), []byte("manifest")))
			} else if update.Grant != nil {
				must.Do(holder.Acknowledge(context.Background(), update.Grant.Epoch))
			}
		}
	})
	return holder
}

// attempt logs the refusal that an actor's grant gives for a file in the workspace.
func attempt(holder *container.Holder, key refine.Key, name string) {
	holder.Refused(must.Get(refine.Compile(holder.Grant().Authority)).Refine(refine.Access{Key: key, Path: workspace + name}))
}

func action(spelling, verb string) refine.Action {
	object, amounts, err := refine.ParseCapability(spelling)
	must.Do(err)
	return refine.Action{Object: object, Verb: verb, Amounts: amounts, Calls: 1}
}

// charge spends as a gate does.
func (w *world) charge(holder *container.Holder, actions ...refine.Action) error {
	ledger, policy := budget.NewLedger(w.Service, holder.Container().ID), refine.CompileOperations(holder.Grant().Authority)
	return w.Store().Update(w.ctx, func(tx *store.Tx) error {
		_, err := ledger.Charge(tx, policy, actions)
		return err
	})
}

// ask makes a call wait for an operator, as a gate does.
func (w *world) ask(in store.Container, arguments string) <-chan approval.Answer {
	answered := make(chan approval.Answer, 1)
	request := approval.Request{
		ID: approval.NewID(), Container: in.Label(), Operation: "send-report", Call: "send_mail", Arguments: json.RawMessage(arguments),
		Actions: []refine.Action{action("mail.send(size=212KB)", "send")}, Deadline: time.Now().Add(10 * time.Minute),
	}
	w.background.Go(func() {
		answer, _ := approval.Ask(w.ctx, w.Store(), in.ID, request, func() {})
		answered <- answer
	})
	return answered
}
