package share

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/internal/must"
)

func (g *guest) suspend() []byte {
	var state bytes.Buffer
	must.Do(g.disconnect())
	must.Do(g.server.Save(&state))
	must.Do(g.server.Close())
	return state.Bytes()
}

func (g *guest) resume(state []byte) { g.connect(must.Get(Restore(g.config, bytes.NewReader(state)))) }

func TestAResumedGuestKeepsItsFilesAndLearnsWhatChanged(t *testing.T) {
	top := tree(t, "ws/same", "ws/edited", "ws/gone", "ws/withdrawn", "ws/early")
	g, ws := newGuest(t, top, "write ws"), top+"/ws"
	folder, same, edited, withdrawn := g.node(ws), g.node(ws+"/same"), g.node(ws+"/edited"), g.node(ws+"/withdrawn")
	g.node(ws + "/gone")
	early := g.node(ws + "/early")
	_, _ = g.lookup(folder, "new")
	removed := must.Get(g.create(ws+"/removed", "kept"))
	must.Do(g.unlink(ws + "/removed"))
	must.Do(g.chmod(removed, 0))
	g.told()

	must.Do(g.disconnect())
	must.Do(os.WriteFile(ws+"/early", nil, 0)) // Its notice has no stream to go on.
	state := g.suspend()
	must.Do(os.WriteFile(ws+"/edited", []byte("edited while asleep"), 0))
	must.Do(os.Rename(ws+"/gone", ws+"/new"))
	g.config.Policy = policy(top, "write ws", "deny-read ws/withdrawn")
	g.resume(state)

	wantErr(t, "the first request", errorOf(g.read(withdrawn)), unix.EACCES)
	told := g.told()
	for _, want := range []notice{{Node: edited}, {Node: early}, {Node: folder}, {Node: folder, Name: "gone"}, {folder, "new", true}} {
		if !told[want] {
			t.Errorf("no notice %v among %v", want, told)
		}
	}
	if told[notice{Node: same}] {
		t.Error("an unchanged file was dropped from the cache")
	}
	g.wantContent(same, "ws/same")
	must.Do(g.write(removed, 4, " on"))

	g.resume(g.suspend())
	g.wantContent(removed, "kept on")
	must.Do(os.WriteFile(ws+"/same", nil, 0))
	g.wantTold("an edit after the resume", notice{Node: same})
}

func TestStateThatIsCutShortOrNewerIsRefused(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	must.Get(g.create(top+"/ws/removed", "kept"))
	must.Do(g.unlink(top + "/ws/removed"))
	state := g.suspend()
	for _, length := range []int{0, 3, len(state) / 2, len(state) - 1} {
		if _, err := Restore(g.config, bytes.NewReader(state[:length])); err == nil {
			t.Errorf("restored from %d of %d bytes", length, len(state))
		}
	}
	must.Do(os.Truncate(must.Get(filepath.Glob(g.config.Dir + "/unlinked/*"))[0], 3))
	wantErr(t, "a removed file that is cut short", errorOf(Restore(g.config, bytes.NewReader(state))), errDamaged)
	var newer bytes.Buffer
	must.Do(gob.NewEncoder(&newer).Encode(stateVersion + 1))
	if _, err := Restore(g.config, &newer); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("a newer version: %v", err)
	}
}

func TestARemovedFileCostsASuspensionOnlyWhatItHolds(t *testing.T) {
	const size = 1 << 40
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	file := must.Get(g.create(top+"/ws/sparse", "first"))
	must.Do(g.write(file, size/2, "middle"))
	must.Do(g.truncate(file, size))
	must.Do(g.unlink(top + "/ws/sparse"))
	g.resume(g.suspend())
	for offset, want := range map[uint64]string{0: "first\x00", size / 2: "middle", size - 1: "\x00"} {
		if got := must.Get(g.send(encode(protocol.Read, file, fuse.ReadIn{Offset: offset, Size: 6}, ""))); string(got) != want {
			t.Errorf("at %d it has %q, want %q", offset, got, want)
		}
	}
}

func TestAStoredStateStillOpens(t *testing.T) {
	born := view.Birth{Inode: 1, Time: unix.StatxTimestamp{Sec: 2, Nsec: 3}}
	want := savedState{
		View: view.State{
			Mounts:   []mounts.Mount{{Kind: mounts.Private, Path: "/tmp"}},
			Revealed: map[string]bool{"/etc/a": true}, Hidden: map[string]bool{"/b": true},
			Origins: map[view.Birth]view.Origin{born: {Birth: born, Major: 4, Minor: 5}},
		},
		Survey: []byte("findings"), LastID: 6,
		Nodes:    []savedNode{{2, 3, identity{4, 5, 6, unix.S_IFDIR}, stamp{7, 8, 9, 10, 11}, "/c", map[string]uint64{"d\xff": 3}, []string{"e"}}},
		Notices:  []notice{{2, "f", true}},
		Unlinked: []savedFile{{3, 12, view.Shared}, {4, 13, view.Private}, {5, 14, view.Image}, {6, 15, view.Layer}},
	}
	if got, err := decodeState(bytes.NewReader(must.Get(os.ReadFile("testdata/state-1.gob")))); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}
