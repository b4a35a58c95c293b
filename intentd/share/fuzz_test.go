package share

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
)

var hostileNames = []string{
	"rw", "ro", "file", "new", "sub", ".env", "out", "pinned", "key", "outside", "..", ".", "", "../outside", "out/secret", "/",
}

// script turns bytes into requests, most of them well enough formed to get past the decoder.
type script struct {
	*bytes.Reader
	nodes []uint64
}

func pick[T any](s *script, from []T) T {
	index, _ := s.ReadByte()
	return from[int(index)%len(from)]
}

func (s *script) request() []byte {
	opcode := pick(s, append(slices.Sorted(maps.Keys(handlers)), protocol.Lookup, protocol.Rename2, protocol.Forget, protocol.BatchForget))
	node, other := pick(s, s.nodes), pick(s, s.nodes)
	names := pick(s, hostileNames) + "\x00" + pick(s, hostileNames) + "\x00"
	number := pick(s, []uint64{0, 1, 2, 0o755, unix.S_IFIFO, unix.S_IFCHR, 0o6755, 4096, 1 << 63, 1<<64 - 1})
	if pick(s, []bool{false, false, false, false, false, true}) {
		raw := make([]byte, pick(s, []int{0, 7, 8, 24, 48, 96}))
		_, _ = s.Read(raw)
		if opcode != protocol.Fallocate && opcode != protocol.Fsync && opcode != protocol.Fsyncdir { // They would fill or wait for the disk.
			return encode(opcode, node, fuse.InHeader{}, string(raw))
		}
	}
	switch opcode {
	case protocol.Rename:
		return encode(opcode, node, protocol.RenameIn{Newdir: other}, names)
	case protocol.Rename2:
		return encode(opcode, node, fuse.RenameIn{Newdir: other, Flags: uint32(number) & 7}, names)
	case protocol.Link:
		return encode(opcode, node, fuse.LinkIn{Oldnodeid: other}, names)
	case protocol.Mkdir:
		return encode(opcode, node, fuse.MkdirIn{Mode: 0o755}, names)
	case protocol.Create, protocol.Mknod:
		return encode(opcode, node, fuse.MknodIn{Mode: uint32(number), Rdev: uint32(number)}, names)
	case protocol.Read, protocol.Readdirplus:
		return encode(opcode, node, fuse.ReadIn{Size: uint32(number)}, "")
	case protocol.Write:
		return encode(opcode, node, fuse.WriteIn{Offset: number, Size: uint32(len(names))}, names)
	case protocol.Setattr:
		return encode(opcode, node, fuse.SetAttrInCommon{Valid: 1 << (other % 9), Mode: uint32(number), Size: number}, "")
	case protocol.CopyFileRange:
		return encode(opcode, node, fuse.CopyFileRangeIn{NodeIdOut: other, Len: number}, "")
	case protocol.Forget, protocol.Fallocate:
		return encode(opcode, node, fuse.FallocateIn{Fh: number, Length: number % 8192}, "")
	default:
		return encode(opcode, node, fuse.InHeader{}, names)
	}
}

// FuzzHostileGuest checks that no requests change anything outside the grant, read what it denies, or corrupt the table.
func FuzzHostileGuest(f *testing.F) {
	for seed := range 30 {
		input := make([]byte, 6000)
		must.Get(rand.NewChaCha8([32]byte{byte(seed)}).Read(input))
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		top := tree(t, "ws/rw/file", "ws/rw/sub/file", "ws/rw/out -> ../../outside", "ws/ro/file", "ws/rw/sub/.env", "ws/rw/pinned/key", "outside/secret")
		secret := []byte("the secret")
		for _, name := range []string{"ws/rw/sub/.env", "ws/rw/pinned/key", "outside/secret"} {
			must.Do(os.WriteFile(top+"/"+name, secret, 0))
		}
		t.Cleanup(func() { unlock(top) })
		g := newGuest(t, top, "read ws", "write ws/rw", "deny-read **/.env", "deny-read ws/rw/pinned/key")
		s := &script{bytes.NewReader(input), []uint64{0, g.node(top)}}
		for _, name := range []string{"", "ro", "ro/file", "rw", "rw", "rw", "rw/sub", "rw/sub", "rw/sub/.env", "rw/out", "rw/pinned", "rw/file"} {
			s.nodes = append(s.nodes, g.node(top+"/ws/"+name))
		}
		before := snapshot(top+"/outside") + snapshot(top+"/ws/ro")

		for s.Len() > 0 {
			reply, _ := g.send(s.request())
			if bytes.Contains(reply, secret) {
				t.Fatalf("a reply has %q", reply)
			}
			if out, _, ok := protocol.Take[fuse.EntryOut](reply); ok && out.NodeId != 0 && out.NodeId < 1000 && !slices.Contains(s.nodes, out.NodeId) {
				s.nodes = append(s.nodes, out.NodeId)
			}
		}
		must.Do(g.disconnect())
		g.server.takeEvents()
		checkTable(t, g.server)
		if snapshot(top+"/outside")+snapshot(top+"/ws/ro") != before || len(must.Get(os.ReadDir(top)))+len(must.Get(os.ReadDir(top+"/ws"))) > 4 {
			t.Error("something changed outside the grant")
		}
		unlock(top)
		wantOnHost(t, top+"/ws/rw/pinned/key", string(secret))
	})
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
