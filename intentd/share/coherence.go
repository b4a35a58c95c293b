package share

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/intentd/share/view"
)

// The guest caches for long, so the table mirrors its cache: whatever the host's files are found to differ in
// becomes a notice. The guest's own changes go into the table as they are made, and so cause none.

func (s *Server) followHost() {
	for s.watcher.wait() {
		time.Sleep(eventDelay)
		s.takeEvents()
	}
}

func (s *Server) takeEvents() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	found := s.watcher.read()
	for _, folder := range found.unwatched {
		s.loseFolder(folder)
	}
	for at, mask := range found.entries {
		s.takeEvent(at, mask)
	}
	if found.overflowed {
		s.sweep(true)
	}
	s.watcher.batch++
}

// takeEvent trusts an event over a stamp, since two changes within one tick of the clock leave the same stamp.
func (s *Server) takeEvent(at entry, mask uint32) {
	known := at.folder.children[at.name]
	foreign := known != nil && known.changedIn != s.watcher.batch
	if foreign && mask&(unix.IN_MODIFY|unix.IN_ATTRIB) != 0 {
		s.invalidate(known)
	}
	if s.inPlace(at.folder) && s.recheck(at) && foreign && mask&unix.IN_MOVED_TO != 0 {
		s.arrived(known) // It has been away and come back.
	}
	if mask&(unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE) != 0 && at.folder.changedIn != s.watcher.batch && s.shows(at) {
		s.invalidate(at.folder)
	}
}

// shows reports whether a name is the guest's business: a way's other names come and go unnoticed.
func (s *Server) shows(at entry) bool {
	name := at.path()
	return name != "" && s.view.Claimed(name)
}

// loseFolder deals with a folder that was removed or unmounted. Its number may already be another's.
func (s *Server) loseFolder(n *node) {
	if s.view.Pinned(n.path()) {
		s.arrived(n)
		return
	}
	s.table.disown(n)
	for _, at := range slices.Clone(n.names) {
		s.notices.add(notice{Node: at.folder.id, Name: at.name}, notice{Node: at.folder.id}, notice{Node: n.id})
		s.table.unlink(at)
	}
}

// recheck compares one name with the host's, and reports whether it still leads to the node that it did.
func (s *Server) recheck(at entry) bool {
	name, known := at.path(), at.folder.children[at.name]
	if name == "" || s.table.byID[at.folder.id] == nil {
		return false
	}
	file, err := s.view.Find(name)
	if err == nil {
		defer file.Close()
	}
	if known != nil && err == nil && s.stillIs(known, name, file) {
		if known.stamp != stampOf(file) {
			known.stamp = stampOf(file)
			s.invalidate(known)
		}
		return true
	}

	if known != nil {
		// Dropping a name detaches the mounts beneath it.
		s.notices.add(notice{Node: at.folder.id, Name: at.name, Expire: s.view.Pinned(name)})
		s.invalidate(known)
	} else if err == nil && at.folder.absent[at.name] {
		s.notices.add(notice{Node: at.folder.id, Name: at.name, Expire: true})
		s.table.setAbsent(at, false)
	}
	if known != nil || err == nil {
		s.invalidate(at.folder)
	}
	// A node that the host moved here may be open in the guest, or be its working folder.
	if moved := s.movedTo(at, file); moved != nil && !s.table.full() {
		s.table.link(at, moved)
		moved.stamp = stampOf(file)
		s.arrived(moved)
	} else {
		s.table.unlink(at)
	}
	return false
}

// inPlace reports whether a folder is still at its path. If not, an event will tell, and it is swept if it arrives.
func (s *Server) inPlace(folder *node) bool {
	o, found := s.sight(folder, folder.path())
	if found {
		o.Close()
	}
	return found
}

// arrived catches up with a node that the host has moved: nothing in it could be checked while its path was unknown.
func (s *Server) arrived(n *node) {
	s.invalidate(n)
	if n.isDir() && s.table.byID[n.id] != nil {
		s.watch(n, n.path())
		s.sweepFolder(n, true)
	}
}

// stillIs reports whether a file is the one that a node had under the same name. A folder that mounts hang on can't
// be replaced, so it stands for whichever is there. Devices are numbered anew when the host starts.
func (s *Server) stillIs(n *node, name string, file *view.File) bool {
	now := identityOf(file)
	if now == n.identity {
		return true
	}
	renumbered := n.identity
	renumbered.Device = now.Device
	if now != renumbered && (now.Type != n.identity.Type || !s.view.Pinned(name)) {
		return false
	}
	s.table.identify(n, now)
	s.open.Remove(n)
	s.arrived(n)
	return true
}

