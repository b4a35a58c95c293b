package gate

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/intentd/intentd/intentd/api"
)

const sessionHeader = "Mcp-Session-Id"

// Listen listens on HOST:PORT, or on a port alone. The host must be this machine's loopback, since the gate has no
// way to tell one client from another.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !api.Loopback(host) {
		return nil, fmt.Errorf("the gate listens only on loopback, not on %s: put a proxy that authenticates in front of it", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// route says which requests are meant for the gate, and for which server.
type route struct {
	isOwnHost func(host string) bool
	upstream  func(*http.Request) (Upstream, error)
}

// front is the gate's streamable HTTP endpoint.
type front struct {
	*Gate
	route
	ctx context.Context

	// opening is held while a session makes room for itself.
	opening sync.Mutex
	mu      sync.Mutex
	byID    map[string]*httpSession
	serving sync.WaitGroup
}

// ServeListener speaks streamable HTTP, at any path, until the context ends. Each session gets a server of its own.
func (g *Gate) ServeListener(ctx context.Context, listener net.Listener, upstream Upstream) error {
	return g.serveHTTP(ctx, listener, route{api.Loopback, func(*http.Request) (Upstream, error) { return upstream, nil }})
}

func (g *Gate) serveHTTP(ctx context.Context, listener net.Listener, route route) error {
	ctx, end := context.WithCancelCause(ctx)
	f := &front{Gate: g, ctx: ctx, route: route, byID: map[string]*httpSession{}}
	server := &http.Server{Handler: f, ReadHeaderTimeout: headerPatience}
	go func() { end(server.Serve(listener)) }()
	<-ctx.Done()
	closeErr := server.Close()
	f.mu.Lock() // No session starts once the context has ended.
	f.byID = nil
	f.mu.Unlock()
	f.serving.Wait()
	return errors.Join(context.Cause(ctx), closeErr)
}

func (f *front) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// The gate serves no page, so whatever a browser sends comes from another origin. The Host stops DNS rebinding.
	if !f.isOwnHost((&url.URL{Host: request.Host}).Hostname()) || request.Header.Get("Origin") != "" || request.Header.Get("Sec-Fetch-Site") != "" {
		http.Error(w, "the gate takes no requests from web pages, or for another host's name", http.StatusForbidden)
		return
	}
	if request.Method == http.MethodPost && !strings.HasPrefix(strings.ToLower(request.Header.Get("Content-Type")), "application/json") {
		http.Error(w, "the Content-Type must be application/json", http.StatusUnsupportedMediaType)
		return
	}
	size := request.ContentLength
	if size > MaxRequest {
		http.Error(w, fmt.Sprintf("a request is at most %d MB", MaxRequest>>20), http.StatusRequestEntityTooLarge)
		return
	} else if size < 0 {
		size = MaxRequest
	}
	release, err := f.hold(size)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	defer release()
	request.Body = http.MaxBytesReader(w, request.Body, size)

	session, status, err := f.sessionOf(request)
	switch {
	case err != nil:
		http.Error(w, err.Error(), status)
	case request.Method == http.MethodDelete:
		_ = session.Close()
		w.WriteHeader(http.StatusNoContent)
	default:
		session.serve(w, request)
	}
}

func (f *front) sessionOf(request *http.Request) (_ *httpSession, status int, _ error) {
	id := request.Header.Get(sessionHeader)
	if id == "" {
		body, err := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		message, _ := jsonrpc.DecodeMessage(body)
		greeting, _ := message.(*jsonrpc.Request)
		if err != nil || request.Method != http.MethodPost || greeting == nil || greeting.Method != methodInitialize || !greeting.IsCall() {
			return nil, http.StatusBadRequest, errors.New("a session starts with initialize, and goes on with the " + sessionHeader + " header")
		}
		upstream, err := f.upstream(request)
		if err != nil {
			return nil, http.StatusNotFound, err
		}
		return f.open(upstream)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID[id] == nil {
		return nil, http.StatusNotFound, errors.New("there is no such session")
	}
	return f.byID[id], 0, nil
}

// makeRoom ends the session that has been idle longest, since most clients leave without ending theirs.
func (f *front) makeRoom() {
	var stalest *httpSession
	since := time.Now()
	f.mu.Lock()
	for _, session := range f.byID {
		if idle := session.idleSince(); len(f.byID) >= MaxSessions && !idle.IsZero() && idle.Before(since) {
			stalest, since = session, idle
		}
	}
	f.mu.Unlock()
	if stalest != nil {
		_ = stalest.Close()
		<-stalest.gone
	}
}

func (f *front) open(upstream Upstream) (_ *httpSession, status int, _ error) {
	f.opening.Lock()
	defer f.opening.Unlock()
	f.makeRoom()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil || len(f.byID) >= MaxSessions {
		return nil, http.StatusServiceUnavailable, fmt.Errorf("the gate is closing, or already has %d sessions", MaxSessions)
	}
	session, err := newHTTPSession(f.ctx, rand.Text())
	if err != nil {
		return nil, http.StatusInternalServerError, err
	}
	f.byID[session.SessionID()] = session
	f.serving.Go(func() {
		if err := f.relay(f.ctx, session, upstream); err != nil && f.ctx.Err() == nil {
			f.note("%v", err)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.byID, session.SessionID())
		close(session.gone)
	})
	return session, 0, nil
}
