package share

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
)

const stateVersion = 1

// savedState follows its version, and is followed by the contents of each file in Unlinked.
type savedState struct {
	View     view.State
	Survey   []byte
	LastID   uint64
	Nodes    []savedNode
	Notices  []notice
	Unlinked []savedFile
}

type savedNode struct {
	ID, Lookups uint64
	Identity    identity
	Stamp       stamp
	LastPath    string
	Children    map[string]uint64
	Absent      []string
}

// savedFile is a file with no name, which would vanish with this process.
type savedFile struct {
	Node   uint64
	Size   int64
	Source view.Source
}

// Save writes all that the guest knows, for Restore. Serve must have returned.
func (s *Server) Save(w io.Writer) error {
	s.takeEvents()
	s.mu.Lock()
	defer s.mu.Unlock()
	state := savedState{View: s.view.State(), LastID: s.table.lastID, Notices: s.notices.unconfirmed()}
	if s.config.Survey != nil {
		var err error
		if state.Survey, err = s.config.Survey.MarshalBinary(); err != nil {
			return err
		}
	}
	var contents []io.Reader
	for _, n := range s.table.byID {
		saved := savedNode{n.id, n.lookups, n.identity, n.stamp, n.lastPath, map[string]uint64{}, slices.Collect(maps.Keys(n.absent))}
		for name, child := range n.children {
			saved.Children[name] = child.id
		}
		state.Nodes = append(state.Nodes, saved)

		held := s.held(n)
		if held == nil || len(n.names) > 0 || held.Refresh() != nil || held.Type() != unix.S_IFREG {
			continue
		}
		o, found := s.trace(n)
		if !found {
			continue
		}
		defer o.Close()
		if !o.nameless {
			continue
		}
		file, err := s.reopen(o)
		if err != nil {
			return fmt.Errorf("save the removed file %q: %w", o.path, err)
		}
		defer file.Close()
		size := int64(o.Stat.Size)
		state.Unlinked = append(state.Unlinked, savedFile{n.id, size, o.Source})
		contents = append(contents, io.NewSectionReader(file, 0, size))
	}

	encoder := gob.NewEncoder(w)
	if err := errors.Join(encoder.Encode(stateVersion), encoder.Encode(state)); err != nil {
		return err
	}
	for index, content := range contents {
		if _, err := io.CopyN(w, content, state.Unlinked[index].Size); err != nil {
			return fmt.Errorf("save a removed file: %w", err)
		}
	}
	return nil
}

// Restore returns the server of a suspended guest. What has changed on the host since is the first thing that the
// guest is told: see Settle. A saved node is only a path, and gains nothing that the new policy doesn't give.
func Restore(config Config, r io.Reader) (*Server, error) {
	stream := bufio.NewReader(r) // It keeps the decoder from reading ahead.
	decoder := gob.NewDecoder(stream)
	var version int
	var state savedState
	err := decoder.Decode(&version)
	if err == nil && version != stateVersion {
		err = fmt.Errorf("they are of version %d, and this intentd reads version %d", version, stateVersion)
	}
	if err == nil {
		err = decoder.Decode(&state)
	}
	if err != nil {
		return nil, fmt.Errorf("restore the guest's files: %w", err)
	}
	s, err := newServer(config, state.View)
	if err != nil {
		return nil, err
	}
	if err := s.load(state, stream); err != nil {
		return nil, errors.Join(fmt.Errorf("restore the guest's files: %w", err), s.Close())
	}
	s.start()
	return s, nil
}

var errDamaged = errors.New("the saved state is damaged")

func (s *Server) load(state savedState, contents io.Reader) error {
	if s.config.Survey != nil && state.Survey != nil && s.config.Survey.UnmarshalBinary(state.Survey) != nil {
		return errDamaged
	}
	t := s.table
	t.lastID = state.LastID
	for _, saved := range state.Nodes {
		n := t.root
		if saved.ID != protocol.RootID {
			n = t.insert(&node{id: saved.ID, lookups: saved.Lookups, identity: saved.Identity, lastPath: saved.LastPath})
		}
		n.stamp = saved.Stamp
	}
	for _, saved := range state.Nodes {
		folder := t.byID[saved.ID]
		for name, id := range saved.Children {
			child := t.byID[id]
			if child == nil || child == t.root || !validName(name) || !folder.isDir() || child.holds(folder) {
				return errDamaged
			}
			t.link(entry{folder, name}, child)
		}
		for _, name := range saved.Absent {
			if !validName(name) {
				return errDamaged
			}
			t.setAbsent(entry{folder, name}, true)
		}
	}
	s.notices.add(state.Notices...)
	for _, saved := range state.Unlinked {
		if err := s.loadUnlinked(saved, contents); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) loadUnlinked(saved savedFile, contents io.Reader) error {
	n := s.table.byID[saved.Node]
	if n == nil {
		return errDamaged
	}
	file, err := os.CreateTemp(s.config.Dir, "unlinked")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if _, err := io.CopyN(file, contents, saved.Size); err != nil {
		return err
	}
	held, err := view.Duplicate(int(file.Fd()), saved.Source)
	if err != nil {
		return err
	}
	s.unlinked[n] = held
	modified := unix.NsecToTimespec(n.stamp.Modified)
	err = errors.Join(
		unix.Fchmod(held.Fd, safeMode(uint32(n.stamp.Mode), false)),
		unix.UtimesNano(held.Handle(), []unix.Timespec{modified, modified}),
	)
	s.changed(object{File: held, node: n})
	return err
}
