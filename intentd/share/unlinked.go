package share

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/view"
)

// keepUnlinked holds a file whose last name the guest has removed: the host is not told what it has open.
func (s *Server) keepUnlinked(r *request, o object) {
	if n := o.node; n != nil && n.lookups > 0 && len(n.names) == 0 && s.unlinked[n] == nil && len(s.unlinked) < maxUnlinked {
		s.unlinked[n], n.lastPath = r.keep(o.File), o.path
	}
}

func (s *Server) dropUnlinked(n *node) {
	if file := s.unlinked[n]; file != nil {
		file.Close()
		delete(s.unlinked, n)
		n.lastPath = ""
	}
}

// savedFile is a file with no name, which would vanish with this process. Its contents are in unlinkedFolder.
type savedFile struct {
	Node   uint64
	Size   int64
	Source view.Source
}

func (s *Server) unlinkedFolder() string { return filepath.Join(s.config.Dir, "unlinked") }

func (s *Server) savedName(id uint64) string {
	return filepath.Join(s.unlinkedFolder(), strconv.FormatUint(id, 10))
}

func (s *Server) saveUnlinked() (saved []savedFile, err error) {
	if err := errors.Join(os.RemoveAll(s.unlinkedFolder()), os.Mkdir(s.unlinkedFolder(), 0o700)); err != nil {
		return nil, err
	}
	for _, n := range s.table.byID {
		if len(n.names) > 0 || n.identity.Type != unix.S_IFREG {
			continue
		}
		o, found := s.trace(n)
		if !found {
			continue
		}
		if o.nameless {
			saved, err = append(saved, savedFile{n.id, int64(o.Stat.Size), o.Source}), s.saveContents(o)
		}
		if o.Close(); err != nil {
			return nil, fmt.Errorf("save the removed file %q: %w", o.path, err)
		}
	}
	return saved, nil
}

func (s *Server) saveContents(o object) error {
	from, err := s.reopen(o)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(s.savedName(o.node.id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copyWithHoles(to, from, int64(o.Stat.Size)), to.Sync(), to.Close())
}

// loadUnlinked makes a copy, so that the saved one is still as it was if this resume fails.
func (s *Server) loadUnlinked(saved savedFile) error {
	from, err := os.Open(s.savedName(saved.Node))
	if err != nil {
		return err
	}
	defer from.Close()
	n := s.table.byID[saved.Node]
	if size, err := from.Seek(0, io.SeekEnd); err != nil || size != saved.Size || n == nil {
		return errDamaged
	}
	to, err := os.CreateTemp(s.unlinkedFolder(), "")
	if err != nil {
		return err
	}
	defer to.Close()
	if err := errors.Join(os.Remove(to.Name()), copyWithHoles(to, from, saved.Size)); err != nil {
		return err
	}
	held, err := view.Duplicate(int(to.Fd()), saved.Source)
	if err != nil {
		return err
	}
	s.unlinked[n] = held
	modified := unix.NsecToTimespec(n.stamp.Modified)
	err = errors.Join(
		unix.Fchmod(held.Fd, safeMode(uint32(n.stamp.Mode), false)),
		unix.UtimesNano(held.Handle(), []unix.Timespec{modified, modified}),
	)
	s.changed(object{File: held, node: n})
	return err
}

// copyWithHoles costs what a file holds, and not the size that the guest has given it.
func copyWithHoles(to, from *os.File, size int64) error {
	for end := int64(0); end < size; {
		start, err := from.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			break
		}
		if err == nil {
			end, err = from.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			_, err = io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		}
		if err != nil {
			return err
		}
	}
	return to.Truncate(size)
}
