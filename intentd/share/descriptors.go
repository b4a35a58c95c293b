package share

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/view"
)

// openFile is a descriptor that was last used for I/O. It saves an open, and never a check.
type openFile struct {
	*view.File
	access int  // O_RDONLY, O_RDWR, or O_PATH once it serves only to trace the file
	used   bool // since the last look for idle writers
}

func (s *Server) held(n *node) *view.File {
	if file := s.unlinked[n]; file != nil {
		return file
	}
	if open, found := s.open.Peek(n); found {
		return open.File
	}
	return nil
}

// descriptor returns a regular file's descriptor for I/O, which the server keeps.
func (s *Server) descriptor(o object, write bool) (int, error) {
	if open, found := s.open.Get(o.node); found && (open.access == unix.O_RDWR || open.access == unix.O_RDONLY && !write) {
		open.used = open.used || write
		return open.Fd, nil
	}
	if o.Type() != unix.S_IFREG {
		return -1, unix.EINVAL
	}
	flags := unix.O_RDONLY
	if write {
		flags = unix.O_RDWR
	}
	fd, err := s.openObject(o, flags)
	if err != nil {
		return -1, err
	}
	s.keepOpen(o, &view.File{Fd: fd, Source: o.Source}, flags)
	return fd, nil
}

// reopen opens a file for the host's own use, which shows the guest nothing.
func (s *Server) reopen(o object) (*os.File, error) {
	fd, err := s.openObject(o, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), o.path), nil
}

// openObject also serves a file that the guest opened before it lost its permission bits, as git does its objects.
// It takes no more authority than the chmod that the guest could ask for.
func (s *Server) openObject(o object, flags int) (int, error) {
	fd, err := o.Open(flags)
	if !errors.Is(err, unix.EACCES) || s.policy == nil || s.mayWrite(o) != nil {
		return fd, err
	}
	mode := uint32(o.Stat.Mode) &^ unix.S_IFMT
	if unix.Chmod(o.Handle(), mode|unix.S_IRUSR|unix.S_IWUSR) != nil {
		return -1, unix.EACCES
	}
	defer s.changed(o)
	defer unix.Chmod(o.Handle(), mode) //nolint:errcheck // The same call has just succeeded.
	return o.Open(flags)
}

func (s *Server) unnamed(n *node, last entry) {
	if s.held(n) != nil {
		n.lastPath = last.path()
	}
}

func (s *Server) evicted(n *node, file *openFile) {
	file.Close()
	if s.unlinked[n] == nil {
		n.lastPath = ""
	}
}

func (s *Server) keepOpen(o object, file *view.File, access int) {
	s.open.Remove(o.node) // Adding over an entry would not close it.
	o.node.lastPath = o.path
	s.open.Add(o.node, &openFile{file, access, true})
	if access == unix.O_RDWR && !s.writing {
		s.writing = true
		time.AfterFunc(writerIdle, s.closeIdleWriters)
	}
}

// closeIdleWriters stands in for the guest's close, which the host is not told of. While a file is open for writing,
// the host can't run it, and its watchers don't hear that it is complete.
func (s *Server) closeIdleWriters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing = false
	for _, open := range s.open.Values() {
		if open.access != unix.O_RDWR {
			continue
		}
		if !open.used {
			if fd, err := unix.Open(open.Handle(), unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
				open.Close()
				open.Fd, open.access = fd, unix.O_PATH
				continue
			}
		}
		open.used, s.writing = false, true
	}
	if s.writing {
		time.AfterFunc(writerIdle, s.closeIdleWriters)
	}
}
