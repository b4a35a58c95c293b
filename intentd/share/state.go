package share

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
)

const stateVersion = 1

// savedState follows its version. The names of its fields, and of all beneath them, are the format.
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

// Save writes all that the guest knows, for Restore, which needs Dir too. Serve must have returned.
func (s *Server) Save(w io.Writer) error {
	s.takeEvents()
	s.mu.Lock()
	defer s.mu.Unlock()
	unlinked, err := s.saveUnlinked()
	if err != nil {
		return err
	}
	state := savedState{View: s.view.State(), LastID: s.table.lastID, Notices: s.notices.unconfirmed(), Unlinked: unlinked}
	if s.config.Survey != nil {
		if state.Survey, err = s.config.Survey.MarshalBinary(); err != nil {
			return err
		}
	}
	for _, n := range s.table.byID {
		saved := savedNode{n.id, n.lookups, n.identity, n.stamp, n.lastPath, map[string]uint64{}, slices.Collect(maps.Keys(n.absent))}
		for name, child := range n.children {
			saved.Children[name] = child.id
		}
		state.Nodes = append(state.Nodes, saved)
	}
	return state.encode(w)
}

func (state savedState) encode(w io.Writer) error {
	encoder := gob.NewEncoder(w)
	return errors.Join(encoder.Encode(stateVersion), encoder.Encode(state))
}

func decodeState(r io.Reader) (state savedState, err error) {
	decoder := gob.NewDecoder(r)
	var version int
	if err := decoder.Decode(&version); err != nil {
		return state, err
	}
	if version != stateVersion {
		return state, fmt.Errorf("they are of version %d, and this intentd reads version %d", version, stateVersion)
	}
	err = decoder.Decode(&state)
	return state, err
}

// Restore returns the server of a suspended guest. What has changed on the host since is the first thing that the
// guest is told: see Settle. A saved node is only a path, and gains nothing that the new policy doesn't give.
func Restore(config Config, r io.Reader) (*Server, error) {
	state, err := decodeState(r)
	if err != nil {
		return nil, fmt.Errorf("restore the guest's files: %w", err)
	}
	s, err := newServer(config, state.View)
	if err != nil {
		return nil, err
	}
	if err := s.load(state); err != nil {
		return nil, errors.Join(fmt.Errorf("restore the guest's files: %w", err), s.Close())
	}
	s.start()
	return s, nil
}

var errDamaged = errors.New("the saved state is damaged")

func (s *Server) load(state savedState) error {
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
		if err := s.loadUnlinked(saved); err != nil {
			return err
		}
	}
	return nil
}
