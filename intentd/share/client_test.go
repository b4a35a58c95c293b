package share

import (
	"bufio"
	"encoding/binary"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// guest stands in for a guest's kernel that checks nothing, and caches nothing.
type guest struct {
	tb     testing.TB
	server *Server
	config Config

	requests net.Conn
	replies  *bufio.Reader
	buffer   []byte
	served   chan error
	forecast *relay.Forecast // what came with the last reply

	mu       sync.Mutex
	notices  []notice
	refusals []*refine.Refusal
}

// tree makes a folder with files, each of which holds its own name. "a/" is a folder, and "a -> b" a link.
func tree(tb testing.TB, names ...string) string {
	top := must.Get(filepath.EvalSymlinks(tb.TempDir()))
	plant(top, names...)
	return top
}

func plant(top string, names ...string) {
	for _, name := range names {
		name, target, isLink := strings.Cut(name, " -> ")
		must.Do(os.MkdirAll(path.Dir(top+"/"+name), 0o755))
		if isLink {
			must.Do(os.Symlink(target, top+"/"+name))
		} else if !strings.HasSuffix(name, "/") {
			must.Do(os.WriteFile(top+"/"+name, []byte(name), 0o644))
		}
	}
}

// policy compiles rules such as "write ws", "deny-read **/.env", "share ws", "private home" and "git ws/.git".
// Each is on the line of its position, and what an allow names is shared.
func policy(top string, rules ...string) *refine.Policy {
	authority := refine.Authority{Workspace: top + "/ws", Layers: []refine.Layer{{Kind: refine.KindIntent, File: "intent.yaml"}}}
	baseline, layer := &authority.Baseline, &authority.Layers[0]
	for index, text := range rules {
		verb, name, _ := strings.Cut(text, " ")
		if !path.IsAbs(name) {
			name = path.Join(top, name)
		}
		rule := refine.Rule{Path: refine.Path{Base: name}, Text: text, Line: index + 1}
		if star := strings.Index(name, "*"); star >= 0 {
			slash := strings.LastIndex(name[:star], "/")
			rule.Path = refine.Path{Base: name[:slash], Glob: name[slash+1:]}
		}
		if strings.HasSuffix(verb, "write") || verb == "private" {
			rule.Key = refine.Write
		}
		switch verb {
		case "read", "write":
			layer.Allow = append(layer.Allow, rule)
			fallthrough
		case "share":
			baseline.Shared = append(baseline.Shared, rule.Path)
		case "deny-read", "deny-write":
			layer.Deny = append(layer.Deny, rule)
		case "private":
			baseline.Private = append(baseline.Private, name)
			fallthrough
		case "baseline":
			baseline.Allow = append(baseline.Allow, rule)
		case "git":
			baseline.GitDirs = append(baseline.GitDirs, name)
		default:
			panic(text)
		}
	}
	return must.Get(refine.Compile(authority))
}

func newGuest(tb testing.TB, top string, rules ...string) *guest {
	return newGuestWith(tb, Config{Policy: policy(top, rules...)})
}

func newGuestWith(tb testing.TB, config Config) *guest {
	g := &guest{tb: tb, config: config, buffer: make([]byte, relay.MaxMessage)}
	g.config.Dir = tb.TempDir()
	g.config.OnRefusal = func(refusal *refine.Refusal) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.refusals = append(g.refusals, refusal)
	}
	g.connect(must.Get(New(g.config)))
	tb.Cleanup(func() {
		_ = g.disconnect()
		must.Do(g.server.Close())
	})
	return g
}

func (g *guest) connect(server *Server) {
	requests, hostRequests := net.Pipe()
	notices, hostNotices := net.Pipe()
	served := make(chan error, 1)
	g.server, g.requests, g.replies, g.served = server, requests, bufio.NewReader(requests), served
	go func() {
		served <- server.Serve(hostRequests, hostNotices)
		close(served)
	}()
	go g.takeNotices(notices)
}

func (g *guest) disconnect() error {
	_ = g.requests.Close()
	return <-g.served
}

