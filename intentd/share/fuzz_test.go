package share

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/internal/must"
)

const (
	secret = "the secret"
	// spareNames is how many names an input can add before the table is full.
	spareNames = 6
)

// FuzzHostileGuest checks that no stream of requests changes anything outside the grant, reads what it denies, goes
// unanswered, corrupts the table, or leaves the host holding anything.
func FuzzHostileGuest(f *testing.F) {
	for _, input := range hostileSeeds() {
		f.Add(input)
	}
	play := func(*testing.T, []byte) {}
	if confined(f) {
		play = newArena().play
	}
	f.Fuzz(play)
}

func hostileSeeds() (seeds [][]byte) {
	for seed := range 200 {
		input := make([]byte, 400)
		must.Get(rand.NewChaCha8([32]byte{byte(seed)}).Read(input))
		seeds = append(seeds, input)
	}
	return seeds
}

func TestTheHostileSeedsGetThroughEveryHandler(t *testing.T) {
	if !confined(t) {
		return
	}
	a := newArena()
	for _, input := range hostileSeeds() {
		a.play(t, input)
	}
	for opcode := range handlers {
		if !a.succeeded[opcode] {
			t.Errorf("no request with opcode %d succeeded", opcode)
		}
	}
}

// arena is a server and its files, which serve one input after another. The server has no goroutines, so
// an input decides when the host's events are read.
type arena struct {
	top        string
	server     *Server
	connection *connection
	outside    []string // what no input may change
	succeeded  map[uint32]bool
}

// newArena is for a confined process, whose whole tree it takes.
func newArena() *arena {
	const top = "/srv/top"
	plant(top, "ws/ro/file", "ws/rw/", "outside/")
	must.Do(os.WriteFile(top+"/outside/secret", []byte(secret), 0o644))
	rules := policy(top, "read ws", "write ws/rw", "read /usr", "deny-read **/.env", "deny-read ws/rw/pinned/key")
	a := &arena{top: top, connection: newConnection(nil), succeeded: map[uint32]bool{}}
	a.server = must.Get(newServer(Config{Dir: "/actor", Policy: rules}, view.State{}))
	a.server.sweep(false)
	a.outside = []string{"/", "/srv", top, top + "/ws", "/actor/scratch/proc", "/actor/scratch/etc/passwd"}
	for _, tree := range []string{top + "/outside", top + "/ws/ro", "/usr", "/etc"} {
		must.Do(filepath.WalkDir(tree, func(name string, _ fs.DirEntry, err error) error {
			a.outside = append(a.outside, name)
			return err
		}))
	}
	return a
}

// describeOutside differs after any change, since each moves a ctime.
func (a *arena) describeOutside() []unix.Stat_t {
	stats := make([]unix.Stat_t, len(a.outside))
	for index, name := range a.outside {
		must.Do(unix.Lstat(name, &stats[index]))
		stats[index].Atim = unix.Timespec{}
	}
	return stats
}

func (a *arena) play(t *testing.T, input []byte) {
	rw := a.top + "/ws/rw"
	unlock(rw)
	must.Do(os.RemoveAll(rw))
	plant(rw, "file", "sub/file", "out -> ../../outside", "pinned/")
	must.Do(os.WriteFile(rw+"/pinned/key", []byte(secret), 0o644))
	must.Do(os.WriteFile(rw+"/sub/.env", []byte(secret), 0o644))
	env := must.Get(os.Open(rw + "/sub/.env"))
	defer env.Close()
	a.server.takeEvents()
	descriptors, outside := countDescriptors(a.server), a.describeOutside()

	g := &hostileGuest{arena: a, t: t, script: script{bytes.NewReader(input), []uint64{0, protocol.RootID}}, asked: map[uint64]uint32{}}
	for _, name := range []string{"..", "", "ro", "ro/file", "rw", "rw", "rw", "rw", "rw/sub", "rw/sub", "rw/sub/.env", "rw/out", "rw/pinned", "rw/file", "rw/file",
		"../..", "../../../usr/bin/program", "../../../etc/passwd"} {
		g.nodes = append(g.nodes, a.lookUp(filepath.Join(a.top, "ws", name)))
	}
	a.server.table.limit = len(a.server.table.byID) + spareNames
	a.connection.stream = g
	impatient, cancel := context.WithCancel(t.Context())
	cancel() // No reply waits for a notice.
	err := a.server.answerAll(impatient, a.connection)
	a.connection.deferred.Wait()
	if errors.Is(err, protocol.ErrLength) != g.misframed || len(g.asked) > 0 {
		t.Errorf("the stream ended with %v, and %v are unanswered", err, g.asked)
	}

	a.server.takeEvents()
	checkTable(t, a.server)
	a.forgetAll(t)
	if now := countDescriptors(a.server); now > descriptors {
		t.Errorf("%d descriptors have leaked", now-descriptors)
	}
	if !slices.Equal(a.describeOutside(), outside) {
		t.Error("something changed outside the grant")
	}
	if content := must.Get(io.ReadAll(env)); string(content) != secret {
		t.Errorf("a denied file now holds %q", content)
	}
	_, _ = os.Chmod(rw, 0o755), os.Chmod(rw+"/pinned", 0o755)
	wantOnHost(t, rw+"/pinned/key", secret)
}

// lookUp gives the guest a path's node to start from.
func (a *arena) lookUp(name string) uint64 {
	n := a.server.table.root
	for part := range strings.SplitSeq(name[1:], "/") {
		if n.children[part] == nil {
			r := &request{message: encode(protocol.Lookup, n.id, fuse.InHeader{}, part+"\x00")}
			r.InHeader, _, _ = protocol.Take[fuse.InHeader](r.message)
			must.Do(a.server.carryOut(r))
		}
		n = n.children[part]
	}
	return n.id
}

