package view

import (
	"errors"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// Names visits what may be in a folder, some names more than once. Only those that Find finds are there: the others
// must not reach the guest.
func (v *View) Names(name string, folder *File, visit func(string)) error {
	if !v.locate(name).way {
		if v.Layered(name) {
			return v.layeredNames(name, visit)
		}
		return folder.names(visit)
	}
	for _, top := range []*os.File{v.host, v.root, v.scratch, v.layer} {
		if top == nil {
			continue
		}
		if layer, err := openBeneath(top, name, unix.O_DIRECTORY, Way); err == nil {
			_ = layer.names(visit) // A way need not be readable.
			layer.Close()
		}
	}
	return nil
}

// Empty reports whether Names would visit nothing.
func (v *View) Empty(name string, folder *File) (bool, error) {
	empty := true
	err := v.Names(name, folder, func(string) { empty = false })
	return empty && err == nil, err
}

// layeredNames leaves out what is hidden, so that it also tells whether a folder is empty.
func (v *View) layeredNames(name string, visit func(string)) error {
	if folder, err := v.findInImage(name); err == nil {
		defer folder.Close()
		err := folder.names(func(entry string) {
			if !v.state.Hidden[path.Join(name, entry)] {
				visit(entry)
			}
		})
		if err != nil {
			return err
		}
	}
	if folder, err := openBeneath(v.layer, name, unix.O_DIRECTORY, Layer); err == nil {
		defer folder.Close()
		return folder.names(visit)
	}
	return nil
}

func (f *File) names(visit func(string)) error {
	fd, err := f.Open(unix.O_RDONLY | unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	folder := os.NewFile(uintptr(fd), "")
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(namesAtOnce)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, name := range names {
			visit(name)
		}
	}
}
