package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/api"
	"github.com/intentd/intentd/intentd/api/server"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/intentd/store"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [--listen ADDRESS]",
		Short: "Serve the API and the console",
		Long: `Serve offers every operation on containers as a Connect and gRPC API, and holds remote actors to their leases.
Every call needs a token from "intentd token create". Any address but loopback needs TLS.
The console is at the same address, for a browser. It logs to stderr as JSON lines,
and serves /healthz, /readyz and /metrics.`,
		Example: `  intentd serve
  intentd serve --listen :7420 --tls-cert cert.pem --tls-key key.pem --db postgres://intentd@db/intentd`,
		Args: takes(),
	}
	flags := cmd.Flags()
	address := flags.String("listen", api.DefaultAddress, "the `ADDRESS` to listen on")
	certFile, keyFile := flags.String("tls-cert", "", "the `FILE` of a certificate chain"), flags.String("tls-key", "", "the `FILE` of its key")
	lease := timeFlag(cmd, "lease", container.DefaultLease, "the `TIME` that a remote actor runs on without word from a server")
	verbose := flags.BoolP("verbose", "v", false, "also log each actor's renewals and reports, and each console's reads")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	databaseFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop) // A second signal doesn't wait.
		listener, url, err := server.Listen(*address, *certFile, *keyFile)
		if err != nil {
			return err
		}
		defer listener.Close()
		containers, err := openDatabase(cmd)
		if err != nil {
			return err
		}
		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		log := slog.New(slog.NewJSONHandler(printableJSON{cmd.ErrOrStderr()}, &slog.HandlerOptions{Level: level}))
		replica, err := server.New(ctx, containers, server.Options{Lease: *lease, Log: log})
		if err == nil {
			log.Info("listening; open the console in a browser", "url", url)
			err = replica.Serve(ctx, listener)
		}
		return errors.Join(err, containers.Close())
	}
	return cmd
}

const databaseVariable = "INTENTD_DB"

func databaseFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().String("db", "", "keep the containers in PostgreSQL, at this `URL` (default: $"+databaseVariable+", else SQLite)")
}

// openDatabase is openContainers for the commands that take --db. The keys are in the state folder either way.
func openDatabase(cmd *cobra.Command) (*container.Service, error) {
	url := cmp.Or(cmd.Flag("db").Value.String(), os.Getenv(databaseVariable))
	if url == "" {
		return openContainers(cmd)
	}
	state, err := home.State()
	if err != nil {
		return nil, err
	}
	db, err := store.OpenPostgres(cmd.Context(), url)
	if err != nil {
		return nil, err
	}
	return container.New(db, state), nil
}
