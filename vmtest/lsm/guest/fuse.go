package main

import (
	"errors"
	"os"

	"github.com/hanwen/go-fuse/v2/fs"
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/vmtest/lsm/remote"
)

// mountMirror shows the root again through FUSE, with no name cached for long.
func mountMirror() error {
	root, err := fs.NewLoopbackRoot("/")
	if err = errors.Join(err, unix.Mknod("/dev/fuse", unix.S_IFCHR|0o600, int(unix.Mkdev(10, 229))), os.Mkdir(remote.Mirror, 0o755)); err != nil {
		return err
	}
	_, err = fs.Mount(remote.Mirror, root, &fs.Options{MountOptions: fuse.MountOptions{DirectMountStrict: true, AllowOther: true}})
	return err
}
