package share

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
)

func TestTheHostsEditsBecomeNotices(t *testing.T) {
	top := tree(t, "ws/file", "ws/folder/inner")
	g, ws := newGuest(t, top, "write ws"), top+"/ws"
	folder, file, inner := g.node(ws), g.node(ws+"/file"), g.node(ws+"/folder/inner")

	for range 3 { // Within one tick of the clock, and to the same size.
		must.Do(os.WriteFile(ws+"/file", []byte("edit"), 0))
		g.wantTold("an edit", notice{Node: file}, notice{Node: folder, Name: lockName})
	}
	must.Do(os.Chmod(ws+"/file", 0o600))
	g.wantTold("chmod", notice{Node: file})

	wantErr(t, "a missing name", errorOf(g.lookup(folder, "new")), unix.ENOENT)
	must.Do(os.WriteFile(ws+"/new", []byte("new"), 0o644))
	g.wantTold("a new file", notice{folder, "new", true}, notice{Node: folder})

	must.Do(os.Rename(ws+"/new", ws+"/file"))
	g.wantTold("a replaced file", notice{Node: folder, Name: "file"})
	g.wantContent(g.node(ws+"/file"), "new")

	must.Do(os.Rename(ws+"/folder", ws+"/moved"))
	g.wantTold("a moved folder", notice{Node: folder, Name: "folder"})
	g.wantContent(inner, "ws/folder/inner")

	for range 10 { // Its two events are taken in either order.
		g.node(ws + "/moved")
		must.Do(os.Rename(ws+"/moved", ws+"/folder"))
		g.wantTold("moved back", notice{Node: folder, Name: "moved"})
		must.Do(os.Rename(ws+"/folder", ws+"/moved"))
		g.told()
	}

	must.Do(os.RemoveAll(ws + "/moved"))
	must.Do(os.Mkdir(ws+"/moved", 0o755))
	g.wantTold("a folder made again", notice{Node: folder, Name: "moved"})
	moved := g.node(ws + "/moved")
	must.Do(os.WriteFile(ws+"/moved/file", nil, 0o644))
	g.wantTold("a file in that", notice{Node: moved})
}

func TestNoticesComeUnasked(t *testing.T) {
	top := tree(t, "ws/file")
	g := newGuest(t, top, "read ws")
	g.node(top + "/ws/file")
	g.told()
	must.Do(os.Remove(top + "/ws/file"))
	for deadline, count := time.Now().Add(time.Minute), 0; count == 0; time.Sleep(eventDelay) {
		if time.Now().After(deadline) {
			t.Fatal("no notice came")
		}
		g.mu.Lock()
		count = len(g.notices)
		g.mu.Unlock()
	}
}

func TestTheGuestsOwnChangesLeaveItsCacheAlone(t *testing.T) {
	top := tree(t, "ws/old")
	g, ws := newGuest(t, top, "write ws"), top+"/ws"
	g.node(ws + "/old")
	ways := map[uint64]bool{protocol.RootID: true} // Other tests make files there.
	for name := top; name != "/"; name = path.Dir(name) {
		ways[g.node(name)] = true
	}
	g.told()

	must.Do(g.mkdir(ws + "/folder"))
	file := must.Get(g.create(ws+"/folder/file", "text"))
	must.Do(g.chmod(file, 0o600))
	must.Do(g.truncate(file, 1))
	must.Do(g.link(ws+"/folder/file", ws+"/link"))
	must.Do(g.rename(ws+"/folder/file", ws+"/old", 0))
	must.Do(g.unlink(ws + "/link"))
	must.Do(g.rename(ws+"/folder", ws+"/moved", 0))
	must.Do(g.symlink("old", ws+"/moved/link"))
	for n := range g.told() {
		if !ways[n.Node] {
			t.Errorf("notice %v", n)
		}
	}
}

func TestNoticesTellNothingOfHiddenNames(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	way := g.node(top)
	_, _ = g.lookup(way, "hidden")
	g.told()
	must.Do(os.WriteFile(top+"/hidden", nil, 0o644))
	for n := range g.told() {
		if n.Node == way && n.Name != "" {
			t.Errorf("notice %v", n)
		}
	}
}

