package lsm

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/vmtest/lsm/remote"
)

func TestFile(t *testing.T) { runAll(t, fileChecks) }

// onPath rules an operation on a name in /w/a. Its neighbour is the same name in /w/b.
func onPath(name, hook, key, leaf string, do func(p *puppet, path string) error, given ...string) ruled {
	return ruled{
		name: name, hook: hook, given: given, rule: key + " /w/a/" + leaf,
		do:        func(p *puppet) error { return do(p, "/w/a/"+leaf) },
		neighbour: func(p *puppet) error { return do(p, "/w/b/"+leaf) },
	}
}

// changing is onPath for a write, by a puppet that may read everything.
func changing(name, hook, leaf string, do func(p *puppet, path string) error) ruled {
	return onPath(name, hook, "write", leaf, do, "read /w")
}

// byPath is a syscall that takes the path first, and byDescriptor one that takes the file, open for reading.
func byPath(number uintptr, rest ...any) func(*puppet, string) error {
	return func(p *puppet, path string) error { return p.try(number, append([]any{path}, rest...)...) }
}

func byDescriptor(number uintptr, rest ...any) func(*puppet, string) error {
	return func(p *puppet, path string) error {
		return p.try(number, append([]any{p.open(path, unix.O_RDONLY)}, rest...)...)
	}
}

// passing is for a call that the test's filesystem then fails.
func passing(errno unix.Errno, do func(*puppet, string) error) func(*puppet, string) error {
	return func(p *puppet, path string) error { return except(do(p, path), errno) }
}

func reopen(first, then int) func(*puppet, string) error {
	return func(p *puppet, path string) error {
		return p.try(unix.SYS_OPEN, fmt.Sprint("/proc/self/fd/", p.open(path, first)), then)
	}
}

func rename(from, to string, flags int) operation {
	return call(unix.SYS_RENAMEAT2, unix.AT_FDCWD, from, unix.AT_FDCWD, to, flags)
}

func openOrCreateInMirror(p *puppet, path string) error {
	return p.try(unix.SYS_OPEN, remote.Mirror+path, unix.O_RDONLY|unix.O_CREAT, 0o644)
}

func readFile(path string) operation { return call(unix.SYS_OPEN, path, unix.O_RDONLY) }

const (
	accessACL        = "system.posix_acl_access"
	noDumpFlag       = 0x40
	setExtendedFlags = 0x401c5820 // FS_IOC_FSSETXATTR
)

// plainACL is version 2, then the owner's, the group's and the others' entries.
var plainACL = []uint32{2, 6<<16 | 0x01, 0, 4<<16 | 0x04, 0, 4<<16 | 0x20, 0}

