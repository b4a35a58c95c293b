package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// call is a client's request, from its arrival until it is answered or cancelled.
type call struct {
	request *jsonrpc.Request
	params  object
	// serverID is the gate's own, never used twice: a client that reused an id could else have a late result taken for
	// that of a request which needs no filter.
	serverID jsonrpc.ID

	// ctx ends when the client no longer wants an answer.
	ctx    context.Context
	cancel context.CancelFunc
	// answered is closed once nothing more will be sent for the call, which then leaves its session's count.
	answered   chan struct{}
	unanswered *sync.WaitGroup
	// unhold gives back the request's share of MaxHeld, if it got one.
	unhold func()

	mu        sync.Mutex
	ended     bool
	forwarded *plan
	// release gives back the call's share of Gate.files, if it holds one.
	release func()
}

// end may be called more than once.
func (c *call) end() {
	c.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.release != nil {
		c.release()
	}
	if c.ended {
		return
	}
	if c.ended = true; c.unhold != nil {
		c.unhold()
	}
	close(c.answered)
	c.unanswered.Done()
}

// calls are a session's open calls. Whoever removes one answers it.
type calls struct {
	mu       sync.Mutex
	closed   bool
	count    int64
	byClient map[jsonrpc.ID]*call
	byServer map[jsonrpc.ID]*call
}

func (t *calls) add(c *call) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.closed:
		return errClientLeft
	case t.byClient[c.request.ID] != nil:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "a request with this id is still open"}
	case len(t.byServer) >= MaxPending:
		return fmt.Errorf("%d requests are open already: wait for their answers", MaxPending)
	case t.byClient == nil:
		t.byClient, t.byServer = map[jsonrpc.ID]*call{}, map[jsonrpc.ID]*call{}
	}
	t.count++
	c.serverID, _ = jsonrpc.MakeID(float64(t.count))
	t.byClient[c.request.ID], t.byServer[c.serverID] = c, c
	return nil
}

func (t *calls) ofClient(id jsonrpc.ID) *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byClient[id]
}

// remove returns nil if the call isn't open.
func (t *calls) remove(serverID jsonrpc.ID) *call {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.byServer[serverID]
	if c != nil {
		delete(t.byServer, serverID)
		delete(t.byClient, c.request.ID)
	}
	return c
}

// close lets no further call in, and returns those that are open.
func (t *calls) close() []*call {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return slices.Collect(maps.Values(t.byServer))
}

// start runs work unless the session has closed.
func (t *calls) start(workers *sync.WaitGroup, work func()) (started bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		workers.Go(work)
	}
	return !t.closed
}