func TestAMountPointKeepsItsNode(t *testing.T) {
	top := tree(t, "home/ws/old", "home/next/new")
	g := newGuest(t, top, "private home", "write home/ws")
	ws := g.node(top + "/home/ws")
	g.node(top + "/home/ws/old")
	must.Do(unix.Renameat2(unix.AT_FDCWD, top+"/home/ws", unix.AT_FDCWD, top+"/home/next", unix.RENAME_EXCHANGE))
	told := g.told()
	if told[notice{Node: g.node(top + "/home"), Name: "ws"}] || !told[notice{Node: ws, Name: "old"}] || g.node(top+"/home/ws") != ws {
		t.Errorf("notices %v", told)
	}
	g.wantNames(top+"/home/ws", "new")
}

func TestWithoutWatchesTheGuestAsksAgain(t *testing.T) {
	top := tree(t, "ws/file", "ws/linked")
	must.Do(os.Link(top+"/ws/linked", top+"/elsewhere"))
	g := newGuest(t, top, "write ws")
	timeouts := func(name string) [2]time.Duration {
		out := must.Get(g.lookup(g.node(top+"/ws"), name))
		return [2]time.Duration{out.EntryTimeout(), out.AttrTimeout()}
	}
	if got := timeouts("file"); got != [2]time.Duration{watchedTimeout, watchedTimeout} {
		t.Errorf("a watched file has timeouts %v", got)
	}
	if got := timeouts("linked"); got[1] != unwatchedTimeout {
		t.Errorf("a file with two names has timeouts %v", got)
	}

	g = newGuest(t, top, "write ws")
	g.server.mu.Lock()
	g.server.watcher.limit = len(g.server.watcher.folders)
	g.server.mu.Unlock()
	if got := timeouts("file"); got != [2]time.Duration{unwatchedTimeout, unwatchedTimeout} {
		t.Errorf("an unwatched file has timeouts %v", got)
	}
	file := g.node(top + "/ws/file")
	must.Do(os.WriteFile(top+"/ws/file", []byte("longer than before"), 0))
	must.Get(g.getattr(file))
	g.wantTold("asking again", notice{Node: file})
}

func TestAListingSurvivesChangesBetweenItsPages(t *testing.T) {
	var names []string
	for index := range 200 {
		names = append(names, fmt.Sprint("ws/", index))
	}
	top := tree(t, names...)
	g := newGuest(t, top, "write ws")
	seen := map[string]int{}
	for folder, offset := g.node(top+"/ws"), uint64(0); ; {
		page, next, err := g.page(folder, offset)
		must.Do(err)
		if offset = next; len(page) == 0 {
			break
		}
		for _, name := range page {
			if seen[name]++; validName(name) {
				must.Do(g.unlink(top + "/ws/" + name))
			}
		}
		_, _, _ = g.page(folder, 0) // Another reader starts.
	}
	if len(seen) != len(names)+len(dots) {
		t.Errorf("saw %d names", len(seen))
	}
	g.wantNames(top+"/ws", "")
}

func TestAppendingLosesNothingOfTheHosts(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	log := must.Get(g.create(top+"/ws/log", "a"))
	must.Do(os.WriteFile(top+"/ws/log", []byte("ab"), 0))
	must.Get(call[fuse.WriteOut](g, protocol.Write, log, fuse.WriteIn{Offset: 1, Size: 1, Flags: unix.O_APPEND}, "c"))
	wantOnHost(t, top+"/ws/log", "abc")
}

func TestAForecastIsWhatTheHostWouldAnswer(t *testing.T) {
	top := tree(t, "ws/moved")
	g, folder := newGuest(t, top, "write ws"), top+"/ws/folder"
	must.Do(g.mkdir(folder))
	file := must.Get(g.create(folder+"/file", ""))
	// A way's own changes, which other tests make, hold forecasts back until the guest has confirmed them.
	next := func() relay.Forecast {
		for g.forecast = nil; g.forecast == nil; must.Do(g.write(file, 0, "x")) {
			g.told()
		}
		return *g.forecast
	}
	g.node(top + "/ws/moved")
	must.Do(g.rename(top+"/ws/moved", folder+"/moved", 0))
	forecast := next()
	attributes, _, _ := protocol.Take[fuse.AttrOut](forecast.Attributes[:])
	if attributes != must.Get(g.getattr(forecast.Folder)) || forecast.Folder != g.node(folder) {
		t.Errorf("forecast %v of node %d", attributes, forecast.Folder)
	}
	for name, lacks := range map[string]bool{"file": false, "moved": false, "hosts": true} {
		if forecast.Names.Lacks([]byte(name)) != lacks {
			t.Errorf("Lacks(%s) is not %v", name, lacks)
		}
	}

	must.Do(os.WriteFile(folder+"/hosts", nil, 0o644))
	must.Do(g.mkdir(folder + "/inner"))
	if after := next(); after.Names.Lacks([]byte("hosts")) || after.Notices <= forecast.Notices {
		t.Errorf("the host's file is ruled out, after %d notices", after.Notices)
	}
}

