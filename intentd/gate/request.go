package gate

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/intentd/intentd/refine"
)

// codeRefused is the JSON-RPC error of a refusal that can't be a tool's error. It is in the range left to applications.
const codeRefused = -31403

// handle decides and forwards on the reader's goroutine, so that the server sees requests in the client's order.
// Only a call that waits for approval is overtaken.
func (s *session) handle(request *jsonrpc.Request) {
	c := &call{request: request, answered: make(chan struct{}), unanswered: &s.unanswered}
	c.unanswered.Add(1)
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	err := s.awaitGreeting(c)
	if err == nil {
		c.unhold, err = s.hold(int64(len(request.Params)))
	}
	if err == nil {
		c.params, err = parseObject(request.Params)
	}
	if err == nil {
		err = s.calls.add(c)
	}
	if err != nil {
		s.answer(c, nil, err)
		return
	}

	err = s.forward(c, nil)
	if need, waits := errors.AsType[*needsApproval](err); waits {
		if err = s.mayAsk(need); err == nil && !s.calls.start(&s.workers, func() { s.forwardOnceApproved(c, need) }) {
			s.waiting.Release(1)
		}
	}
	s.fail(c, err)
}

// awaitGreeting holds a request back until the server has said which it is.
func (s *session) awaitGreeting(c *call) error {
	if s.greeting != nil {
		select {
		case <-s.greeting.answered:
		case <-s.ctx.Done():
		}
	}
	switch method, greeted := c.request.Method, s.greeted.Load(); {
	case method == methodInitialize && greeted:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the session is initialized already"}
	case method == methodInitialize:
		s.greeting = c
	case !greeted && method != "ping":
		return &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "a session with the gate starts with initialize"}
	}
	return nil
}

func (s *session) forwardOnceApproved(c *call, need *needsApproval) {
	err := s.ask(c.ctx, need)
	s.waiting.Release(1)
	if err == nil {
		err = s.forward(c, need.plan)
	}
	s.fail(c, err)
}

func (s *session) forward(c *call, approved *plan) (err error) {
	var release func()
	if share := s.fileTool(c.params.text("name")).share(); share > 0 && c.request.Method == methodCallTool {
		if err := s.files.Acquire(c.ctx, share); err != nil {
			return err
		}
		release = sync.OnceFunc(func() { s.files.Release(share) })
		defer func() {
			if err != nil {
				release()
			}
		}()
	}

	s.deciding.RLock()
	defer s.deciding.RUnlock()
	now := s.rules.Load()
	if err := errors.Join(s.holder.Valid(), s.upstream.stillDeclared(now)); err != nil {
		return err
	}
	decided, err := s.plan(now, c.request.Method, c.params)
	if err == nil {
		err = s.charge(c.ctx, now, decided, approved)
	}
	if err != nil {
		return err
	}

	c.mu.Lock()
	if err = c.ctx.Err(); err == nil {
		c.forwarded, c.release = decided, release
	}
	c.mu.Unlock()
	if err != nil {
		return err
	}
	return s.server.Write(s.ctx, &jsonrpc.Request{ID: c.serverID, Method: c.request.Method, Params: encode(decided.params)})
}

// fail answers a call with an error, if there is one and the call is still open.
func (s *session) fail(c *call, err error) {
	if err != nil && s.calls.remove(c.serverID) != nil {
		s.answer(c, nil, err)
	}
}

// finish hands a server's response to the client.
func (s *session) finish(response *jsonrpc.Response) {
	c := s.calls.remove(response.ID)
	if c == nil {
		return
	}
	c.mu.Lock()
	decided, release := c.forwarded, c.release
	c.mu.Unlock()

	result, err := response.Result, s.holder.Valid()
	switch {
	case err != nil:
	case decided == nil:
		err = errors.New("the server answered a request that it wasn't sent")
	case response.Error != nil:
		err = response.Error
	case decided.finish != nil:
		result, err = decided.finish(s.rules.Load(), result)
	}
	if release != nil {
		release() // Before the write, which a slow client holds up.
	}
	s.answer(c, result, err)
}

// answer ends a call. What stops a tool call is given as the tool's error, which is what the model gets to read.
func (s *session) answer(c *call, result json.RawMessage, err error) {
	defer c.end()
	refusal, isRefusal := errors.AsType[*refine.Refusal](err)
	if isRefusal {
		s.refused(refusal)
	}
	if c.ctx.Err() != nil {
		return
	}
	response := &jsonrpc.Response{ID: c.request.ID}
	text, details := "", object{}
	if isRefusal {
		text, details["intentd/refusal"] = refusal.Error(), encode(refusal)
	} else if err != nil {
		text = "intentd: refused: " + refine.Printable(err.Error())
	}
	protocolErr, isProtocolErr := errors.AsType[*jsonrpc.Error](err)
	switch {
	case err == nil:
		response.Result = result
	case isProtocolErr:
		response.Error = protocolErr
	case c.request.Method == methodCallTool && c.params["task"] == nil:
		response.Result = encode(map[string]any{"content": textContent(text), "isError": true, "_meta": details})
	default:
		response.Error = &jsonrpc.Error{Code: codeRefused, Message: text, Data: encode(details)}
	}
	s.tell(response)
}

// cancel passes on a client's cancellation. What has been charged stays charged.
func (s *session) cancel(encoded json.RawMessage) {
	params, err := parseObject(encoded)
	if err != nil {
		return
	}
	c := s.calls.ofClient(idOf(params["requestId"]))
	if c == nil {
		return
	}
	c.mu.Lock()
	c.cancel()
	forwarded, holdsFiles := c.forwarded != nil, c.release != nil
	c.mu.Unlock()
	if overHTTP, is := s.client.(*httpSession); is {
		overHTTP.abandon(c.request)
	}
	// The filesystem server would carry on, and only keep its answer back: then nothing would say when it is done.
	if holdsFiles || s.calls.remove(c.serverID) == nil {
		return
	}
	c.end()
	if forwarded {
		params["requestId"] = encode(c.serverID.Raw())
		_ = s.server.Write(s.ctx, &jsonrpc.Request{Method: methodCancelled, Params: encode(params)}) // See readServer.
	}
}

// idOf returns the zero id, which no call has, for anything but a string or a number.
func idOf(encoded json.RawMessage) jsonrpc.ID {
	var value any = json.Number(encoded)
	if len(encoded) > 0 && encoded[0] == '"' {
		_ = json.Unmarshal(encoded, &value)
	}
	id, _ := jsonrpc.MakeID(value)
	return id
}
