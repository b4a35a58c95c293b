package share

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
)

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB |
	unix.IN_CLOSE_WRITE | unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR

// watcher is inotify. Where it can't watch, the guest is told to ask again soon.
type watcher struct {
	file    *os.File // nil if the user has no instance left
	fd      int
	folders map[int32]*node
	limit   int
	// batch numbers the events that are next to be read.
	batch  uint64
	buffer []byte
}

// events is what has happened since the last read.
type events struct {
	entries    map[entry]uint32
	unwatched  []*node
	overflowed bool
}

func newWatcher() *watcher {
	w := &watcher{fd: -1, folders: map[int32]*node{}, batch: 1, buffer: make([]byte, eventBuffer)}
	if fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err == nil {
		w.file, w.fd = os.NewFile(uintptr(fd), "inotify"), fd
	}
	allowed, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	w.limit, _ = strconv.Atoi(string(bytes.TrimSpace(allowed)))
	w.limit = max(w.limit, minUserWatches) / watchShare
	return w
}

// add reports whether every change to the folder will be an event.
func (w *watcher) add(n *node, folder *view.File) bool {
	if n.watch == 0 && len(w.folders) >= w.limit || changesElsewhere(folder) {
		return false
	}
	added, err := unix.InotifyAddWatch(w.fd, folder.Handle(), watchedEvents)
	watch := int32(added)
	if watch != n.watch {
		w.remove(n)
	}
	if other := w.folders[watch]; err != nil || other != nil && other != n {
		return false
	}
	n.watch, w.folders[watch] = watch, n
	return true
}

// changesElsewhere reports whether a folder is on a filesystem that changes without this kernel's knowledge.
func changesElsewhere(folder *view.File) bool {
	var filesystem unix.Statfs_t
	if unix.Fstatfs(folder.Fd, &filesystem) != nil {
		return true
	}
	switch filesystem.Type {
	case unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC,
		unix.CEPH_SUPER_MAGIC, unix.AFS_FS_MAGIC:
		return true
	}
	return false
}

func (w *watcher) remove(n *node) {
	if n.watch != 0 {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(n.watch)) // It has gone already if the folder has.
		delete(w.folders, n.watch)
		n.watch = 0
	}
}

// wait blocks until there are events, and returns false once closed. It is the only method that needs no lock.
func (w *watcher) wait() bool {
	if w.file == nil {
		return false
	}
	conn, err := w.file.SyscallConn()
	return err == nil && conn.Read(func(fd uintptr) bool {
		waiting, err := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		return waiting > 0 || err != nil
	}) == nil
}

func (w *watcher) read() events {
	found := events{entries: map[entry]uint32{}}
	for range maxEventReads {
		count, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			break
		}
		for rest := w.buffer[:count]; len(rest) > 0; {
			event, after, _ := protocol.Take[unix.InotifyEvent](rest)
			w.record(&found, event, string(bytes.TrimRight(after[:event.Len], "\x00")))
			rest = after[event.Len:]
		}
	}
	return found
}

func (w *watcher) record(found *events, event unix.InotifyEvent, name string) {
	switch folder := w.folders[event.Wd]; {
	case event.Mask&unix.IN_Q_OVERFLOW != 0:
		found.overflowed = true
	case folder == nil:
	case event.Mask&unix.IN_IGNORED != 0:
		w.remove(folder)
		found.unwatched = append(found.unwatched, folder)
	case name != "": // What happens to the folder itself is an event of its parent too.
		found.entries[entry{folder, name}] |= event.Mask
	}
}

func (w *watcher) close() {
	if w.file != nil {
		// The kernel takes a grace period of many milliseconds over this, which no caller should wait for.
		go w.file.Close()
		w.fd = -1 // The guest may still forget folders, when the number is another file's.
	}
}
