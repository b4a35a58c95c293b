package share

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func TestDescriptorsAreBounded(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	before := countDescriptors(g.server)
	first := must.Get(g.create(top+"/ws/first", "x"))
	must.Do(g.chmod(first, 0))
	var nodes []uint64
	for range maxUnlinked + maxOpen + 1 {
		nodes = append(nodes, must.Get(g.create(top+"/ws/file", "x")))
		must.Do(g.unlink(top + "/ws/file"))
	}
	if held := countDescriptors(g.server) - before; held > maxOpen+maxUnlinked {
		t.Errorf("%d descriptors are held", held)
	}
	wantErr(t, "one file too many", errorOf(g.read(nodes[maxUnlinked])), unix.ESTALE)
	g.wantContent(nodes[maxUnlinked-1], "x")
	wantErr(t, "a file that lost its descriptor and its permission bits", g.write(first, 0, "y"), nil)
	if mode := must.Get(g.getattr(first)).Mode; mode != unix.S_IFREG {
		t.Errorf("its mode is now %o", mode)
	}
	for _, node := range append(nodes, first) {
		g.forget(node)
	}
	if held := countDescriptors(g.server) - before; held > 0 {
		t.Errorf("%d descriptors are held for forgotten files", held)
	}
}

func TestNamesAreBounded(t *testing.T) {
	top := tree(t, "ws/a", "ws/b")
	g := newGuest(t, top, "write ws")
	ws := g.node(top + "/ws")
	g.server.mu.Lock()
	g.server.table.limit, g.server.table.absent = len(g.server.table.byID)+1, maxAbsent-1
	g.server.mu.Unlock()

	a := must.Get(g.lookup(ws, "a"))
	wantErr(t, "one name too many", errorOf(g.lookup(ws, "b")), unix.ENFILE)
	wantErr(t, "a new file", errorOf(g.create(top+"/ws/c", "")), unix.ENFILE)
	g.wantNames(top+"/ws", "a b")
	g.forget(a.NodeId)
	must.Get(g.lookup(ws, "b"))

	for index, remembered := range []bool{true, false} {
		if out, _ := g.lookup(ws, fmt.Sprint("missing", index)); (out.EntryTimeout() > 0) != remembered {
			t.Errorf("missing name %d has timeout %v", index, out.EntryTimeout())
		}
	}
}

func TestPathsEndWhereThePolicysDo(t *testing.T) {
	top := tree(t, "ws/")
	g, name := newGuest(t, top, "write ws"), top+"/ws"
	for len(name) < refine.MaxPath-maxName {
		name += "/" + strings.Repeat("n", 200)
		must.Do(g.mkdir(name))
	}
	name += "/" + strings.Repeat("n", refine.MaxPath-len(name)-1)
	wantErr(t, "the longest path", g.mkdir(name), nil)
	wantErr(t, "a longer one", g.mkdir(name+"n"), unix.ENAMETOOLONG)
}

func TestAnImpossibleLengthEndsTheConnection(t *testing.T) {
	for _, length := range []int{0, protocol.InHeaderSize - 1, relay.MaxMessage + 1, 1<<32 - 1} {
		g := newGuest(t, "/")
		must.Get(g.requests.Write(binary.LittleEndian.AppendUint32(nil, uint32(length))))
		wantErr(t, fmt.Sprint("length ", length), <-g.served, protocol.ErrLength)
	}
	g := newGuest(t, "/")
	must.Get(g.send(encode(protocol.Getattr, protocol.RootID, [relay.MaxMessage]byte{}, "")))
}

func TestAFolderOfAnySizeIsListedInBoundedMemory(t *testing.T) {
	const limit = 10
	for _, count := range []int{limit - len(dots), limit - len(dots) + 1, 20 * limit} {
		top := tree(t, "ws/")
		var shown []string
		for index := range count {
			shown = append(shown, fmt.Sprint(index))
			plant(top, "ws/"+shown[index], "ws/.sub/"+shown[index], fmt.Sprint("unshared", index))
		}
		g := newGuest(t, top, "baseline /", "read ws")
		g.server.mu.Lock()
		g.server.listings.limit = limit
		g.server.mu.Unlock()
		slices.Sort(shown)
		g.wantNames(top+"/ws/.sub", strings.Join(shown, " "))
		g.wantNames(top, "ws") // Whole stretches of it show nothing.
		for _, folder := range []string{"", "/ws", "/ws/.sub"} {
			_, _, _ = g.page(g.node(top+folder), 0)
		}
		g.server.mu.Lock()
		if kept := g.server.listings.names; kept > 2*limit || kept == 0 {
			t.Errorf("%d names are kept", kept)
		}
		g.server.mu.Unlock()
	}
}

func TestFoldersThatWereListedToTheEndDisplaceNoOther(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "read ws")
	_, _, _ = g.page(g.node(top+"/ws"), 0)
	for index := range maxListings {
		plant(top, fmt.Sprint("ws/", index, "/"))
		g.wantNames(fmt.Sprint(top, "/ws/", index), "")
	}
	ws := g.node(top + "/ws")
	g.server.mu.Lock()
	defer g.server.mu.Unlock()
	if kept := g.server.listings.Keys(); len(kept) != 1 || kept[0].id != ws {
		t.Errorf("%d listings are kept", len(kept))
	}
}

func TestOnlySoManyHardLinksShareANode(t *testing.T) {
	top := tree(t, "ws/0")
	g := newGuest(t, top, "write ws")
	first := g.node(top + "/ws/0")
	for index := 1; index <= maxHardLinks; index++ {
		name := fmt.Sprint(top, "/ws/", index)
		if must.Do(g.link(top+"/ws/0", name)); (g.node(name) == first) != (index < maxHardLinks) {
			t.Errorf("link %d has node %d", index, g.node(name))
		}
	}
	must.Do(g.write(g.node(fmt.Sprint(top, "/ws/", maxHardLinks)), 0, "new!"))
	g.wantContent(first, "new!")
	g.wantTold("the other node", notice{Node: first})
}
