package unpack

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// create makes an entry in the parent, where there is nothing, or where a folder meets a folder.
func (t *Tree) create(name string, header *tar.Header, content io.Reader) error {
	base, mode := path.Base(name), fs.FileMode(header.Mode).Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		if err := t.parent.Mkdir(base, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		t.times[name] = header.ModTime
		return t.parent.Chmod(base, mode|0o700) // Its owner has to fill it, serve it and prune it.
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		return t.createFile(base, mode|0o400, header, content)
	case tar.TypeSymlink:
		t.last.spelled = ""
		return t.parent.Symlink(header.Linkname, base)
	case tar.TypeLink:
		target, err := t.locate(header.Linkname)
		if t.last.spelled = ""; err == nil { // It may be a link to a symlink.
			err = t.root.Link(target, name)
		}
		if err != nil {
			return fmt.Errorf("can't link it to %q: %s", header.Linkname, withoutPath(err).Error())
		}
		return nil
	case tar.TypeFifo:
		return t.createFifo(base, mode)
	case tar.TypeChar, tar.TypeBlock:
		return nil
	default:
		return fmt.Errorf("its type, %q, isn't one that a layer can have", header.Typeflag)
	}
}

func (t *Tree) createFile(base string, mode fs.FileMode, header *tar.Header, content io.Reader) error {
	// Its whole size is charged first, since the holes of a sparse file aren't in the stream. What is, is charged as read.
	before := t.used.Bytes
	if err := t.spend(header.Size, 0); err != nil {
		return err
	}
	t.used.Bytes = before
	file, err := t.parent.OpenFile(base, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, t.buffer)
	t.used.Bytes = max(t.used.Bytes, before+header.Size)
	return cmp.Or(err, file.Chmod(mode), file.Close(), t.parent.Chtimes(base, header.ModTime, header.ModTime))
}

func (t *Tree) createFifo(base string, mode fs.FileMode) error {
	folder, err := t.parent.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Mkfifoat(int(folder.Fd()), base, uint32(mode))
}
