package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var errClientLeft = errors.New("the client has left")

// passedNotifications are those that a client may send. A call with no id would be one too, and must not get by.
var passedNotifications = []string{
	"notifications/initialized", methodProgress, "notifications/roots/list_changed", "notifications/tasks/status",
}

// session joins one client to one server.
type session struct {
	*Gate
	ctx      context.Context
	upstream Upstream
	client   mcp.Connection
	server   mcp.Connection

	// greeting is the client's initialize request. Only the goroutine that reads the client uses it.
	greeting    *call
	greeted     atomic.Bool
	servesFiles atomic.Bool
	// lists names the lists that the server has, of tools, resources and prompts. It is set before greeted is.
	lists []string

	calls calls
	// unanswered also counts a call that has left the table, and whose result is still being checked or written.
	unanswered sync.WaitGroup
	workers    sync.WaitGroup
}

// ServeStream relays for a client that speaks newline-delimited JSON, as on stdio, until it leaves. It closes both ends.
func (g *Gate) ServeStream(ctx context.Context, from io.ReadCloser, to io.WriteCloser, upstream Upstream) error {
	client, err := (&mcp.IOTransport{Reader: from, Writer: to, MaxLineLength: MaxRequest}).Connect(ctx)
	if err != nil {
		return err
	}
	return g.relay(ctx, client, upstream)
}

// relay starts or reaches a server for one client, and relays between them. It returns nil when the client leaves.
// When the context ends the server is killed at once. It closes the client's connection.
func (g *Gate) relay(ctx context.Context, client mcp.Connection, upstream Upstream) error {
	defer client.Close()
	server, err := upstream.connect(ctx, g.options.Stderr)
	if err != nil {
		return err
	}

	life, end := context.WithCancelCause(ctx)
	s := &session{Gate: g, ctx: life, upstream: upstream, client: client, server: server}
	g.sessions.Store(s, nil)
	defer g.sessions.Delete(s)
	// Neither reader is waited for: a write to a peer that has stopped reading can't always be interrupted.
	go func() { end(s.readClient()) }()
	go func() { end(s.readServer()) }()
	<-life.Done()

	closeErr := server.Close()
	for _, open := range s.calls.close() {
		open.end()
	}
	s.workers.Wait()
	switch cause := context.Cause(life); {
	case errors.Is(cause, errClientLeft):
		return nil
	case errors.Is(cause, io.EOF) && closeErr != nil:
		return fmt.Errorf("the server %s ended: %w", upstream, closeErr)
	case errors.Is(cause, io.EOF):
		return fmt.Errorf("the server %s ended", upstream)
	default:
		return cause
	}
}

func (s *session) readClient() error {
	for {
		message, err := s.client.Read(s.ctx)
		if errors.Is(err, io.EOF) {
			s.drain()
			return errClientLeft
		}
		if err != nil {
			return fmt.Errorf("reading from the client: %w", err)
		}
		request, isRequest := message.(*jsonrpc.Request)
		switch {
		case isRequest && request.IsCall():
			s.handle(request)
		case isRequest && request.Method == methodCancelled:
			s.cancel(request.Params)
		case !isRequest || slices.Contains(passedNotifications, request.Method):
			_ = s.server.Write(s.ctx, message) // readServer reports a server that has gone.
		}
	}
}

// drain lets a script that pipes its requests in have the answers.
func (s *session) drain() {
	if _, overHTTP := s.client.(*httpSession); overHTTP {
		return
	}
	patience, stop := context.WithTimeout(s.ctx, drainPatience)
	defer stop()
	go func() { s.unanswered.Wait(); stop() }()
	<-patience.Done()
}

func (s *session) readServer() error {
	for {
		message, err := s.server.Read(s.ctx)
		if errors.Is(err, io.EOF) {
			return err
		}
		if err != nil {
			return fmt.Errorf("reading from the server %s: %w", s.upstream, err)
		}
		switch message := message.(type) {
		case *jsonrpc.Response:
			s.finish(message)
		case *jsonrpc.Request:
			if s.holder.Valid() == nil && !s.hides(message) {
				s.tell(message)
			}
		}
	}
}

// hides is true of news about a resource that may not, or may no longer, be read.
func (s *session) hides(news *jsonrpc.Request) bool {
	if news.Method != "notifications/resources/updated" {
		return false
	}
	params, err := parseObject(news.Params)
	return err != nil || !admitsResource(s.rules.Load(), params)
}

// tell ignores failure: over HTTP it means only that one stream has closed, and readClient sees a client that has left.
func (s *session) tell(message jsonrpc.Message) { _ = s.client.Write(s.ctx, message) }

// initialized learns which server this is, and says that its lists can change, as they do with each epoch.
func (s *session) initialized(_ *rules, result json.RawMessage) (json.RawMessage, error) {
	fields, fieldsErr := parseObject(result)
	info, infoErr := parseObject(fields["serverInfo"])
	capabilities, capabilitiesErr := parseObject(fields["capabilities"])
	if err := errors.Join(fieldsErr, infoErr, capabilitiesErr); err != nil {
		return nil, fmt.Errorf("the server's greeting: %w", err)
	}
	for _, list := range []string{"tools", "resources", "prompts"} {
		if offered, err := parseObject(capabilities[list]); err == nil && capabilities[list] != nil {
			offered["listChanged"] = encode(true)
			capabilities[list], s.lists = encode(offered), append(s.lists, list)
		}
	}
	fields["capabilities"] = encode(capabilities)
	if remote, isRemote := s.server.(*remoteServer); isRemote {
		remote.version.Store(fields.text("protocolVersion"))
	}
	s.servesFiles.Store(info.text("name") == filesystemServer)
	s.greeted.Store(true)
	return encode(fields), nil
}

func (s *session) announceChange() {
	if !s.greeted.Load() {
		return
	}
	for _, list := range s.lists {
		s.tell(&jsonrpc.Request{Method: "notifications/" + list + "/list_changed"})
	}
}