// forgetAll leaves the server as it was new, and checks that it is.
func (a *arena) forgetAll(t *testing.T) {
	s := a.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.table.byID {
		s.table.forget(id, 1<<64-1)
	}
	for name := range s.table.root.absent {
		s.table.setAbsent(entry{s.table.root, name}, false)
	}
	if held := s.table.names + s.table.absent + s.open.Len() + s.listings.Len() + len(s.unlinked); held > 0 || len(s.table.byID) > 1 || len(s.watcher.folders) > 1 {
		t.Errorf("%d things, %d nodes and %d watches are held for a guest that knows nothing", held, len(s.table.byID), len(s.watcher.folders))
	}
	s.table.limit, s.notices = maxNames, newNoticeQueue()
}

// hostileGuest is the stream of one input. It makes each request when the server asks for more.
type hostileGuest struct {
	*arena
	script
	t         *testing.T
	unread    []byte
	sent      uint64
	asked     map[uint64]uint32 // the opcodes that await a reply, under the connection's lock
	misframed bool
}

func (g *hostileGuest) Read(into []byte) (int, error) {
	if len(g.unread) == 0 {
		if g.Len() == 0 || g.misframed {
			return 0, io.EOF
		}
		if g.oneIn(8) {
			g.actAsHost()
		}
		g.unread = g.ask()
	}
	if g.oneIn(8) {
		into = into[:min(len(into), pick(&g.script, []int{1, 3, 5, protocol.InHeaderSize}))]
	}
	count := copy(into, g.unread)
	g.unread = g.unread[count:]
	return count, nil
}

func (g *hostileGuest) ask() []byte {
	g.connection.deferred.Wait() // The same input must always take the same course.
	message := g.frame()
	header, _, _ := protocol.Take[fuse.InHeader](message)
	g.sent++
	header.Unique = g.sent
	protocol.Append(message[:0], header)
	switch g.misframed = int(header.Length) < protocol.InHeaderSize || header.Length > relay.MaxMessage; {
	case g.misframed:
	case g.Len() == 0:
		return message[:len(message)-1]
	case header.Opcode != protocol.Forget && header.Opcode != protocol.BatchForget:
		g.asked[header.Unique] = header.Opcode
	}
	return message
}

// actAsHost changes the guest's folder behind its back, or has the server notice that.
func (g *hostileGuest) actAsHost() {
	name := func() string { return g.top + "/ws/rw/" + pick(&g.script, []string{"file", "new", "sub", "other"}) }
	switch pick(&g.script, []string{"notice", "notice", "move", "remove", "make"}) {
	case "move":
		_ = os.Rename(name(), name())
	case "remove":
		_ = os.Remove(name())
	case "make":
		_ = os.Mkdir(name(), 0o755)
	default:
		g.server.takeEvents()
	}
}

func (g *hostileGuest) Write(replies []byte) (int, error) {
	if bytes.Contains(replies, []byte(secret)) {
		g.t.Errorf("a reply has %q", replies)
	}
	header, body, _ := protocol.Take[fuse.OutHeader](replies)
	if header.Unique == 0 { // A forecast.
		header, body, _ = protocol.Take[fuse.OutHeader](replies[header.Length:])
	}
	opcode, awaited := g.asked[header.Unique]
	if !awaited || int(header.Length) != protocol.OutHeaderSize+len(body) || header.Length > relay.MaxMessage || header.Status > 0 {
		g.t.Errorf("the reply %+v has %d bytes", header, len(body))
	}
	delete(g.asked, header.Unique)
	g.succeeded[opcode] = g.succeeded[opcode] || header.Status == 0

	g.server.mu.Lock()
	defer g.server.mu.Unlock()
	table := g.server.table
	if max(len(table.byID), table.names) > table.limit {
		g.t.Errorf("%d nodes and %d names are past the limit", len(table.byID), table.names)
	}
	if top := table.byID[g.nodes[2]]; top != nil && top.children["outside"] != nil {
		g.t.Error("the guest has found the folder outside")
	}
	if out, _, _ := protocol.Take[fuse.EntryOut](body); opcode != protocol.Getattr && opcode != protocol.Setattr && table.byID[out.NodeId] != nil {
		g.nodes = append(g.nodes, out.NodeId)
	}
	return len(replies), nil
}

func (*hostileGuest) Close() error { return nil }

func countDescriptors(s *Server) int {
	s.mu.Lock() // Closing an idle writer takes one more for a moment.
	defer s.mu.Unlock()
	return len(must.Get(os.ReadDir("/proc/self/fd")))
}

// unlock undoes a chmod that would keep a user from removing the tree.
func unlock(folder string) {
	_ = os.Chmod(folder, 0o755)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(folder + "/" + entry.Name())
		}
	}
}

func checkTable(t *testing.T, s *Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, children, absent := 0, 0, 0
	for _, n := range s.table.byID {
		names, children, absent = names+len(n.names), children+len(n.children), absent+len(n.absent)
		for _, at := range n.names {
			if at.folder.children[at.name] != n || s.table.byID[at.folder.id] == nil || n.holds(at.folder) {
				t.Errorf("node %d has the broken name %q", n.id, at.name)
			}
		}
		if n.lastPath != "" && s.held(n) == nil || n.lookups == 0 && len(n.children) == 0 && n != s.table.root || n.isDir() && len(n.names) > 1 {
			t.Errorf("node %+v should not be", n)
		}
	}
	if names != s.table.names || children != names || absent != s.table.absent || len(s.table.byIdentity) > len(s.table.byID) {
		t.Errorf("%d names, %d children and %d missing, counted as %d and %d", names, children, absent, s.table.names, s.table.absent)
	}
}