var fileChecks = []check{
	onPath("read", "file_open", "read", "file", byPath(unix.SYS_OPEN, unix.O_RDONLY)),
	onPath("list", "", "read", "folder", byPath(unix.SYS_OPEN, unix.O_DIRECTORY)),
	onPath("read an attribute", "inode_getxattr", "read", "file", passing(unix.ENODATA, byPath(unix.SYS_GETXATTR, "user.note", 0, 0))),
	onPath("reopen an O_PATH descriptor", "", "read", "file", reopen(unix.O_PATH, unix.O_RDONLY)),
	onPath("watch", "path_notify", "read", "folder", func(p *puppet, path string) error {
		return p.try(unix.SYS_INOTIFY_ADD_WATCH, p.must(unix.SYS_INOTIFY_INIT), path, unix.IN_CREATE)
	}),
	onPath("read through a symlink", "", "read", "file", func(p *puppet, path string) error {
		link := fmt.Sprint("/w/link", p.pid)
		p.must(unix.SYS_SYMLINK, path, link)
		return readFile(link)(p)
	}, "write /w/link*"),

	changing("write", "", "file", byPath(unix.SYS_OPEN, unix.O_WRONLY)),
	changing("append", "", "file", byPath(unix.SYS_OPEN, unix.O_RDWR|unix.O_APPEND)),
	changing("create", "path_mknod", "new", byPath(unix.SYS_OPEN, unix.O_RDONLY|unix.O_CREAT, 0o644)),
	changing("create through FUSE", "report_create", "new", openOrCreateInMirror),
	story{"O_CREAT on a file that FUSE has yet to look up", "", func(t testing.TB) {
		s := setWith(t, rules{"read /w"}, remote.Stage{Files: map[string]string{"unseen": ""}})
		s.allowed("one that is there", openOrCreateInMirror(s.member(), "/w/unseen"))
		s.refused("one that isn't", openOrCreateInMirror(s.member(), "/w/absent"))
	}},
	changing("O_TRUNC without write access", "", "file", byPath(unix.SYS_OPEN, unix.O_RDONLY|unix.O_TRUNC)),
	changing("truncate", "inode_setattr", "file", byPath(unix.SYS_TRUNCATE, 0)),
	changing("reopen for writing", "", "file", reopen(unix.O_RDONLY, unix.O_WRONLY)),
	changing("unlink", "path_unlink", "file", byPath(unix.SYS_UNLINK)),
	changing("mkdir", "path_mkdir", "new", byPath(unix.SYS_MKDIR, 0o755)),
	changing("rmdir", "path_rmdir", "folder", byPath(unix.SYS_RMDIR)),
	changing("mknod", "", "new", byPath(unix.SYS_MKNOD, unix.S_IFIFO|0o644, 0)),
	changing("symlink", "path_symlink", "new", func(p *puppet, path string) error { return p.try(unix.SYS_SYMLINK, "file", path) }),
	changing("bind a Unix socket", "", "new", func(p *puppet, path string) error {
		return p.try(unix.SYS_BIND, p.must(unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_STREAM), "\x01\x00"+path, 2+len(path))
	}),
	changing("chmod", "", "file", byPath(unix.SYS_CHMOD, 0o600)),
	changing("chmod a folder", "", "folder", byPath(unix.SYS_CHMOD, 0o700)),
	changing("fchmod", "", "file", byDescriptor(unix.SYS_FCHMOD, 0o600)),
	changing("chown", "", "file", byPath(unix.SYS_CHOWN, -1, 1000)),
	changing("fchown", "", "file", byDescriptor(unix.SYS_FCHOWN, -1, 1000)),
	changing("set times", "", "file", byPath(unix.SYS_UTIMES, [4]int64{})),
	changing("touch", "", "file", byDescriptor(unix.SYS_UTIMENSAT, 0, 0, 0)),
	changing("set an attribute", "inode_setxattr", "file", byPath(unix.SYS_SETXATTR, "user.note", "x", 1, 0)),
	changing("remove an attribute", "inode_removexattr", "file", passing(unix.ENODATA, byPath(unix.SYS_REMOVEXATTR, "user.note"))),
	changing("set an ACL", "inode_set_acl", "file", passing(unix.EOPNOTSUPP, byPath(unix.SYS_SETXATTR, accessACL, plainACL, 4*len(plainACL), 0))),
	changing("remove an ACL", "inode_remove_acl", "file", passing(unix.EOPNOTSUPP, byPath(unix.SYS_REMOVEXATTR, accessACL))),
	changing("chattr", "file_ioctl", "file", byDescriptor(unix.SYS_IOCTL, unix.FS_IOC_SETFLAGS, [1]int64{noDumpFlag})),
	changing("chattr by the newer call", "", "file", byDescriptor(unix.SYS_IOCTL, setExtendedFlags, [7]int32{})),

	ruled{
		name: "rename from", hook: "path_rename", given: rules{"write /w/new"}, rule: "write /w/a/file",
		do: rename("/w/a/file", "/w/new", 0), neighbour: rename("/w/b/file", "/w/new", 0),
	},
	ruled{
		name: "rename over", given: rules{"write /w/a/script"}, rule: "write /w/a/file",
		do: rename("/w/a/script", "/w/a/file", 0), neighbour: rename("/w/a/script", "/w/b/file", 0),
	},
	ruled{
		name: "exchange", given: rules{"write /w/a/script"}, rule: "write /w/a/folder",
		do: rename("/w/a/script", "/w/a/folder", unix.RENAME_EXCHANGE), neighbour: rename("/w/a/script", "/w/b/folder", unix.RENAME_EXCHANGE),
	},
	ruled{
		name: "rename a folder", given: rules{"write /w/new", "deny read /**/.env"}, rule: "write /w/a",
		do: rename("/w/a", "/w/new", 0), neighbour: rename("/w/b", "/w/new", 0),
	},
	ruled{
		name: "link from", hook: "path_link", given: rules{"read /w", "write /w/new"}, rule: "write /w/a/file",
		do: call(unix.SYS_LINK, "/w/a/file", "/w/new"), neighbour: call(unix.SYS_LINK, "/w/b/file", "/w/new"),
	},
	onPath("link to", "", "write", "new", func(p *puppet, path string) error { return p.try(unix.SYS_LINK, "/w/a/file", path) }, "write /w/a/file"),

	denied{"a denied file can't be renamed", "", rules{"write /w", "deny read /**/file"}, rename("/w/a/file", "/w/new", 0)},
	denied{"or linked", "", rules{"write /w", "deny read /**/file"}, call(unix.SYS_LINK, "/w/a/file", "/w/new")},
	denied{"or linked by descriptor", "", rules{"write /w", "deny read /**/file"}, func(p *puppet) error {
		return p.try(unix.SYS_LINKAT, p.open("/w/a/file", unix.O_PATH), "", unix.AT_FDCWD, "/w/new", unix.AT_EMPTY_PATH)
	}},
	denied{"a deny pins the folder above it", "", rules{"write /w", "deny read /w/a/file"}, rename("/w/a", "/w/new", 0)},
	denied{"against an exchange too", "", rules{"write /w", "deny read /w/a/file"}, rename("/w/b/file", "/w/a", unix.RENAME_EXCHANGE)},
	denied{"no folder moves under a deny", "", rules{"write /w", "deny write /w/new/file"}, rename("/w/a", "/w/new", 0)},

	story{"O_TMPFILE", "", func(t testing.TB) {
		s := set(t, rules{"read /w", "write /w/a"})
		p := s.member()
		link := func(file uintptr, to string) error {
			return p.try(unix.SYS_LINKAT, unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file), unix.AT_FDCWD, to, unix.AT_SYMLINK_FOLLOW)
		}
		if refusal := s.refused("in a read-only folder", p.try(unix.SYS_OPEN, "/w/b", unix.O_TMPFILE|unix.O_RDWR, 0o644)); !strings.HasPrefix(refusal.Target, "/w/b/") {
			t.Fatal(refusal)
		}
		file := p.open("/w/a", unix.O_TMPFILE|unix.O_RDWR)
		s.names(s.refused("naming it there", link(file, "/w/b/new")), "write /w/b/new", firstRuleLine+1)
		s.allowed("naming it where it was made", link(file, "/w/a/new"))
	}},
	story{"an unlinked file keeps its path", "", func(t testing.TB) {
		s := set(t, rules{"read /w"})
		p := s.member()
		file := fmt.Sprint("/proc/self/fd/", p.open("/w/a/file", unix.O_RDONLY))
		s.trusted().must(unix.SYS_UNLINK, "/w/a/file")
		s.allowed("reading", readFile(file)(p))
		s.names(s.refused("writing", p.try(unix.SYS_OPEN, file, unix.O_WRONLY)), "write /w/a/file", allowLine)
	}},
	free{"a memfd is the workload's own", func(p *puppet) error {
		memory := p.must(unix.SYS_MEMFD_CREATE, "own", 0)
		return errors.Join(p.try(unix.SYS_FTRUNCATE, memory, pageSize), p.try(unix.SYS_OPEN, fmt.Sprint("/proc/self/fd/", memory), unix.O_RDWR),
			p.try(unix.SYS_MMAP, 0, pageSize, unix.PROT_WRITE, unix.MAP_SHARED, memory, 0))
	}},
	free{"a pipe can be reopened", func(p *puppet) error {
		reader, _ := p.pipe()
		return readFile(fmt.Sprint("/proc/self/fd/", reader))(p)
	}},
	free{"stat", call(unix.SYS_STAT, "/w/a/file", [256]byte{})},
}
