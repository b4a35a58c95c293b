package view

import (
	"errors"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/mounts"
)

// place is what is known of a path without looking at any disk.
type place struct {
	source Source
	// way is set if a folder here could hold files of other sources.
	way bool
	// top is set for the very folder or file that a claim names.
	top bool
}

func (v *View) locate(name string) place {
	best, way := v.layout.locate(name)
	at := place{source: best.source, way: way, top: best.Base == name}
	if at.source == Absent {
		revealed, leads := v.revealed(name)
		if at.way = way || leads; revealed {
			at.source = Public
		}
	}
	return at
}

// Source returns where a file at a path would come from.
func (v *View) Source(name string) Source { return v.locate(name).source }

// Find returns what the guest sees at an absolute, clean path. The caller closes it.
func (v *View) Find(name string) (*File, error) {
	at := v.locate(name)
	if at.way && (at.source == Absent || at.source == Private && !at.top) {
		if folder, err := openBeneath(v.host, name, unix.O_DIRECTORY, Way); err == nil {
			return folder, nil
		}
	}
	file, err := v.findIn(at.source, name)
	if err == nil && at.way && v.Layered(name) && !file.IsDir() { // No link of an image stands in a share's way.
		file.Close()
		file, err = nil, unix.ENOENT
	}
	if errors.Is(err, unix.ENOENT) && at.way && at.source != Shared {
		if file, err = openBeneath(v.scratch, name, unix.O_DIRECTORY, Generated); err != nil {
			return openBeneath(v.host, name, unix.O_DIRECTORY, Way)
		}
	}
	return file, err
}

func (v *View) findIn(source Source, name string) (*File, error) {
	if source == Absent {
		return nil, unix.ENOENT
	}
	if source == Root && v.layer != nil {
		return v.findLayered(name)
	}
	file, err := openBeneath(v.top(source), name, 0, source)
	if err != nil {
		return nil, err
	}
	device := file.Type() == unix.S_IFCHR || file.Type() == unix.S_IFBLK
	if device || source == Public && !v.isPublic(name, file) {
		file.Close()
		return nil, unix.ENOENT
	}
	return file, nil
}

func (v *View) top(source Source) *os.File {
	switch source {
	case Root:
		return v.root
	case Private, Generated:
		return v.scratch
	default:
		return v.host
	}
}

// Parent returns the folder in which to make, remove or rename a path. It carries the path's own source.
func (v *View) Parent(name string) (*File, error) {
	source, folder := v.locate(name).source, path.Dir(name)
	if v.Layered(name) {
		return v.layerFolder(folder)
	}
	// What a tmpfs covers is never written here, so no guest fills the host's disk through it.
	if !source.Writable() || source == Private && v.mountOver(name).Kind == mounts.Private {
		return nil, unix.EROFS
	}
	if source == Private && v.locate(folder).way {
		if err := v.makeScratchFolder(folder); err != nil {
			return nil, err
		}
	}
	return openBeneath(v.top(source), folder, unix.O_DIRECTORY, source)
}

// Live returns the host's folder whose changes show in the guest's folder of that name, or nil if there is none.
func (v *View) Live(folder string) *File {
	if at := v.locate(folder); !at.way && at.source != Shared {
		return nil
	}
	file, _ := openBeneath(v.host, folder, unix.O_DIRECTORY, Way)
	return file
}

func (v *View) makeScratchFolder(name string) error {
	scratch, err := os.OpenRoot(v.config.Scratch)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return scratch.MkdirAll("."+name, 0o755)
}

// Claimed reports whether a file at a path would be seen, if there were one.
func (v *View) Claimed(name string) bool {
	at := v.locate(name)
	return at.way || at.source != Absent && at.source != Private
}

// Mixed reports whether a folder's entries can come from several sources, so that its own attributes don't tell
// when they change.
func (v *View) Mixed(folder string) bool { return folder != "" && v.locate(folder).way }

// Apart reports whether two paths are as if on different filesystems. A folder moved between them would change what
// is watched and seen in it, and a private name for a shared file would stay writable after any narrowing.
func (v *View) Apart(from, to string) bool {
	one, other := v.locate(from), v.locate(to)
	return one.source != other.source || one.source == Private && (one.way || other.way)
}
