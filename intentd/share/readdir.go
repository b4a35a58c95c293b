package share

import (
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
)

func (s *Server) readdirplus(r *request, in fuse.ReadIn, _ []byte) error {
	folder, err := s.find(r, in.NodeId, s.mayRead)
	if err != nil {
		return err
	}
	if !folder.IsDir() {
		return unix.ENOTDIR
	}
	names := func(visit func(string)) error { return s.view.Names(folder.path, folder.File, visit) }
	start, end := len(r.reply), len(r.reply)+int(min(in.Size, relay.MaxData))
	// The guest takes an empty answer for the end of the folder, so this goes on until it has a name to give.
	for position := in.Offset; len(r.reply) == start; {
		items, err := s.listings.next(folder.node, position, names)
		if len(items) == 0 {
			return err
		}
		for _, item := range items {
			padding := protocol.Padding(len(item.name))
			if len(r.reply)+int(unsafe.Sizeof(protocol.DirentPlus{}))+len(item.name)+padding > end {
				return nil
			}
			if dirent, found := s.describe(r, folder, item); found {
				r.reply = append(protocol.Append(r.reply, dirent), item.name...)
				r.reply = append(r.reply, make([]byte, padding)...)
			}
			position = item.position
		}
	}
	return nil
}

// describe returns a name's entry, unless the view has no such file.
func (s *Server) describe(r *request, folder object, item listed) (protocol.DirentPlus, bool) {
	dirent := protocol.DirentPlus{Next: item.position, NameLen: uint32(len(item.name)), Ino: s.attributes(folder.File).Ino}
	if !validName(item.name) {
		dirent.Type = unix.DT_DIR
		return dirent, true
	}
	c, err := folder.child(item.name)
	if err != nil || folder.nameless {
		return dirent, false
	}
	file, err := s.view.Find(c.path)
	if err != nil {
		// A folder that may be read but not searched still has names.
		return dirent, errnoOf(err) == unix.EACCES && !s.view.Mixed(folder.path)
	}
	defer file.Close()
	dirent.Ino, dirent.Type = s.attributes(file).Ino, file.Type()>>12
	dirent.EntryOut, _ = s.introduce(r, c, file) // With no node, it is a plain entry.
	return dirent, true
}
