package view

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/refine"
)

// An image is never written. The first change to one of its files copies that into the actor's layer, a folder that
// is looked in first, and State.Hidden has the names that were removed. The copy keeps the file's identity, so the
// guest can't tell.

// Birth tells the layer's files apart.
type Birth struct {
	Inode uint64
	Time  unix.StatxTimestamp
}

// Origin is the identity that a file is shown with, in place of its own.
type Origin struct {
	Birth
	Major, Minor uint32
}

func originOf(file *File) Origin {
	birth := Birth{Inode: file.Stat.Ino}
	if !file.IsDir() { // An overlay gives a folder a new birth when something beneath it is first written.
		birth.Time = file.Stat.Btime
	}
	return Origin{birth, file.Stat.Dev_major, file.Stat.Dev_minor}
}

func (f *File) disguise() {
	if f.origin == nil {
		return
	}
	f.Stat.Ino, f.Stat.Btime, f.Stat.Dev_major, f.Stat.Dev_minor = f.origin.Inode, f.origin.Time, f.origin.Major, f.origin.Minor
	if f.Source == Image || f.IsDir() { // A folder's count would tell find of too few subfolders.
		f.Stat.Nlink = min(f.Stat.Nlink, 1)
	}
}

func (v *View) openLayer() (err error) {
	if v.state.Hidden == nil {
		v.state.Hidden = map[string]bool{}
	}
	if v.state.Origins == nil {
		v.state.Origins = map[Birth]Origin{}
	}
	if err := os.MkdirAll(v.config.Layer, 0o755); err != nil {
		return err
	}
	if v.layer, err = openTop(v.config.Layer); err != nil {
		return err
	}
	top, err := openBeneath(v.layer, "/", 0, Layer)
	if err != nil {
		return err
	}
	defer top.Close()
	v.state.Origins[originOf(top).Birth] = originOf(top) // It stands for two folders, like any copy.
	return nil
}

// writtenInImage lists the intent's write rules in the system folders, which are otherwise mounted read-only.
func (v *View) writtenInImage(authority refine.Authority) (paths []refine.Path) {
	for _, layer := range authority.Layers {
		for _, rule := range layer.Allow {
			if v.layer != nil && layer.Kind == refine.KindIntent && rule.Key == refine.Write && beneathAny(rule.Path.Base, systemFolders) {
				paths = append(paths, rule.Path)
			}
		}
	}
	return paths
}

// Layered reports whether a path belongs to an image.
func (v *View) Layered(name string) bool { return v.layer != nil && v.locate(name).source == Root }

func (v *View) findLayered(name string) (*File, error) {
	file, err := openBeneath(v.layer, name, 0, Layer)
	if errors.Is(err, unix.ENOENT) {
		return v.findInImage(name)
	}
	if err != nil {
		return nil, err
	}
	if origin, copied := v.state.Origins[originOf(file).Birth]; copied {
		file.origin = &origin
		file.disguise()
	}
	return file, nil
}

// findInImage numbers a file by its path. So each name of a hard link can be changed alone, and a suspended guest
// still knows its files if the image is unpacked anew.
func (v *View) findInImage(name string) (*File, error) {
	for at := name; at != "/" && len(v.state.Hidden) > 0; at = path.Dir(at) {
		if v.state.Hidden[at] {
			return nil, unix.ENOENT
		}
	}
	file, err := openBeneath(v.root, name, 0, Image)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(name))
	file.origin = &Origin{Birth: Birth{Inode: binary.LittleEndian.Uint64(digest[:]) >> 1}}
	file.disguise()
	return file, nil
}

// layerFolder returns a folder of the layer, which it makes in the likeness of the one that the guest sees.
func (v *View) layerFolder(name string) (*File, error) {
	folder, err := openBeneath(v.layer, name, unix.O_DIRECTORY, Layer)
	if !errors.Is(err, unix.ENOENT) {
		return folder, err
	}
	if folder, err = v.Find(name); err != nil {
		return nil, err
	}
	if err = unix.ENOENT; folder.IsDir() {
		err = v.copyUp(name, folder)
	}
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// CopyUp readies a file to be changed, and reports whether it now holds a copy. Only an image's needs one.
func (v *View) CopyUp(name string, file *File) (bool, error) {
	if file.Source != Image {
		return false, nil
	}
	return true, v.copyUp(name, file)
}

func (v *View) copyUp(name string, file *File) error {
	folder, err := v.layerFolder(path.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	base := path.Base(name)
	if err := makeCopy(file, folder.Fd, base); err != nil && (!file.IsDir() || !errors.Is(err, unix.EEXIST)) {
		return err
	}
	made, err := openBeneath(v.layer, name, 0, Layer)
	if err != nil {
		return err
	}
	origin := originOf(file)
	v.state.Origins[originOf(made).Birth] = origin
	if made.Type() != unix.S_IFLNK {
		err = unix.Chmod(made.Handle(), uint32(file.Stat.Mode)&(unix.S_ISVTX|0o777))
	}
	err = cmp.Or(err, copyTimes(file, folder.Fd, base), copyTimes(folder, unix.AT_FDCWD, folder.Handle()+"/."))
	file.Close()
	file.Fd, file.Source, file.origin = made.Fd, Layer, &origin
	return cmp.Or(err, file.Refresh())
}

func copyTimes(from *File, folder int, name string) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: from.Stat.Mtime.Sec, Nsec: int64(from.Stat.Mtime.Nsec)}}
	return unix.UtimesNanoAt(folder, name, times, unix.AT_SYMLINK_NOFOLLOW)
}

func makeCopy(file *File, folder int, name string) error {
	switch file.Type() {
	case unix.S_IFDIR:
		return unix.Mkdirat(folder, name, 0o700)
	case unix.S_IFLNK:
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(file.Fd, "", target)
		if err != nil {
			return err
		}
		return unix.Symlinkat(string(target[:length]), folder, name)
	case unix.S_IFREG:
		return copyContents(file, folder, name)
	default:
		return unix.Mkfifoat(folder, name, 0o600)
	}
}

func copyContents(file *File, folder int, name string) error {
	fd, err := file.Open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	from := os.NewFile(uintptr(fd), name)
	defer from.Close()
	if fd, err = unix.Openat(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600); err != nil {
		return err
	}
	to := os.NewFile(uintptr(fd), name)
	_, err = io.Copy(to, from)
	if err = cmp.Or(err, to.Close()); err != nil {
		_ = unix.Unlinkat(folder, name, 0) // A full disk must not leave half a file in the image's place.
	}
	return err
}
