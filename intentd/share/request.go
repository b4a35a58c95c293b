package share

import (
	"bytes"
	"errors"
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/refine"
)

// request is one message from the guest, and its answer.
type request struct {
	fuse.InHeader
	message []byte
	// reply starts with room for its header, and has the capacity for the longest message.
	reply []byte
	// later, if set, is slow work that the reply waits for. It runs without the server's lock.
	later func() error
	// stale is set when the guest is about to use cached data that the request found to be old.
	stale bool
	// awaits, if set, is a search after which the request must be tried again. It has changed nothing.
	awaits *stage
	// created is the file that a create has opened.
	created *view.File
	// forecast, if set, is a message that goes just before the reply.
	forecast []byte
	files    []*view.File
}

// hold closes a file when the request ends, unless keep is called.
func (r *request) hold(file *view.File) { r.files = append(r.files, file) }

func (r *request) keep(file *view.File) *view.File {
	r.files = slices.DeleteFunc(r.files, func(held *view.File) bool { return held == file })
	return file
}

func answer[T any](r *request, value T) error {
	r.reply = protocol.Append(r.reply, value)
	return nil
}

type handler func(*Server, *request) error

// with decodes a request's structure, and hands on what follows it.
func with[T any](handle func(*Server, *request, T, []byte) error) handler {
	return func(s *Server, r *request) error {
		in, rest, ok := protocol.Take[T](r.message)
		if !ok {
			return unix.EINVAL
		}
		return handle(s, r, in, rest)
	}
}

// Any other request is answered with ENOSYS, after which the guest's kernel manages without: it opens, flushes and
// locks on its own, and has no extended attributes.
var handlers = map[uint32]handler{
	protocol.Init:          with((*Server).initialize),
	protocol.Lookup:        with((*Server).lookup),
	protocol.Getattr:       with((*Server).getattr),
	protocol.Readlink:      with((*Server).readlink),
	protocol.Statfs:        with((*Server).statfs),
	protocol.Readdirplus:   with((*Server).readdirplus),
	protocol.Read:          with((*Server).read),
	protocol.Lseek:         with((*Server).lseek),
	protocol.Write:         with((*Server).write),
	protocol.Fallocate:     with((*Server).fallocate),
	protocol.CopyFileRange: with((*Server).copyFileRange),
	protocol.Fsync:         with((*Server).fsync),
	protocol.Fsyncdir:      with((*Server).fsync),
	protocol.Setattr:       with((*Server).setattr),
	protocol.Create:        with((*Server).create),
	protocol.Mknod:         with((*Server).mknod),
	protocol.Mkdir:         with((*Server).mkdir),
	protocol.Symlink:       with((*Server).symlink),
	protocol.Link:          with((*Server).link),
	protocol.Unlink:        with((*Server).remove),
	protocol.Rmdir:         with((*Server).remove),
	protocol.Rename:        with((*Server).rename),
	protocol.Rename2:       with((*Server).rename2),
}

// errNoReply is the result of a request that takes none.
var errNoReply = errors.New("no reply")

// carryOut is the one entrance for the guest's bytes.
func (s *Server) carryOut(r *request) error {
	switch r.Opcode {
	case protocol.Symlink, protocol.Link, protocol.Rename, protocol.Rename2:
		if s.config.Rearranging != nil {
			defer s.config.Rearranging()()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		for _, file := range r.files {
			file.Close()
		}
	}()
	switch handle := handlers[r.Opcode]; {
	case r.Opcode == protocol.Forget || r.Opcode == protocol.BatchForget:
		s.forget(r)
		return errNoReply
	case handle == nil:
		return unix.ENOSYS
	case s.policy == nil, s.config.Valid != nil && s.config.Valid() != nil:
		return unix.EACCES
	default:
		s.search.awaited = nil
		err := handle(s, r)
		if err != nil {
			r.awaits = s.search.awaited
		}
		r.forecast = s.forecast(r)
		return err
	}
}

func (s *Server) forget(r *request) {
	if r.Opcode == protocol.Forget {
		in, _, _ := protocol.Take[fuse.ForgetIn](r.message)
		s.table.forget(r.NodeId, in.Nlookup)
		return
	}
	_, rest, ok := protocol.Take[protocol.BatchForgetIn](r.message)
	for ok {
		var one protocol.ForgetOne
		one, rest, ok = protocol.Take[protocol.ForgetOne](rest)
		s.table.forget(one.NodeID, one.Lookups)
	}
}

func (*Server) initialize(r *request, in fuse.InitIn, _ []byte) error {
	if in.Major != protocol.Major {
		return unix.EPROTO
	}
	// Without a writeback cache, a write returns only once the host has it.
	const wanted = fuse.CAP_ASYNC_READ | fuse.CAP_BIG_WRITES | fuse.CAP_MAX_PAGES | fuse.CAP_PARALLEL_DIROPS |
		fuse.CAP_READDIRPLUS | fuse.CAP_CACHE_SYMLINKS | fuse.CAP_EXPLICIT_INVAL_DATA | fuse.CAP_HANDLE_KILLPRIV_V2
	return answer(r, fuse.InitOut{
		Major: protocol.Major, Minor: protocol.Minor, Flags: in.Flags & wanted, TimeGran: 1,
		MaxReadAhead: relay.MaxData, MaxWrite: relay.MaxData, MaxPages: relay.MaxData / pageSize,
		MaxBackground: maxBackground, CongestionThreshold: maxBackground,
	})
}

const pageSize = 4096

// takeString cuts a string off at its NUL.
func takeString(data []byte) (text string, rest []byte, err error) {
	before, rest, found := bytes.Cut(data, []byte{0})
	if !found {
		return "", nil, unix.EINVAL
	}
	return string(before), rest, nil
}

// errnoOf returns what the guest is told of an error.
func errnoOf(err error) unix.Errno {
	if errno, is := errors.AsType[unix.Errno](err); is || err == nil {
		return errno
	}
	if _, refused := errors.AsType[*refine.Refusal](err); refused {
		return unix.EACCES
	}
	return unix.EIO
}