func (g *guest) takeNotices(conn net.Conn) {
	stream, buffer := bufio.NewReader(conn), make([]byte, 4096)
	for {
		message, err := protocol.ReadMessage(stream, buffer, protocol.OutHeaderSize)
		if err != nil {
			return
		}
		header, body, _ := protocol.Take[fuse.OutHeader](message)
		entry, name, _ := protocol.Take[fuse.NotifyInvalEntryOut](body)
		g.mu.Lock()
		switch -header.Status {
		case fuse.NOTIFY_INVAL_INODE:
			g.notices = append(g.notices, notice{Node: entry.Parent})
		case fuse.NOTIFY_INVAL_ENTRY:
			g.notices = append(g.notices, notice{entry.Parent, string(name[:entry.NameLen]), entry.Flags != 0})
		default:
			_, _ = conn.Write([]byte{0})
		}
		g.mu.Unlock()
	}
}

// told returns the notices since the last call, once all changes so far have been told.
func (g *guest) told() map[notice]bool {
	must.Do(g.server.Settle(g.tb.Context()))
	g.mu.Lock()
	defer g.mu.Unlock()
	told := map[notice]bool{}
	for _, n := range g.notices {
		told[n] = true
	}
	g.notices = nil
	return told
}

func (g *guest) lastRefusal() *refine.Refusal {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.refusals) == 0 {
		return &refine.Refusal{}
	}
	return g.refusals[len(g.refusals)-1]
}

// encode fills in the header with which a request's structure starts.
func encode[T any](opcode uint32, node uint64, in T, tail string) []byte {
	message := append(protocol.Append(nil, in), tail...)
	protocol.Append(message[:0], fuse.InHeader{Length: uint32(len(message)), Opcode: opcode, Unique: 2, NodeId: node})
	return message
}

func (g *guest) send(message []byte) ([]byte, error) {
	must.Get(g.requests.Write(message))
	if opcode := binary.LittleEndian.Uint32(message[4:]); opcode == protocol.Forget || opcode == protocol.BatchForget {
		return nil, nil
	}
	header, body, _ := protocol.Take[fuse.OutHeader](must.Get(protocol.ReadMessage(g.replies, g.buffer, protocol.OutHeaderSize)))
	if g.forecast = nil; header.Unique == 0 {
		forecast, _, _ := protocol.Take[relay.Forecast](body)
		g.forecast = &forecast
		header, body, _ = protocol.Take[fuse.OutHeader](must.Get(protocol.ReadMessage(g.replies, g.buffer, protocol.OutHeaderSize)))
	}
	if header.Status != 0 {
		return nil, unix.Errno(-header.Status)
	}
	return body, nil
}

func call[Out, In any](g *guest, opcode uint32, node uint64, in In, tail string) (Out, error) {
	body, err := g.send(encode(opcode, node, in, tail))
	out, _, _ := protocol.Take[Out](body)
	return out, err
}

func errorOf[T any](_ T, err error) error { return err }

func (g *guest) lookup(folder uint64, name string) (fuse.EntryOut, error) {
	out, err := call[fuse.EntryOut](g, protocol.Lookup, folder, fuse.InHeader{}, name+"\x00")
	if err == nil && out.NodeId == 0 {
		err = unix.ENOENT
	}
	return out, err
}

func (g *guest) walk(name string) (uint64, error) {
	node := uint64(protocol.RootID)
	for part := range strings.FieldsFuncSeq(path.Clean(name), func(char rune) bool { return char == '/' }) {
		out, err := g.lookup(node, part)
		if err != nil {
			return 0, err
		}
		node = out.NodeId
	}
	return node, nil
}

func (g *guest) node(name string) uint64 {
	g.tb.Helper()
	node, err := g.walk(name)
	if err != nil {
		g.tb.Fatalf("look up %s: %v", name, err)
	}
	return node
}

func (g *guest) forget(node uint64) {
	must.Get(g.send(encode(protocol.Forget, node, fuse.ForgetIn{Nlookup: 1 << 40}, "")))
	_, _ = g.getattr(protocol.RootID) // Its answer shows that the forgetting is done.
}

func (g *guest) getattr(node uint64) (fuse.AttrOut, error) {
	return call[fuse.AttrOut](g, protocol.Getattr, node, fuse.GetAttrIn{}, "")
}