// movedTo returns the node that a file already has under another name, if that node can take this one.
func (s *Server) movedTo(at entry, file *view.File) *node {
	if file == nil {
		return nil
	}
	n := s.table.byIdentity[identityOf(file)]
	if n == nil || len(n.names) >= maxHardLinks {
		return nil
	}
	if !n.isDir() {
		return n
	}
	// A bind mount shows one folder in two places, and each needs a node.
	if s.inPlace(n) || n.holds(at.folder) {
		return nil
	}
	// Expiring the old name is not enough: while the guest's kernel has it, a rename from the new one is ESTALE.
	for _, old := range n.names {
		s.notices.add(notice{Node: old.folder.id, Name: old.name, Expire: s.view.Pinned(old.path())}, notice{Node: old.folder.id})
	}
	return n
}

func (s *Server) invalidate(n *node) {
	n.filter = nil
	notices := []notice{{Node: n.id}}
	for _, at := range n.names {
		notices = append(notices, notice{Node: at.folder.id, Name: lockName})
	}
	s.notices.add(notices...)
}

// sweep rechecks all that the guest knows, for when events can't tell. Forced, it also drops every listing.
func (s *Server) sweep(force bool) {
	root := s.table.root
	if file, err := s.view.Find("/"); err == nil {
		force = force || root.stamp != stampOf(file) && root.stamp != stamp{}
		s.table.identify(root, identityOf(file))
		root.stamp = stampOf(file)
		file.Close()
	}
	s.watch(root, "/")
	s.sweepFolder(root, force)
}

func (s *Server) sweepFolder(folder *node, force bool) {
	if force || folder.watch != 0 && s.view.Mixed(folder.path()) && len(folder.children) > 0 {
		s.invalidate(folder)
	}
	for _, name := range slices.Collect(maps.Keys(folder.absent)) {
		s.recheck(entry{folder, name})
	}
	for name, child := range maps.Clone(folder.children) {
		at := entry{folder, name}
		if folder.children[name] != child {
			continue // It has turned up under another name.
		}
		if child.isDir() {
			s.watch(child, at.path())
		}
		if s.recheck(at) && child.isDir() {
			s.sweepFolder(child, force)
		}
	}
}

// watch decides for how long the guest may cache a folder's entries. It comes before they are looked at.
func (s *Server) watch(n *node, name string) {
	n.timeout = unwatchedTimeout
	if name == "" {
		return
	}
	folder := s.view.Live(name)
	if folder == nil {
		if s.view.Source(name) != view.Shared {
			n.timeout = rootTimeout
		}
		return
	}
	defer folder.Close()
	replaced := s.view.Source(name) == view.Shared && identityOf(folder) != n.identity
	if !replaced && s.watcher.add(n, folder) {
		n.timeout = watchedTimeout
	}
}

// observe notes a change that a request comes across before any event tells of it, if one ever does.
func (s *Server) observe(r *request, n *node, file *view.File) {
	if now := stampOf(file); now != n.stamp {
		n.stamp, n.filter = now, nil
		s.notices.add(notice{Node: n.id})
		// A read or a write holds a page that the notice would wait for.
		asks := r.Opcode == protocol.Lookup || r.Opcode == protocol.Getattr || r.Opcode == protocol.Readdirplus
		r.stale = r.stale || asks && file.Type() == unix.S_IFREG && attrTimeout(n, file) != watchedTimeout
	}
}

// changed records the guest's own change to a file.
func (s *Server) changed(o object) {
	if o.node != nil && o.Refresh() == nil {
		s.table.identify(o.node, identityOf(o.File)) // The first write on an overlay makes a copy.
		o.node.stamp, o.node.changedIn = stampOf(o.File), s.watcher.batch
	}
}

// changedFolder records that the guest has added or removed a name.
func (s *Server) changedFolder(c child) {
	s.changed(c.parent)
	if c.folder.filter != nil {
		c.folder.filter.Add([]byte(c.name))
	}
	s.busy = busyFolder{c.folder, c.folder.stamp, s.attributesOut(c.parent)}
}
