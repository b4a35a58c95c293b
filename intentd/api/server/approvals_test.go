package server

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

const mailing = `operations:
  mail: {object: mail.send, verbs: send, ceilings: {size: 10MB}, approval: required}
may mint:
  alice: mail(size=4MB)
`

func (r *replica) operator(name string) *client.Client {
	return must.Get(client.New(r.url, must.Get(r.tokens.Create(r.fleet.ctx, name, token.Operator, 0))))
}

func TestAnOperatorMintsOnlyWithinTheirLines(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		r := f.start()
		alice, bob := r.operator("alice"), r.operator("bob")
		must.Get(bob.Create(f.ctx, "top", f.propose(mailing)))
		fails(t, failure(bob.Mint(f.ctx, "top", approval.Order{Spelling: "mail(size=1MB)"})), "can therefore mint nothing")
		fails(t, failure(alice.Mint(f.ctx, "top", approval.Order{Spelling: "mail(size=5MB)"})), "4MB")
		fails(t, failure(alice.Mint(f.ctx, "top", approval.Order{Spelling: "post"})), approval.ErrBadOrder)
		fails(t, failure(alice.Mint(f.ctx, "top", approval.Order{Spelling: "mail(size=1MB)", Term: -time.Hour})), approval.ErrBadOrder)

		minted := must.Get(alice.Mint(f.ctx, "top", approval.Order{Spelling: "mail(size=4MB)", Term: time.Hour}))
		if listed := must.Get(bob.Minted(f.ctx, "top")); len(listed) != 1 || listed[0].Operator != "alice" || listed[0].Expires.IsZero() {
			t.Errorf("got %+v", listed)
		}
		must.Do(bob.Withdraw(f.ctx, "top", minted.ID))
		if listed := must.Get(bob.Minted(f.ctx, "top")); len(listed) != 0 {
			t.Errorf("after the withdrawal: %+v", listed)
		}
	})
}

func TestAnAnswerIsInTheTokensName(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		alice, gate := f.start().operator("alice"), f.open()
		top := must.Get(alice.Create(f.ctx, "top", f.propose(mailing)))
		asked := approval.Request{ID: approval.NewID(), Arguments: json.RawMessage(`{"to": "<b>"}`), Deadline: time.Now().Add(time.Minute)}
		answer := must.Get(approval.Ask(f.ctx, gate.Store(), top.ID, asked, func() {
			waiting := must.Get(alice.Waiting(f.ctx, true)).Urgent[0]
			must.Do(alice.Reply(f.ctx, waiting.ID, false, string(waiting.Arguments)))
		}))
		if answer != (approval.Answer{Operator: "alice", Reason: string(asked.Arguments)}) {
			t.Errorf("got %+v", answer)
		}
	})
}

func TestOnlyTheMostUrgentCallsAreListed(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		r := f.start()
		alice := r.operator("alice")
		top := must.Get(alice.Create(f.ctx, "top", f.propose(mailing)))
		ctx, cancel := context.WithCancel(f.ctx)
		var asking sync.WaitGroup
		defer asking.Wait()
		defer cancel()
		var total int
		ask := func(size, listed int) { // Each is more urgent than the last.
			total++
			request := approval.Request{
				ID: fmt.Sprint(total), Arguments: must.Get(json.Marshal(strings.Repeat("x", size))), Deadline: time.Now().Add(time.Duration(1000-total) * time.Hour),
			}
			published := make(chan struct{})
			asking.Go(func() {
				fails(t, failure(approval.Ask(ctx, r.containers.Store(), top.ID, request, func() { close(published) })), context.Canceled)
			})
			if <-published; listed == 0 {
				return
			}
			if queue := must.Get(alice.Waiting(f.ctx, false)); len(queue.Urgent) != listed || queue.Total != total || queue.Urgent[0].ID != request.ID {
				t.Errorf("got %d of %d, want %d of %d", len(queue.Urgent), queue.Total, listed, total)
			}
		}
		for range approval.MaxListed - 1 {
			ask(1, 0)
		}
		ask(1, approval.MaxListed)
		ask(5<<20, approval.MaxListed)
		ask(9<<20, 1)
	})
}

func TestAContainerHoldsALimitedNumberOfGrants(t *testing.T) {
	f := newFleet(t, "")
	alice := f.start().operator("alice")
	must.Get(alice.Create(f.ctx, "top", f.propose(mailing)))
	order := approval.Order{Spelling: "mail(size=1KB)"}
	var last approval.Grant
	for range approval.MaxGrants {
		last = must.Get(alice.Mint(f.ctx, "top", order))
	}
	fails(t, failure(alice.Mint(f.ctx, "top", order)), "withdraw some")
	must.Do(alice.Withdraw(f.ctx, "top", last.ID))
	must.Get(alice.Mint(f.ctx, "top", order))
}
