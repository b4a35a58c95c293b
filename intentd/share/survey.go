package share

import (
	"context"
	"encoding"
	"errors"
	"strings"
	"time"

	"github.com/intentd/intentd/intentd/share/gitguard"
	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/refine"
)

// A repository or a link anywhere in a share can put any other file out of bounds, so no shared file is read or written
// until that is known. The search runs while the guest starts, and only a request that depends on it waits.

// Survey finds the denies that take a search of whole shares: see resolve.Survey. It is saved with the server.
type Survey interface {
	Complete(ctx context.Context, authority refine.Authority, key refine.Key) (complete refine.Authority, added bool, err error)
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// search is the survey of one policy.
type search struct {
	cancel context.CancelFunc
	// stages has one for reading and one for writing, or none if there is no survey.
	stages map[refine.Key]*stage
	// awaited is the stage that the present request could not be decided without.
	awaited *stage
}

type stage struct {
	done chan struct{}
	err  error // set before done is closed
}

var errSearching = errors.New("the shares are still being searched")

// restartSearch ends the search for the policy before, and starts one if there is a policy now.
func (s *Server) restartSearch() {
	if s.search.cancel != nil {
		s.search.cancel()
	}
	if s.search = (search{}); s.config.Survey == nil || s.policy == nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	reading, writing, committed := &stage{done: make(chan struct{})}, &stage{done: make(chan struct{})}, s.policy
	s.search = search{cancel: cancel, stages: map[refine.Key]*stage{refine.Read: reading, refine.Write: writing}}
	go func() {
		reading.err = s.complete(ctx, committed, refine.Read)
		close(reading.done)
		writing.err = s.complete(ctx, committed, refine.Write)
		close(writing.done)
	}()
}

func (s *Server) complete(ctx context.Context, committed *refine.Policy, key refine.Key) error {
	authority, added, err := s.config.Survey.Complete(ctx, committed.Authority(), key)
	if err != nil || !added {
		return err
	}
	policy, err := refine.Compile(authority)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.policy = policy
	s.git.Protect(authority.Baseline)
	if key == refine.Read {
		s.withdraw(committed)
	}
	return nil
}

// withdraw has the guest drop what it has cached and may no longer read: its kernel knows only the committed policy.
func (s *Server) withdraw(committed *refine.Policy) {
	for _, n := range s.table.byID {
		for _, at := range n.names {
			if read := (refine.Access{Key: refine.Read, Path: at.path()}); denies(s.policy, read) != nil && denies(committed, read) == nil {
				s.invalidate(n)
			}
		}
	}
}

// Searched returns a channel that is closed once no access with this key, refine.Read or refine.Write, has to wait.
func (s *Server) Searched(key refine.Key) <-chan struct{} { return s.stage(key).done }

func (s *Server) stage(key refine.Key) *stage {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running := s.search.stages[key]; running != nil {
		return running
	}
	none := &stage{done: make(chan struct{})}
	close(none.done)
	return none
}

func (s *Server) awaitWithdrawal(ctx context.Context) error {
	reading := s.stage(refine.Read)
	select {
	case <-reading.done:
		return reading.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// surveyed returns nil if the policy has all that bears on an access.
func (s *Server) surveyed(access refine.Access) error {
	needed := s.search.stages[access.Key]
	if needed == nil {
		return nil
	}
	err := errSearching
	select {
	case <-needed.done:
		err = needed.err
	default:
	}
	switch {
	case err == nil, s.view.Source(access.Path) != view.Shared && (access.To == "" || s.view.Source(access.To) != view.Shared):
		return nil
	case errors.Is(err, errSearching):
		s.search.awaited = needed
		return err
	default:
		return &refine.Refusal{
			Violation: refine.Object, Layer: refine.KindBaseline, Action: access.Key.String(), Target: access.Path,
			Denied: true, Declared: "shared files, since the search of the shares failed", Requested: access.Path,
			Note: strings.ReplaceAll(err.Error(), "\n  ", "; "), // A note is one line.
		}
	}
}

// await waits for a stage, and says so if that takes long.
func (s *Server) await(needed *stage) {
	if s.config.OnSlowSearch != nil {
		defer time.AfterFunc(slowSearch, s.config.OnSlowSearch).Stop()
	}
	<-needed.done
}

// mayClose keeps the folders above a denied name listable. It may be a link, whose target the next run has to find.
func (s *Server) mayClose(o object, mode uint32) error {
	if !o.IsDir() || o.Source != view.Shared || mode&gitguard.Listable == gitguard.Listable {
		return nil
	}
	for _, layer := range s.policy.Authority().Layers {
		for _, rule := range layer.Deny {
			if rule.Path.Glob == "" && rule.Path.Base != o.path && refine.Beneath(rule.Path.Base, o.path) {
				return layer.PlaceRefusal(&refine.Refusal{
					Violation: refine.Object, Line: rule.Line, Action: refine.Write.String(), Target: o.path, Denied: true,
					Declared: rule.Text, Requested: o.path, Note: "closing this folder would hide a denied name in it from the next run",
				})
			}
		}
	}
	return nil
}
