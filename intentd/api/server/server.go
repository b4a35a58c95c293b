// Package server serves the containers' API over Connect, gRPC and gRPC-Web, with the console, health checks and metrics.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"connectrpc.com/connect"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/console"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/token"
)

// Options configure a server. All are optional.
type Options struct {
	// Lease is how long a remote actor runs on without word from a server.
	Lease time.Duration
	Log   *slog.Logger
}

// Server is one replica. All its state is in the store.
type Server struct {
	containers *container.Service
	tokens     *token.Keeper
	log        *slog.Logger
	metrics    *metrics
	handler    http.Handler

	// closing ends the calls that would otherwise wait for ever.
	closing context.Context
	close   context.CancelFunc
}

// New makes a server, once it is sure to have the store's signing keys.
func New(ctx context.Context, containers *container.Service, options Options) (*Server, error) {
	lease := cmp.Or(options.Lease, container.DefaultLease)
	if lease < container.MinLease || lease > container.MaxLease {
		return nil, fmt.Errorf("a lease lasts from %s to %s, not %s", container.MinLease, container.MaxLease, lease)
	}
	if err := containers.CheckKeys(ctx); err != nil {
		return nil, err
	}
	s := &Server{
		containers: containers, tokens: token.NewKeeper(containers.Store()),
		log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), metrics: newMetrics(containers.Store()),
	}
	s.closing, s.close = context.WithCancel(context.Background())

	perCall := connect.WithHandlerOptions(
		connect.WithInterceptors(observer{s}),
		connect.WithCompressMinBytes(maxSmallBody),
		connect.WithConditionalHandlerOptions(func(spec connect.Spec) []connect.HandlerOption {
			return []connect.HandlerOption{connect.WithReadMaxBytes(endpoints[spec.Procedure].maxBody)}
		}),
	)
	guarded := http.NewServeMux()
	guarded.Handle(apiv1.NewContainerServiceHandler(containerService{containers}, perCall))
	guarded.Handle(apiv1.NewNodeServiceHandler(nodeService{containers, lease}, perCall))
	guarded.Handle(apiv1.NewApprovalServiceHandler(approvalService{containers}, perCall))
	guarded.Handle(apiv1.NewConsoleServiceHandler(consoleService{containers}, perCall))
	guarded.Handle("GET "+metricsPath, s.metrics.handler())

	all := http.NewServeMux()
	all.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	all.HandleFunc("GET /readyz", s.ready)
	console.Mount(all)
	all.Handle("/", s.guard(guarded))
	s.handler = http.NewCrossOriginProtection().Handler(all)
	return s, nil
}

// ready needs no token, so it tells the cause only to the log.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probePatience)
	defer cancel()
	if err := s.containers.CheckKeys(ctx); err != nil {
		s.log.Error("not ready", "error", err)
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// Listen opens an address, with TLS if there is a certificate. It refuses any but loopback without one.
func Listen(address, certFile, keyFile string) (listener net.Listener, url string, err error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, "", fmt.Errorf("%w: write HOST:PORT, such as %s", err, api.DefaultAddress)
	}
	var secure *tls.Config
	if certFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, "", fmt.Errorf("the TLS certificate: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	} else if !api.Loopback(host) {
		return nil, "", fmt.Errorf("%s isn't loopback, so tokens would cross the network in the clear: pass --tls-cert and --tls-key", address)
	}
	if listener, err = net.Listen("tcp", address); err != nil {
		return nil, "", err
	}
	if secure == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
}

// Serve answers until the context ends, and then lets the transitions that are under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	web := &http.Server{
		Handler: s.handler, Protocols: &protocols, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerPatience, ReadTimeout: bodyPatience, IdleTimeout: idlePatience, MaxHeaderBytes: maxHeader,
	}
	defer s.close()
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("shutting down")
	s.close()
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownPatience)
	defer cancel()
	return errors.Join(web.Shutdown(patient), web.Close())
}
