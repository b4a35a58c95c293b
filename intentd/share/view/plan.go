package view

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/mounts"
)

// planMounts adds the mounts that the layout needs. Those of the first call also say which private folders are in
// the guest's memory, and that can't change once they hold files.
func (v *View) planMounts() {
	first := len(v.state.Mounts) == 0
	var wanted []mounts.Mount
	if first {
		wanted = v.coverings()
	}
	for _, c := range v.layout.claims {
		if c.source != Shared {
			continue
		}
		if mount, found := v.window(c, first); found {
			wanted = append(wanted, mount)
		}
	}
	for _, written := range v.written {
		if mount, found := v.window(claim{Path: written}, first); found {
			wanted = append(wanted, mount)
		}
	}
	slices.SortStableFunc(wanted, func(a, b mounts.Mount) int { return strings.Compare(a.Path, b.Path) })
	for _, mount := range wanted {
		over := v.mountOver(mount.Path)
		needed := covers(mount) || covers(over)
		// A window that is the private folder itself takes the place of its tmpfs.
		replaced := covers(mount) && slices.Contains(wanted, mounts.Mount{Kind: mounts.SharedFolder, Path: mount.Path})
		if needed && !replaced && over.Path != mount.Path {
			v.state.Mounts, v.mounted[mount.Path] = append(v.state.Mounts, mount), mount
		}
	}

	for _, folder := range mounts.KernelFolders() {
		addWithParents(v.pinned, folder)
	}
	for _, mount := range v.state.Mounts {
		addWithParents(v.pinned, mount.Path)
	}
}

func covers(mount mounts.Mount) bool {
	return mount.Kind == mounts.Private || mount.Kind == mounts.ReadOnly
}

// coverings returns the mounts that hide or protect a part of the host's tree.
func (v *View) coverings() []mounts.Mount {
	var found []mounts.Mount
	for _, folder := range systemFolders {
		if v.typeOf(folder) == unix.S_IFDIR && v.locate(folder).source == Root {
			found = append(found, mounts.Mount{Kind: mounts.ReadOnly, Path: folder})
		}
	}
	for _, c := range v.layout.claims {
		if c.source == Private {
			found = append(found, mounts.Mount{Kind: mounts.Private, Path: c.Base})
		}
	}
	return found
}

// window returns the mount through which a shared path would be seen if it were covered. A file can be replaced and
// a glob can gain matches, so for those it is the folder around them. Later that folder may hold private files.
func (v *View) window(c claim, first bool) (mounts.Mount, bool) {
	kind := v.typeOf(c.Base)
	if !first && kind == unix.S_IFREG {
		return mounts.Mount{Kind: mounts.SharedFile, Path: c.Base}, true
	}
	folder := c.Base
	for ; kind != unix.S_IFDIR && folder != "/"; kind = v.typeOf(folder) {
		folder = path.Dir(folder)
	}
	return mounts.Mount{Kind: mounts.SharedFolder, Path: folder}, first || folder == c.Base
}

// mountOver returns the deepest mount that a path lies in.
func (v *View) mountOver(name string) mounts.Mount {
	for ; ; name = path.Dir(name) {
		if mount, found := v.mounted[name]; found || name == "/" {
			return mount
		}
	}
}

// typeOf returns the S_IFMT bits of what is seen at a path, or 0.
func (v *View) typeOf(name string) uint32 {
	file, err := v.Find(name)
	if err != nil {
		return 0
	}
	defer file.Close()
	return file.Type()
}
