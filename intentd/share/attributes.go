package share

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/view"
)

const (
	permissionBits = 0o7777
	setIDBits      = unix.S_ISUID | unix.S_ISGID
	// ioSize is the size that the guest's programs are told to read and write in: each call is a round trip.
	ioSize = 128 << 10
)

// safeMode returns the permission bits that a file may have. A folder's set-group-id bit gives no one's rights away.
func safeMode(mode uint32, folder bool) uint32 {
	if folder {
		return mode & permissionBits
	}
	return mode & permissionBits &^ setIDBits
}

func (s *Server) attributes(file *view.File) fuse.Attr {
	stat := &file.Stat
	attr := fuse.Attr{
		// The guest sees one device. The low half stays the host's, which is what git's index keeps.
		Ino:  stat.Ino ^ uint64(stat.Dev_major)<<52 ^ uint64(stat.Dev_minor)<<40,
		Size: stat.Size, Blocks: stat.Blocks, Blksize: pageSize, Nlink: stat.Nlink,
		Atime: uint64(stat.Atime.Sec), Atimensec: stat.Atime.Nsec,
		Mtime: uint64(stat.Mtime.Sec), Mtimensec: stat.Mtime.Nsec,
		Ctime: uint64(stat.Ctime.Sec), Ctimensec: stat.Ctime.Nsec,
		Mode:  file.Type() | safeMode(uint32(stat.Mode), file.IsDir()),
		Owner: fuse.Owner{Uid: stat.Uid, Gid: stat.Gid},
	}
	if file.Type() == unix.S_IFREG {
		attr.Blksize = ioSize
	}
	// The guest's root has no capabilities, yet stands for a user to whom all of these are open.
	if s.uid == 0 && (file.Source == view.Shared || file.Source == view.Way) {
		attr.Uid = 0
	}
	return attr
}

func (s *Server) attributesOut(o object) fuse.AttrOut {
	out := fuse.AttrOut{Attr: s.attributes(o.File)}
	out.SetTimeout(attrTimeout(o.node, o.File))
	return out
}

func (s *Server) getattr(r *request, in fuse.InHeader, _ []byte) error {
	o, err := s.find(r, in.NodeId, anyone)
	if err != nil {
		return err
	}
	return answer(r, s.attributesOut(o))
}

func (s *Server) statfs(r *request, in fuse.InHeader, _ []byte) error {
	o, err := s.find(r, in.NodeId, anyone)
	if err != nil {
		return err
	}
	var stat unix.Statfs_t
	if err := unix.Fstatfs(o.Fd, &stat); err != nil {
		return err
	}
	return answer(r, fuse.StatfsOut{
		Blocks: stat.Blocks, Bfree: stat.Bfree, Bavail: stat.Bavail, Files: stat.Files, Ffree: stat.Ffree,
		Bsize: uint32(stat.Bsize), Frsize: uint32(stat.Frsize), NameLen: maxName,
	})
}

func (s *Server) setattr(r *request, in fuse.SetAttrIn, _ []byte) error {
	o, err := s.find(r, in.NodeId, s.mayWrite)
	if err != nil {
		return err
	}
	for _, set := range []func(object, *fuse.SetAttrIn) error{s.setOwner, s.setSize, s.setMode, setTimes} {
		if err == nil {
			err = set(o, &in)
		}
	}
	if s.changed(o); o.node == s.busy.node {
		s.busy = busyFolder{} // Its stamp may be the same, within one tick of the clock.
	}
	if err != nil {
		return err
	}
	return answer(r, s.attributesOut(o))
}

// setOwner gives nothing away, even if the caller could.
func (s *Server) setOwner(o object, in *fuse.SetAttrIn) error {
	if uid, set := in.GetUID(); set && uid != s.attributes(o.File).Uid {
		return unix.EPERM
	}
	gid, set := in.GetGID()
	switch {
	case !set || gid == o.Stat.Gid:
		return nil
	case gid != s.gid:
		return unix.EPERM
	default:
		return unix.Fchownat(o.Fd, "", -1, int(gid), unix.AT_EMPTY_PATH)
	}
}

func (s *Server) setSize(o object, in *fuse.SetAttrIn) error {
	size, set := in.GetSize()
	if !set {
		return nil
	}
	if err := s.mayResize(o, size); err != nil {
		return err
	}
	fd, err := s.writer(o)
	if err != nil {
		return err
	}
	return unix.Ftruncate(fd, int64(size))
}

func (s *Server) setMode(o object, in *fuse.SetAttrIn) error {
	mode, set := in.GetMode()
	if !set {
		return nil
	}
	if o.Type() == unix.S_IFLNK {
		return unix.EOPNOTSUPP
	}
	if err := s.guardFor(o.path).Chmod(o.path, o.Type()|mode&permissionBits); err != nil {
		return err
	}
	if err := s.mayClose(o, mode); err != nil {
		return err
	}
	return unix.Chmod(o.Handle(), safeMode(mode, o.IsDir()))
}

func setTimes(o object, in *fuse.SetAttrIn) error {
	if in.Valid&(fuse.FATTR_ATIME|fuse.FATTR_MTIME) == 0 {
		return nil
	}
	choose := func(given, now uint32, seconds uint64, nanoseconds uint32) unix.Timespec {
		switch {
		case in.Valid&now != 0:
			return unix.Timespec{Nsec: unix.UTIME_NOW}
		case in.Valid&given != 0:
			return unix.Timespec{Sec: int64(seconds), Nsec: int64(nanoseconds)}
		default:
			return unix.Timespec{Nsec: unix.UTIME_OMIT}
		}
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, o.Handle(), []unix.Timespec{
		choose(fuse.FATTR_ATIME, fuse.FATTR_ATIME_NOW, in.Atime, in.Atimensec),
		choose(fuse.FATTR_MTIME, fuse.FATTR_MTIME_NOW, in.Mtime, in.Mtimensec),
	}, 0)
}
