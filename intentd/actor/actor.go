// Package actor runs one command in one guest, for as long as its container's authority lasts.
//
// Start at [Run]. launch.go starts the guest, bind.go puts an epoch in force, and follow.go obeys each later one.
// session.go converses with the guest, refusals.go explains what either wall refused, and suspend.go and resume.go
// carry an actor across a snapshot.
package actor

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/intentd/intentd/intentd/actor/console"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/wire"
)

// Options tie an actor to its caller.
type Options struct {
	// Console carries the command's streams. The actor closes it.
	Console *console.Console
	// Detached says that the console never blocks, so the actor's end is announced only once all output is kept.
	Detached bool
	// Signals are forwarded to the command. One that comes before the command runs ends the actor.
	Signals <-chan os.Signal
	// Suspensions are requests from the caller, beside those from the authority.
	Suspensions <-chan struct{}

	// OnStart is called once the command runs.
	OnStart func()
	// OnActive is called with true after each bind that sets the command going, and with false when its lease lapses.
	OnActive func(bool)
	// OnEnd is called before the wait for a pipe's reader to take the last output, when nothing else is left to do.
	OnEnd func()
	// OnRefusal is called once for each distinct refusal, and never concurrently.
	OnRefusal func(*refine.Refusal)
	// Record turns record mode on.
	Record *Recorder
	// NewGate makes the gate through which the guest reaches the intent's servers. Without it, it reaches none.
	NewGate GateMaker
}

// A Recorder learns what a command needs. The guest's kernel reports what exceeds Against, and refuses none of it.
// The host's wall still holds the command to its grant.
type Recorder struct {
	Against *refine.Policy
	Saw     func(refine.Access)
}

// actor's fields belong to the goroutine that calls Run or Resume, except where noted.
type actor struct {
	Options
	authority Authority
	setup     setup
	root      root
	end       context.CancelCauseFunc // the first cause decides the outcome

	refusals *refusals
	link     *wire.Link
	epochs   chan struct{} // signalled when the authority has a newer grant
	requests chan container.Request
	lapses   chan struct{} // signalled when lapsed is set
	lapsed   atomic.Bool   // the lease is running out; any goroutine may read it

	machine machine.Machine
	survey  *resolve.Survey // for both the wall and the gate
	wall    *share.Server
	network *network
	tools   *tools
	session *session
	epoch   uint64 // the latest that needs no acknowledgement, or has had one

	started   chan struct{} // closed once the command runs
	outputs   sync.WaitGroup
	outputErr [2]error
}

// Run starts a command from a warm snapshot, and returns when it has ended or is suspended. It closes the authority.
func Run(ctx context.Context, authority Authority, warm *Warm, command Command, options Options) Outcome {
	return live(ctx, authority, options, func(ctx context.Context, a *actor) error { return a.launch(ctx, warm, command) })
}

// Resume is Run for a suspended actor, given the manifest that its authority kept.
func Resume(ctx context.Context, authority Authority, manifest []byte, options Options) Outcome {
	return live(ctx, authority, options, func(ctx context.Context, a *actor) error { return a.resume(ctx, manifest) })
}

func live(ctx context.Context, authority Authority, options Options, begin func(context.Context, *actor) error) Outcome {
	ctx, end := context.WithCancelCause(ctx)
	a := &actor{
		Options: options, authority: authority, end: end, epoch: authority.Grant().Epoch,
		refusals: newRefusals(authority, options), link: wire.NewLink(), survey: resolve.NewSurvey(),
		lapses: make(chan struct{}, 1),
		epochs: make(chan struct{}, 1), requests: make(chan container.Request, 1), started: make(chan struct{}),
	}
	a.tools = a.newTools(ctx)
	go a.follow(ctx)
	go a.forwardSignals(ctx)

	err := begin(ctx, a)
	if err == nil {
		a.setActive(true)
		a.startStreams()
		err = a.obey(ctx)
	}
	end(err)
	if !errors.Is(err, errSuspended) { // which ends the hold, and so may not be the first cause
		err = context.Cause(ctx)
	}
	return a.finish(outcomeOf(err, a.hasStarted()))
}

func (a *actor) setActive(active bool) {
	if a.OnActive != nil {
		a.OnActive(active)
	}
}

func (a *actor) hasStarted() bool {
	select {
	case <-a.started:
		return true
	default:
		return false
	}
}

// finish closes the wall first and tells the authority last: whoever waits for that may rely on both being gone.
func (a *actor) finish(outcome Outcome) Outcome {
	var errs []error
	a.tools.close()
	if a.network != nil {
		a.network.close()
	}
	if a.wall != nil {
		errs = append(errs, a.wall.SetPolicy(nil))
	}
	if a.machine != nil {
		errs = append(errs, a.machine.Close())
	}
	if a.wall != nil {
		errs = append(errs, a.wall.Close())
	}
	a.root.close()
	a.link.Close()
	outcome.Refusals = a.refusals.close()

	if a.Detached {
		outcome = a.flushOutput(outcome)
	}
	reason := ""
	if outcome.Err != nil {
		reason = outcome.Err.Error()
	}
	errs = append(errs, a.authority.Close(outcome.Status, reason))
	if !a.Detached {
		outcome = a.flushOutput(outcome)
	}
	return outcome.Despite(errors.Join(errs...))
}
