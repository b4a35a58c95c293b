package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/intentd/intentd/intentd/actor"
	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/gate"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

type gateFlags struct {
	request                         *resolve.Request
	in, step, declared, url, listen string
	approvalTimeout                 *time.Duration
	listener                        net.Listener
}

func newGateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate [flags] {-- MCP-SERVER [ARG...] | --url URL | --use SERVER}",
		Short: "Hold an MCP server's tool calls to an intent",
		Long: `Gate is an MCP proxy: give it to your client in place of the server. It lists only what the intent declares,
checks each call, and answers one that exceeds the intent with a tool error that names the line.

What ceilings have spent belongs to the container with --in, and otherwise to the intent file, across restarts.
The server itself runs unconfined. The status is 0 when the client leaves, 137 on revocation or expiry, else 125.`,
		Example: `  intentd gate -- npx -y @modelcontextprotocol/server-filesystem .
  intentd gate --in q3 --use mail
  intentd gate --listen 8931 --url https://mcp.example.com/mcp`,
	}
	f := &gateFlags{request: intentFlags(cmd), approvalTimeout: approvalTimeoutFlag(cmd)}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	inFlag(cmd, &f.in, "obey an existing `CONTAINER`, and write to its log")
	stepFlag(cmd, &f.step)
	flags.StringVar(&f.declared, "use", "", "start a `SERVER` that the intent declares")
	flags.StringVar(&f.url, "url", "", "reach the server at this `URL`, over streamable HTTP")
	flags.StringVar(&f.listen, "listen", "", "serve streamable HTTP on this loopback `[HOST:]PORT`, in place of stdio")
	cmd.MarkFlagsMutuallyExclusive("use", "url")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if (len(args) > 0) == (f.declared != "" || f.url != "") {
			return errors.New("name one server: its command after --, or --url, or --use")
		}
		return checkDash(cmd, args)
	}
	cmd.RunE = f.run
	return failsWith(actor.StatusFailed, cmd)
}

// approvalTimeoutFlag adds --approval-timeout.
func approvalTimeoutFlag(cmd *cobra.Command) *time.Duration {
	return timeFlag(cmd, "approval-timeout", gate.DefaultApprovalTimeout, "refuse a tool call that nobody has approved after this `TIME`")
}

func (f *gateFlags) run(cmd *cobra.Command, args []string) (err error) {
	if f.listen != "" { // First, so that a bad address commits no container.
		if f.listener, err = gate.Listen(f.listen); err != nil {
			return err
		}
		defer f.listener.Close()
	}
	containers, err := openContainers(cmd)
	if err != nil {
		return err
	}
	defer containers.Close()

	options := gate.Options{ApprovalTimeout: *f.approvalTimeout, Stderr: os.Stderr, Survey: resolve.NewSurvey()}
	holder, err := f.enrol(cmd, containers, &options, args)
	if err != nil {
		return err
	}

	status, reason := 0, ""
	switch err = f.serve(cmd, containers, holder, options, args); {
	case errors.Is(err, container.ErrRevoked) || errors.Is(err, container.ErrExpired):
		status, reason = actor.StatusKilled, err.Error()
	case err != nil:
		status, reason = actor.StatusFailed, err.Error()
	}
	if closeErr := holder.Close(status, reason); status == 0 {
		return closeErr
	}
	return exit(status, err)
}

// enrol registers the gate in its container, or else in a new one, and then adds the file's account to the options.
func (f *gateFlags) enrol(cmd *cobra.Command, containers *container.Service, options *gate.Options, args []string) (*container.Holder, error) {
	who := container.Enrolment{Gate: true, Step: f.step, Command: args}
	if len(args) == 0 {
		who.Command = []string{f.declared + f.url}
	}
	if f.in != "" {
		return containers.Join(cmd.Context(), f.in, who)
	}
	intent, account, err := loadForGate(cmd, f.request)
	if err != nil {
		return nil, err
	}
	options.Accounts = []budget.Account{account}
	return containers.Start(cmd.Context(), "", container.Propose(intent), who)
}

// gateFor gives an actor the gate that its guest reaches the intent's servers through.
func gateFor(containers *container.Service, holder *container.Holder, approvalTimeout time.Duration) actor.GateMaker {
	return func(ctx context.Context, options gate.Options) (*gate.Gate, error) {
		options.ApprovalTimeout = approvalTimeout
		return gate.New(ctx, containers, holder, options)
	}
}

// loadForGate resolves a trusted intent file, and names the account that its gates share.
func loadForGate(cmd *cobra.Command, request *resolve.Request) (*resolve.Intent, budget.Account, error) {
	intent, err := resolve.Load(*request)
	if err != nil {
		return nil, budget.Account{}, err
	}
	if err := acceptReach(cmd, intent); err != nil {
		return nil, budget.Account{}, err
	}
	source, err := filepath.EvalSymlinks(intent.Source)
	return intent, budget.OfFile(source), err
}

// serve returns nil if the client left, or the gate was asked to stop.
func (f *gateFlags) serve(cmd *cobra.Command, containers *container.Service, holder *container.Holder, options gate.Options, args []string) error {
	options.OnNote = func(text string) { fmt.Fprintln(os.Stderr, "intentd:", refine.Printable(text)) }
	options.OnRefusal = func(refusal *refine.Refusal) {
		holder.Refused(refusal)
		fmt.Fprintln(os.Stderr, refusal)
	}
	decider, err := gate.New(cmd.Context(), containers, holder, options)
	if err != nil {
		return err
	}
	upstream := gate.Command(args)
	if f.url != "" {
		upstream = gate.URL(f.url)
	} else if f.declared != "" {
		if upstream, err = decider.Declared(f.declared); err != nil {
			return err
		}
	}

	signalled, restore := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer restore()
	// A write to a client that has gone then fails, in place of killing the gate before it has ended its server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, end := context.WithCancelCause(signalled)
	defer end(nil)
	go func() { end(decider.Follow(ctx)) }()

	if f.listener == nil {
		err = decider.ServeStream(ctx, os.Stdin, os.Stdout, upstream)
	} else {
		fmt.Fprintf(cmd.ErrOrStderr(), "intentd: the gate listens on http://%s/mcp\n", f.listener.Addr())
		err = decider.ServeListener(ctx, f.listener, upstream)
	}
	if signalled.Err() != nil || errors.Is(err, gate.ErrStopped) {
		return nil
	}
	return err
}