func TestTheHostCanRunWhatTheGuestWrote(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	program := must.Get(g.create(top+"/ws/program", string(must.Get(os.ReadFile("/bin/true")))))
	must.Do(g.chmod(program, 0o555))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(writerIdle) {
		err := exec.Command(top + "/ws/program").Run()
		if err == nil {
			break
		}
		if !errors.Is(err, unix.ETXTBSY) || time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	must.Do(os.Rename(top+"/ws/program", top+"/ws/moved"))
	wantErr(t, "the guest's descriptor", g.write(program, 0, "x"), nil)
	wantErr(t, "its sync", errorOf(g.send(encode(protocol.Fsync, program, fuse.FsyncIn{}, ""))), nil)
}

func TestLostEventsAreMadeUpFor(t *testing.T) {
	top := tree(t, "ws/file", "ws/a", "ws/b")
	g := newGuest(t, top, "write ws")
	file := g.node(top + "/ws/file")
	queued := must.Get(strconv.Atoi(strings.TrimSpace(string(must.Get(os.ReadFile("/proc/sys/fs/inotify/max_queued_events"))))))
	g.server.mu.Lock()
	for index := range queued + 1 {
		must.Do(os.Chmod(top+"/ws/"+"ab"[index%2:][:1], 0o600)) // The kernel merges an event with its like.
	}
	must.Do(os.WriteFile(top+"/ws/file", nil, 0))
	g.server.mu.Unlock()
	g.wantTold("an edit after the queue was full", notice{Node: file})
}

// The table mirrors the guest's cache, so whatever it still believes after the events must be true.
func TestNothingStaleOutlastsABatchOfTheHostsChanges(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		top := tree(t, "ws/a/a/", "ws/b/b/")
		g := newGuest(t, top, "write ws")
		name := func() string {
			name := top + "/ws"
			for range 1 + random.IntN(3) {
				name += "/" + "abc"[random.IntN(3):][:1]
			}
			return name
		}
		for range 30 {
			for range 12 {
				switch random.IntN(8) {
				case 0, 1:
					_ = os.MkdirAll(name(), 0o755)
				case 2:
					_ = os.WriteFile(name(), make([]byte, random.IntN(1000)), 0o644)
				case 3:
					_ = os.RemoveAll(name())
				case 4, 5:
					_ = unix.Renameat2(unix.AT_FDCWD, name(), unix.AT_FDCWD, name(), uint(random.IntN(2))*unix.RENAME_EXCHANGE)
				default:
					_, _ = g.walk(name())
				}
			}
			g.told()
			ws := g.node(top + "/ws")
			g.server.mu.Lock()
			wantMirrored(t, g.server.table.byID[ws], top+"/ws")
			g.server.mu.Unlock()
			if checkTable(t, g.server); t.Failed() {
				t.Fatal("seed", seed)
			}
			for range 20 {
				_, _ = g.walk(name())
			}
		}
	}
}

func wantMirrored(t *testing.T, n *node, name string) {
	var stat unix.Stat_t
	if err := unix.Lstat(name, &stat); err != nil || stat.Ino != n.identity.Inode || uint64(stat.Size) != n.stamp.Size || n.isDir() && n.watch == 0 {
		t.Errorf("%s is %+v (%v), and known as %+v", name, stat, err, n)
	}
	for missing := range n.absent {
		wantNotOnHost(t, name+"/"+missing)
	}
	for inner, child := range n.children {
		wantMirrored(t, child, name+"/"+inner)
	}
}

func TestACreateSucceedsThoughTheHostTakesTheFileAtOnce(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	var taker sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	taker.Go(func() {
		for ctx.Err() == nil {
			_ = unix.Unlink(top + "/ws/file")
		}
	})
	for range 500 {
		if _, err := g.create(top+"/ws/file", "x"); !errors.Is(err, unix.EEXIST) {
			wantErr(t, "create and write", err, nil)
		}
	}
	stop()
	taker.Wait()
}
