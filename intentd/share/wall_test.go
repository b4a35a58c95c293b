package share

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
)

func TestEveryChangeNeedsAWriteRule(t *testing.T) {
	for name, change := range map[string]func(g *guest, in string) error{
		"create":      func(g *guest, in string) error { return errorOf(g.create(in+"/new", "x")) },
		"mkdir":       func(g *guest, in string) error { return g.mkdir(in + "/new") },
		"mkfifo":      func(g *guest, in string) error { return g.mknod(in+"/new", unix.S_IFIFO|0o600) },
		"symlink":     func(g *guest, in string) error { return g.symlink("file", in+"/new") },
		"write":       func(g *guest, in string) error { return g.write(g.node(in+"/file"), 0, "x") },
		"truncate":    func(g *guest, in string) error { return g.truncate(g.node(in+"/file"), 0) },
		"chmod":       func(g *guest, in string) error { return g.chmod(g.node(in+"/file"), 0o600) },
		"unlink":      func(g *guest, in string) error { return g.unlink(in + "/file") },
		"rmdir":       func(g *guest, in string) error { return g.rmdir(in + "/empty") },
		"link from":   func(g *guest, in string) error { return g.link(in+"/file", in+"/../rw/new") },
		"link to":     func(g *guest, in string) error { return g.link(in+"/../rw/file", in+"/new") },
		"rename from": func(g *guest, in string) error { return g.rename(in+"/file", in+"/../rw/new", 0) },
		"rename to":   func(g *guest, in string) error { return g.rename(in+"/../rw/file", in+"/new", 0) },
		"exchange": func(g *guest, in string) error {
			return g.rename(in+"/../rw/file", in+"/empty", unix.RENAME_EXCHANGE)
		},
		"copy": func(g *guest, in string) error { return g.copyRange(g.node(in+"/../source"), g.node(in+"/file")) },
		"touch": func(g *guest, in string) error {
			return g.setattr(g.node(in+"/file"), fuse.SetAttrInCommon{Valid: fuse.FATTR_MTIME})
		},
		"fallocate": func(g *guest, in string) error {
			return errorOf(g.send(encode(protocol.Fallocate, g.node(in+"/file"), fuse.FallocateIn{Length: 99}, "")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			top := tree(t, "ws/source", "ws/ro/file", "ws/ro/empty/", "ws/rw/file", "ws/rw/empty/")
			g := newGuest(t, top, "read ws", "write ws/rw")
			before := snapshot(top)
			wantErr(t, "without a rule", change(g, top+"/ws/ro"), unix.EACCES)
			if refusal := g.lastRefusal(); !strings.HasPrefix(refusal.Target, top+"/ws/ro/") || refusal.Action != "write" {
				t.Errorf("reported %+v", refusal)
			}
			if snapshot(top) != before {
				t.Error("the refused change left a trace")
			}
			wantErr(t, "with one", change(g, top+"/ws/rw"), nil)
			if snapshot(top) == before {
				t.Error("the allowed change left none")
			}
		})
	}
}

func TestDeniedContentIsOutOfReach(t *testing.T) {
	top := tree(t, "ws/a/.env", "ws/a/plain", "ws/secrets/key", "ws/b/.env -> ../a/plain", "ws/link -> a/plain")
	g, ws := newGuest(t, top, "write ws", "deny-read **/.env", "deny-read ws/secrets/key"), top+"/ws"
	env := g.node(ws + "/a/.env")
	wantErr(t, "read", errorOf(g.read(env)), unix.EACCES)
	if refusal := g.lastRefusal(); refusal.Line != 2 {
		t.Errorf("the refusal names line %d", refusal.Line)
	}
	wantErr(t, "seek", errorOf(g.send(encode(protocol.Lseek, env, fuse.LseekIn{Whence: unix.SEEK_HOLE}, ""))), unix.EACCES)
	wantErr(t, "copy", g.copyRange(env, g.node(ws+"/a/plain")), unix.EACCES)
	wantErr(t, "rename", g.rename(ws+"/a/.env", ws+"/x", 0), unix.EACCES)
	wantErr(t, "link", g.link(ws+"/a/.env", ws+"/x"), unix.EACCES)
	wantErr(t, "move its folder", g.rename(ws+"/secrets", ws+"/x", 0), unix.EACCES)
	wantErr(t, "swap its folder", g.rename(ws+"/link", ws+"/secrets", unix.RENAME_EXCHANGE), unix.EACCES)
	wantErr(t, "follow a denied link", errorOf(g.readlink(g.node(ws+"/b/.env"))), unix.EACCES)

	wantErr(t, "follow another", errorOf(g.readlink(g.node(ws+"/link"))), nil)
	wantErr(t, "move a folder that stays covered", g.rename(ws+"/a", ws+"/c", 0), nil)
	wantErr(t, "read after the move", errorOf(g.read(env)), unix.EACCES)
	g.wantContent(g.node(ws+"/c/plain"), "ws/a/plain")
}

func TestSharedIsNotReadable(t *testing.T) {
	top := tree(t, "ws/in/file", "ws/file")
	g := newGuest(t, top, "share ws", "read ws/in")
	wantErr(t, "list", errorOf(g.list(top+"/ws")), unix.EACCES)
	wantErr(t, "read", errorOf(g.read(g.node(top+"/ws/file"))), unix.EACCES)
	g.wantNames(top+"/ws/in", "file")
}

func TestAnOpenFileIsJudgedByItsCurrentPath(t *testing.T) {
	for destination, want := range map[string]error{
		"ws/renamed": nil, "ws/unseen/renamed": nil, "ws/.env": unix.EACCES, "ws/unseen/.env": unix.EACCES, "outside/file": unix.ESTALE,
	} {
		top := tree(t, "ws/unseen/", "outside/")
		g := newGuest(t, top, "write ws", "deny-read **/.env")
		file := must.Get(g.create(top+"/ws/file", "old"))
		must.Do(os.Rename(top+"/ws/file", top+"/"+destination))
		for range 2 { // Before the event, and after it.
			wantErr(t, "write to "+destination, g.write(file, 0, "new"), want)
			wantErr(t, "read "+destination, errorOf(g.read(file)), want)
			g.told()
		}
		wantOnHost(t, top+"/"+destination, map[bool]string{true: "new", false: "old"}[want == nil])
	}
}

func TestANewPolicyReachesOpenFiles(t *testing.T) {
	top := tree(t, "ws/")
	var lapsed error
	g := newGuestWith(t, Config{Policy: policy(top, "write ws"), Valid: func() error { return lapsed }})
	file, removed := must.Get(g.create(top+"/ws/file", "x")), must.Get(g.create(top+"/ws/removed", "x"))
	must.Do(g.unlink(top + "/ws/removed"))
	expect := func(what string, read, write error) {
		t.Helper()
		for _, node := range []uint64{file, removed} {
			wantErr(t, what+": read", errorOf(g.read(node)), read)
			wantErr(t, what+": write", g.write(node, 0, "y"), write)
		}
	}
	expect("at first", nil, nil)
	must.Do(g.server.SetPolicy(policy(top, "read ws")))
	expect("read only", nil, unix.EACCES)
	must.Do(g.server.SetPolicy(policy(top, "share ws")))
	expect("withdrawn", unix.EACCES, unix.EACCES)
	must.Do(g.server.SetPolicy(nil))
	wantErr(t, "stat with no policy", errorOf(g.getattr(file)), unix.EACCES)
	must.Do(g.server.SetPolicy(policy(top, "write ws")))
	expect("widened", nil, nil)
	lapsed = errors.New("expired")
	expect("lapsed", unix.EACCES, unix.EACCES)
	lapsed = nil
	must.Do(g.server.Close())
	must.Do(g.server.SetPolicy(policy(top, "write ws")))
	expect("closed", unix.EACCES, unix.EACCES)
}

func TestNoNameOrLinkLeadsOutside(t *testing.T) {
	top := tree(t, "ws/folder -> ../outside", "ws/file -> ../outside/secret", "outside/secret")
	g := newGuest(t, top, "write ws")
	ws, folder, file := g.node(top+"/ws"), g.node(top+"/ws/folder"), g.node(top+"/ws/file")
	before := snapshot(top + "/outside")
	for _, name := range []string{"..", ".", "", "/", "../outside", "folder/secret"} {
		wantErr(t, "look up "+name, errorOf(g.lookup(ws, name)), unix.EINVAL)
	}
	wantErr(t, "the longest name", errorOf(g.lookup(ws, strings.Repeat("n", maxName))), unix.ENOENT)
	wantErr(t, "a longer one", errorOf(g.lookup(ws, strings.Repeat("n", maxName+1))), unix.ENAMETOOLONG)
	wantErr(t, "a neighbour", errorOf(g.walk(top+"/outside")), unix.ENOENT)
	wantErr(t, "look up through a link", errorOf(g.lookup(folder, "secret")), unix.ENOTDIR)
	wantErr(t, "list a link", errorOf(g.list(top+"/ws/folder")), unix.ENOTDIR)
	wantErr(t, "create through a link", errorOf(g.create(top+"/ws/folder/new", "")), unix.ENOTDIR)
	wantErr(t, "create over a link", errorOf(g.create(top+"/ws/file", "")), unix.EEXIST)
	wantErr(t, "read a link", errorOf(g.read(file)), unix.EINVAL)
	wantErr(t, "write a link", g.write(file, 0, "x"), unix.EINVAL)
	wantErr(t, "truncate a link", g.truncate(file, 0), unix.EINVAL)
	wantErr(t, "chmod a link", g.chmod(file, 0), unix.EOPNOTSUPP)
	wantErr(t, "touch a link", g.setattr(file, fuse.SetAttrInCommon{Valid: fuse.FATTR_MTIME}), nil)
	wantErr(t, "link a link", g.link(top+"/ws/file", top+"/ws/second"), nil)
	if snapshot(top+"/outside") != before {
		t.Error("something outside changed")
	}
}

func TestSwappingAFolderForALinkLeadsNowhere(t *testing.T) {
	top := tree(t, "ws/folder/file", "ws/link -> ../outside", "outside/file")
	g := newGuest(t, top, "write ws")
	folder, before := g.node(top+"/ws/folder"), snapshot(top+"/outside")
	var swapper sync.WaitGroup
	stop := make(chan struct{})
	swapper.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				must.Do(unix.Renameat2(unix.AT_FDCWD, top+"/ws/folder", unix.AT_FDCWD, top+"/ws/link", unix.RENAME_EXCHANGE))
			}
		}
	})
	for reads, tries := 0, 0; reads < 100 || tries < 2000; tries++ {
		if out, err := g.lookup(g.node(top+"/ws"), "folder"); err == nil {
			folder = out.NodeId
		}
		out, _ := g.lookup(folder, "file")
		if content, err := g.read(out.NodeId); content == "outside/file" {
			t.Error("read the file outside")
		} else if err == nil {
			reads++
		}
		_ = g.write(out.NodeId, 0, "x")
		_, _ = call[fuse.EntryOut](g, protocol.Mkdir, folder, fuse.MkdirIn{Mode: 0o755}, "new\x00")
	}
	close(stop)
	swapper.Wait()
	if snapshot(top+"/outside") != before {
		t.Error("something outside changed")
	}
}

