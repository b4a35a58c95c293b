package view

import (
	"cmp"
	"path"

	"golang.org/x/sys/unix"
)

// Entry is a path, the folder that Parent gave for it, and what Find gave, if anything.
type Entry struct {
	Path   string
	Folder int
	File   *File
}

// Remove is unlinkat.
func (v *View) Remove(at Entry, flags int) error {
	if !v.Layered(at.Path) {
		return unix.Unlinkat(at.Folder, path.Base(at.Path), flags)
	}
	err := v.removable(at, flags == unix.AT_REMOVEDIR)
	if err == nil && at.File.Source == Layer {
		err = unix.Unlinkat(at.Folder, path.Base(at.Path), flags)
	}
	if err == nil {
		v.hide(at.Path)
	}
	return err
}

// Rename is renameat2. As on an overlay, a folder of the image stays where it is, and mv copies it.
func (v *View) Rename(from, to Entry, flags uint) error {
	if v.Layered(from.Path) != v.Layered(to.Path) {
		return unix.EXDEV
	}
	if v.Layered(from.Path) {
		var err error
		switch {
		case from.Path == to.Path:
			return nil
		case to.File == nil:
		case flags&unix.RENAME_NOREPLACE != 0:
			err = unix.EEXIST
		case flags&unix.RENAME_EXCHANGE != 0:
			err = v.lift(to)
		case originOf(from.File) == originOf(to.File):
			return nil
		default:
			err = v.removable(to, from.File.IsDir())
		}
		if err == nil {
			err = v.lift(from)
		}
		if err != nil {
			return err
		}
	}
	err := unix.Renameat2(from.Folder, path.Base(from.Path), to.Folder, path.Base(to.Path), flags)
	if err == nil && v.Layered(from.Path) {
		v.hide(from.Path)
		v.hide(to.Path)
	}
	return err
}

// lift puts all of a file in the layer, so that it can move.
func (v *View) lift(at Entry) error {
	if at.File.IsDir() && (v.imageHas(at.Path) || v.locate(at.Path).way) {
		return unix.EXDEV
	}
	_, err := v.CopyUp(at.Path, at.File)
	return err
}

// removable makes the checks that the host's kernel can't, since it sees only the layer.
func (v *View) removable(at Entry, asFolder bool) error {
	switch {
	case !at.File.IsDir() && asFolder:
		return unix.ENOTDIR
	case !at.File.IsDir():
		return nil
	case !asFolder:
		return unix.EISDIR
	case v.locate(at.Path).way:
		return unix.EBUSY
	}
	if empty, err := v.Empty(at.Path, at.File); !empty {
		return cmp.Or[error](err, unix.ENOTEMPTY)
	}
	return nil
}

func (v *View) imageHas(name string) bool {
	file, err := v.findInImage(name)
	if err == nil {
		file.Close()
	}
	return err == nil
}

func (v *View) hide(name string) {
	if v.imageHas(name) {
		v.state.Hidden[name] = true
	}
}