func (g *guest) setattr(node uint64, in fuse.SetAttrInCommon) error {
	return errorOf(call[fuse.AttrOut](g, protocol.Setattr, node, in, ""))
}

func (g *guest) chmod(node uint64, mode uint32) error {
	return g.setattr(node, fuse.SetAttrInCommon{Valid: fuse.FATTR_MODE, Mode: mode})
}

func (g *guest) truncate(node, size uint64) error {
	return g.setattr(node, fuse.SetAttrInCommon{Valid: fuse.FATTR_SIZE, Size: size})
}

func (g *guest) read(node uint64) (string, error) {
	body, err := g.send(encode(protocol.Read, node, fuse.ReadIn{Size: 1 << 31}, ""))
	return string(body), err
}

func (g *guest) readlink(node uint64) (string, error) {
	body, err := g.send(encode(protocol.Readlink, node, fuse.InHeader{}, ""))
	return string(body), err
}

func (g *guest) write(node, offset uint64, data string) error {
	return errorOf(call[fuse.WriteOut](g, protocol.Write, node, fuse.WriteIn{Offset: offset, Size: uint32(len(data))}, data))
}

func (g *guest) copyRange(from, to uint64) error {
	return errorOf(call[fuse.WriteOut](g, protocol.CopyFileRange, from, fuse.CopyFileRangeIn{NodeIdOut: to, Len: 1 << 40}, ""))
}

// makeAt sends a request that makes a name.
func makeAt[In any](g *guest, opcode uint32, name string, in In, tail string) (uint64, error) {
	g.tb.Helper()
	out, err := call[fuse.EntryOut](g, opcode, g.node(path.Dir(name)), in, path.Base(name)+"\x00"+tail)
	return out.NodeId, err
}

func (g *guest) create(name, content string) (uint64, error) {
	node, err := makeAt(g, protocol.Create, name, fuse.CreateIn{Mode: 0o644, Flags: unix.O_EXCL}, "")
	if err == nil {
		err = g.write(node, 0, content)
	}
	return node, err
}

func (g *guest) mkdir(name string) error {
	return errorOf(makeAt(g, protocol.Mkdir, name, fuse.MkdirIn{Mode: 0o755}, ""))
}

func (g *guest) mknod(name string, mode uint32) error {
	return errorOf(makeAt(g, protocol.Mknod, name, fuse.MknodIn{Mode: mode}, ""))
}

func (g *guest) symlink(target, name string) error {
	return errorOf(makeAt(g, protocol.Symlink, name, fuse.InHeader{}, target+"\x00"))
}

func (g *guest) link(from, to string) error {
	return errorOf(makeAt(g, protocol.Link, to, fuse.LinkIn{Oldnodeid: g.node(from)}, ""))
}

func (g *guest) unlink(name string) error {
	return errorOf(makeAt(g, protocol.Unlink, name, fuse.InHeader{}, ""))
}

func (g *guest) rmdir(name string) error {
	return errorOf(makeAt(g, protocol.Rmdir, name, fuse.InHeader{}, ""))
}

func (g *guest) rename(from, to string, flags uint32) error {
	return errorOf(makeAt(g, protocol.Rename2, from, fuse.RenameIn{Newdir: g.node(path.Dir(to)), Flags: flags}, path.Base(to)+"\x00"))
}

// page returns the names in one page of a listing, and where the next starts.
func (g *guest) page(folder, offset uint64) (names []string, next uint64, err error) {
	body, err := g.send(encode(protocol.Readdirplus, folder, fuse.ReadIn{Offset: offset, Size: pageSize}, ""))
	for len(body) > 0 {
		dirent, rest, _ := protocol.Take[protocol.DirentPlus](body)
		names, next = append(names, string(rest[:dirent.NameLen])), dirent.Next
		body = rest[int(dirent.NameLen)+protocol.Padding(int(dirent.NameLen)):]
	}
	return names, next, err
}

// list returns a folder's names, without the dots.
func (g *guest) list(name string) ([]string, error) {
	var all []string
	for folder, offset := g.node(name), uint64(0); ; {
		names, next, err := g.page(folder, offset)
		if err != nil {
			return nil, err
		}
		if len(names) == 0 {
			return all[len(dots):], nil
		}
		all, offset = append(all, names...), next
	}
}