func TestFilesCarryNoPrivilege(t *testing.T) {
	top := tree(t, "ws/setuid")
	must.Do(unix.Chmod(top+"/ws/setuid", 0o4755))
	must.Do(unix.Mkfifo(top+"/ws/fifo", 0o600))
	g, ws := newGuest(t, top, "write ws", "read /dev", "read /proc"), top+"/ws"
	wantErr(t, "character device", g.mknod(ws+"/device", unix.S_IFCHR|0o666), unix.EPERM)
	wantErr(t, "block device", g.mknod(ws+"/device", unix.S_IFBLK|0o666), unix.EPERM)
	wantErr(t, "whiteout", g.rename(ws+"/fifo", ws+"/other", unix.RENAME_WHITEOUT), unix.EINVAL)
	wantErr(t, "the host's /dev", errorOf(g.walk("/dev/null")), unix.ENOENT)
	wantErr(t, "the host's /proc", errorOf(g.walk("/proc/self")), unix.ENOENT)

	fifo := g.node(ws + "/fifo") // Each of these would hang if it opened the FIFO.
	wantErr(t, "read a FIFO", errorOf(g.read(fifo)), unix.EINVAL)
	wantErr(t, "write a FIFO", g.write(fifo, 0, "x"), unix.EINVAL)
	wantErr(t, "sync a FIFO", errorOf(g.send(encode(protocol.Fsync, fifo, fuse.FsyncIn{}, ""))), unix.EINVAL)

	must.Get(makeAt(g, protocol.Create, ws+"/created", fuse.CreateIn{Mode: 0o6777}, ""))
	must.Do(g.mknod(ws+"/made", unix.S_IFREG|0o6777))
	changed := must.Get(g.create(ws+"/changed", ""))
	must.Do(g.chmod(changed, 0o6777))
	must.Do(g.write(g.node(ws+"/setuid"), 0, "x"))
	for name, want := range map[string]os.FileMode{"created": 0o777, "made": 0o777, "changed": 0o777, "setuid": 0o755} {
		if got := must.Get(os.Stat(ws + "/" + name)).Mode(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	for uid, want := range map[int]error{os.Getuid(): nil, os.Getuid() + 1: unix.EPERM} {
		wantErr(t, "chown", g.setattr(changed, fuse.SetAttrInCommon{Valid: fuse.FATTR_UID, Owner: fuse.Owner{Uid: uint32(uid)}}), want)
	}
}

func TestARemovedNameIsNoWayToWriteAnother(t *testing.T) {
	top := tree(t, "ws/")
	g := newGuest(t, top, "write ws")
	file := must.Get(g.create(top+"/ws/file", "old"))
	must.Do(os.Link(top+"/ws/file", top+"/outside"))
	must.Do(g.unlink(top + "/ws/file"))
	g.wantContent(file, "old")
	wantErr(t, "write", g.write(file, 0, "new"), unix.ESTALE)
	wantErr(t, "link", errorOf(makeAt(g, protocol.Link, top+"/ws/again", fuse.LinkIn{Oldnodeid: file}, "")), unix.ESTALE)
	wantOnHost(t, top+"/outside", "old")
}
