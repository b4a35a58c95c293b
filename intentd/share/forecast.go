package share

import (
	"github.com/hanwen/go-fuse/v2/fuse"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
)

// busyFolder is the folder that the guest changed last, as it was just after.
type busyFolder struct {
	node       *node
	stamp      stamp
	attributes fuse.AttrOut
}

// noteEmpty starts to keep the names of a folder that the guest has made. It is already watched, so no name that
// the host adds is missed.
func (s *Server) noteEmpty(folder object) {
	if empty, _ := s.view.Empty(folder.path, folder.File); empty {
		folder.node.filter = relay.NoNames()
	}
}

// changes has the requests after which the guest is likely to go on in the same folder.
var changes = map[uint32]bool{
	protocol.Create: true, protocol.Mkdir: true, protocol.Symlink: true, protocol.Link: true, protocol.Rename: true,
	protocol.Unlink: true, protocol.Rmdir: true, protocol.Write: true, protocol.Setattr: true, protocol.CopyFileRange: true,
}

// forecast returns the message to send before a reply, or nil: see [relay.Forecast].
func (s *Server) forecast(r *request) []byte {
	folder := s.busy.node
	if !changes[r.Opcode] || folder == nil || folder.watch == 0 || folder.stamp != s.busy.stamp {
		return nil
	}
	sent, settled := s.notices.settled()
	if !settled {
		return nil
	}
	forecast := relay.Forecast{Folder: folder.id, Notices: sent}
	protocol.Append(forecast.Attributes[:0], s.busy.attributes)
	if folder.filter != nil {
		forecast.Names = *folder.filter
	}
	message := protocol.Append(protocol.Append(nil, fuse.OutHeader{}), forecast)
	protocol.Seal(message, 0, 0)
	return message
}
