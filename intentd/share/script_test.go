package share

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
)

const unknownOpcode = 14

var (
	opcodes = append(slices.Sorted(maps.Keys(handlers)), protocol.Lookup, protocol.Rename2, protocol.Forget, protocol.BatchForget, unknownOpcode)

	hostileNames = []string{
		"file", "new", "sub", "other", "file", "new", "sub", "other", "rw", "ro", ".env", "out", "pinned", "key", "outside",
		".git", "HEAD", "hooks", "..", ".", "", "../outside", "out/secret", "/", strings.Repeat("n", maxName+1),
	}
	numbers = []uint64{0, 0, 0, 1, 2, 3, 4, 0o755, 0o6755, unix.S_IFIFO, unix.S_IFREG, unix.S_IFCHR, unix.O_APPEND, pageSize, 1 << 63, 1<<64 - 1}
	lengths = []int{0, protocol.InHeaderSize - 1, protocol.InHeaderSize, protocol.InHeaderSize + 7, 64, 200, relay.MaxMessage, relay.MaxMessage + 1}
)

// script turns bytes into requests, most of them well enough formed to get past the decoder.
type script struct {
	*bytes.Reader
	nodes []uint64
}

func pick[T any](s *script, from []T) T {
	index, _ := s.ReadByte()
	return from[int(index)%len(from)]
}

// oneIn is false once the input has ended.
func (s *script) oneIn(count int) bool {
	value, _ := s.ReadByte()
	return int(value)%count == count-1
}

// frame returns a request, which may have any bytes at all, and may claim a length that is impossible.
func (s *script) frame() []byte {
	message := s.request()
	if s.oneIn(8) {
		raw := message[pick(s, []int{4, 16, protocol.InHeaderSize, protocol.InHeaderSize}):]
		_, _ = s.Read(raw[:min(len(raw), pick(s, []int{1, 8, 24, 96}))])
	}
	if s.oneIn(64) {
		length := pick(s, lengths)
		message = append(message, make([]byte, length)...)[:max(length, protocol.InHeaderSize)]
		binary.LittleEndian.PutUint32(message, uint32(length))
	}
	if in, _, ok := protocol.Take[fuse.FallocateIn](message); ok && in.Opcode == protocol.Fallocate {
		in.Length &= 1<<63 | 1<<16 - 1 // More would fill the disk, which a guest may do.
		protocol.Append(message[:0], in)
	}
	return message
}

func (s *script) request() []byte {
	opcode, node := pick(s, opcodes), pick(s, s.nodes)
	other := func() uint64 { return pick(s, s.nodes) }
	name := func() string { return pick(s, hostileNames) + "\x00" }
	wide := func() uint64 { return pick(s, numbers) }
	narrow := func() uint32 { return uint32(wide()) }
	switch opcode {
	case protocol.Init:
		return encode(opcode, node, fuse.InitIn{Major: protocol.Major + narrow(), Flags: narrow()}, "")
	case protocol.Lookup, protocol.Unlink, protocol.Rmdir:
		return encode(opcode, node, fuse.InHeader{}, name())
	case protocol.Symlink:
		return encode(opcode, node, fuse.InHeader{}, name()+name())
	case protocol.Rename:
		return encode(opcode, node, protocol.RenameIn{Newdir: other()}, name()+name())
	case protocol.Rename2:
		return encode(opcode, node, fuse.RenameIn{Newdir: other(), Flags: narrow() & 7}, name()+name())
	case protocol.Link:
		return encode(opcode, node, fuse.LinkIn{Oldnodeid: other()}, name())
	case protocol.Mkdir:
		return encode(opcode, node, fuse.MkdirIn{Mode: 0o700 | narrow()}, name())
	case protocol.Create:
		return encode(opcode, node, fuse.CreateIn{Mode: narrow()}, name())
	case protocol.Mknod:
		return encode(opcode, node, fuse.MknodIn{Mode: narrow(), Rdev: 1}, name())
	case protocol.Read, protocol.Readdirplus:
		return encode(opcode, node, fuse.ReadIn{Offset: wide(), Size: pageSize ^ narrow()}, "")
	case protocol.Lseek:
		return encode(opcode, node, fuse.LseekIn{Offset: wide(), Whence: narrow()}, "")
	case protocol.Write:
		data := name()
		return encode(opcode, node, fuse.WriteIn{Offset: wide(), Flags: narrow(), Size: uint32(len(data))}, data)
	case protocol.Setattr:
		number, valid := wide(), pick(s, []uint32{1, 2, 4, 8, 16, 32, 0x90, 0x120, 0x1ff})
		return encode(opcode, node, fuse.SetAttrInCommon{Valid: valid, Mode: uint32(number), Size: number, Owner: fuse.Owner{Gid: uint32(number)}}, "")
	case protocol.CopyFileRange:
		return encode(opcode, node, fuse.CopyFileRangeIn{NodeIdOut: other(), OffOut: wide(), Len: ^wide()}, "")
	case protocol.Fallocate:
		return encode(opcode, node, fuse.FallocateIn{Mode: narrow(), Offset: wide(), Length: pageSize ^ wide()}, "")
	case protocol.Fsync, protocol.Fsyncdir:
		return encode(opcode, node, fuse.FsyncIn{FsyncFlags: narrow()}, "")
	case protocol.Forget:
		return encode(opcode, node, fuse.ForgetIn{Nlookup: wide()}, "")
	case protocol.BatchForget:
		one := protocol.Append(nil, protocol.ForgetOne{NodeID: node, Lookups: wide()})
		return encode(opcode, 0, protocol.BatchForgetIn{Count: narrow()}, string(one))
	default:
		return encode(opcode, node, fuse.InHeader{}, "")
	}
}
