// Package share serves the guest its files, as FUSE on a stream, and is the host's wall around them.
//
// The guest is hostile. It names a file by a node, and a node is only a path: every request finds the file again
// through the view, following no link, and asks the policy about the path that it has now.
//
// Requests are carried out one at a time, under one lock. So a guest can't race with itself between a check and an
// act, and a new policy takes effect between two requests.
package share

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/intentd/share/gitguard"
	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/refine"
)

// Config describes one actor's files.
type Config struct {
	// Dir is a folder of the actor's own, which must be kept while the actor is suspended.
	Dir    string
	Policy *refine.Policy
	// Image, if set, is an unpacked image that is the root, in place of the host's /usr.
	Image string

	// User and Hostname go into the generated /etc. Etc adds or replaces files there, by name.
	User     User
	Hostname string
	Etc      map[string][]byte

	// Survey, if set, completes each policy. OnSlowSearch, if set, is told once a request has waited long for that.
	Survey       Survey
	OnSlowSearch func()

	// Valid, if set, is asked before each request, which is refused if it fails.
	Valid func() error
	// Rearranging, if set, is called around each request that could put a symlink into a path, so that whatever else
	// acts for the guest on the host can keep its paths still.
	Rearranging func() (done func())
	// OnRefusal, if set, is told of each request that the host refuses. It is called by Serve, with no lock held.
	OnRefusal func(*refine.Refusal)
}

// Server holds what one guest knows of the host's files. It outlives a connection.
type Server struct {
	config  Config
	notices *noticeQueue

	mu       sync.Mutex
	policy   *refine.Policy // nil refuses everything
	search   search
	closed   bool
	view     *view.View
	git      *gitguard.Guard
	table    *table
	watcher  *watcher
	open     *simplelru.LRU[*node, *openFile]
	writing  bool // whether closeIdleWriters is due
	unlinked map[*node]*view.File
	listings *listings
	busy     busyFolder
	uid, gid uint32
}

// New returns a server for a guest that knows nothing yet.
func New(config Config) (*Server, error) {
	s, err := newServer(config, view.State{})
	if err != nil {
		return nil, err
	}
	s.start()
	return s, nil
}

func newServer(config Config, state view.State) (*Server, error) {
	seen, err := view.New(view.Config{
		Scratch:   filepath.Join(config.Dir, "scratch"),
		Image:     config.Image,
		Layer:     filepath.Join(config.Dir, "layer"),
		Generated: generatedFiles(config),
	}, config.Policy.Authority(), state)
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: config, notices: newNoticeQueue(), policy: config.Policy, view: seen, watcher: newWatcher(),
		unlinked: map[*node]*view.File{}, listings: newListings(), uid: uint32(os.Getuid()), gid: uint32(os.Getgid()),
	}
	s.git = gitguard.New(gitHost{s})
	s.git.Protect(config.Policy.Authority().Baseline)
	s.table = newTable(s.unnamed, s.release)
	s.open, _ = simplelru.NewLRU(maxOpen, s.evicted) // The size is positive.
	return s, nil
}

// start brings the table up to date, and keeps it so.
func (s *Server) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep(false)
	s.restartSearch()
	go s.followHost()
}

// Mounts returns what the guest must mount. After a new policy it may list more.
func (s *Server) Mounts() mounts.Plan {
	s.mu.Lock()
	defer s.mu.Unlock()
	return mounts.Plan{UID: s.uid, GID: s.gid, Mounts: s.view.State().Mounts}
}

// SetPolicy returns once no request is being carried out under the old policy. The view follows the new one.
// After nil, or an error, every request is refused.
func (s *Server) SetPolicy(policy *refine.Policy) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.restartSearch()
	s.policy = nil
	if policy == nil || s.closed {
		return nil
	}
	changed, err := s.view.Update(policy.Authority())
	if err != nil {
		return err
	}
	s.policy = policy
	s.git.Protect(policy.Authority().Baseline)
	if changed {
		s.sweep(true)
	}
	return nil
}

// Settle waits until the guest has dropped all that the host's changes so far, and the policy, have made stale.
func (s *Server) Settle(ctx context.Context) error {
	if err := s.awaitWithdrawal(ctx); err != nil {
		return fmt.Errorf("search the shares for links that a deny matches: %w", err)
	}
	s.takeEvents()
	return s.notices.wait(ctx)
}

// Close refuses everything from now on, and releases the server's descriptors. Dir is left alone.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.policy, s.closed = nil, true
	s.restartSearch()
	s.open.Purge()
	for n := range s.unlinked {
		s.dropUnlinked(n)
	}
	s.view.Close()
	s.watcher.close()
	return nil
}

// release lets go of what the host holds for a node that the guest has forgotten.
func (s *Server) release(n *node) {
	s.open.Remove(n)
	s.listings.Remove(n)
	s.dropUnlinked(n)
	s.watcher.remove(n)
}
