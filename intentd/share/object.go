package share

import (
	"cmp"
	"iter"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/view"
	"github.com/intentd/intentd/refine"
)

// object is a node's file, found again for one request.
type object struct {
	*view.File
	node *node
	path string
	// nameless is set once path no longer leads to the file.
	nameless bool
}

// A permit is the policy's answer about an object.
type permit func(object) error

// anyone lets the guest see a visible file's attributes, as its kernel lets the workload.
func anyone(object) error { return nil }

func (s *Server) mayRead(o object) error {
	return s.admit(refine.Access{Key: refine.Read, Path: o.path})
}

// mayFollow needs no allow rule, since what a link leads to needs its own. But a denied link leads nowhere.
func (s *Server) mayFollow(o object) error {
	read := refine.Access{Key: refine.Read, Path: o.path}
	return cmp.Or(denies(s.policy, read), s.surveyed(read))
}

func denies(policy *refine.Policy, access refine.Access) error {
	if refusal := policy.Refine(access); refusal != nil && refusal.Denied {
		return refusal
	}
	return nil
}

func (s *Server) mayWrite(o object) error {
	if err := s.admit(refine.Access{Key: refine.Write, Path: o.path, Folder: o.IsDir()}); err != nil {
		return err
	}
	if !o.nameless {
		if copied, err := s.view.CopyUp(o.path, o.File); err != nil {
			return err
		} else if copied {
			s.changed(o)
		}
	}
	if !o.Source.Writable() {
		return unix.EROFS
	}
	if o.nameless && o.Stat.Nlink > 0 && !o.IsDir() {
		return unix.ESTALE // It has a name that can't be asked about.
	}
	return nil
}

func (s *Server) admit(access refine.Access) error {
	if refusal := s.policy.Refine(access); refusal != nil {
		return refusal
	}
	return s.surveyed(access)
}

// find returns a node's file, under the first of its present paths that passes the check.
// It is closed when the request ends.
func (s *Server) find(r *request, id uint64, allowed permit) (object, error) {
	n := s.table.byID[id]
	if n == nil {
		return object{}, unix.ESTALE
	}
	var refused error
	for o := range s.sightings(n) {
		err := allowed(o)
		if err == nil {
			r.hold(o.File)
			s.observe(r, n, o.File)
			return o, nil
		}
		o.Close()
		refused = cmp.Or(refused, err)
	}
	return object{}, cmp.Or[error](refused, unix.ESTALE)
}

// sightings yields a node's file under each path that leads to it now. The receiver closes it.
func (s *Server) sightings(n *node) iter.Seq[object] {
	return func(yield func(object) bool) {
		if n == s.table.root {
			if file, err := s.view.Find("/"); err == nil {
				yield(object{File: file, node: n, path: "/"})
			}
			return
		}
		seen := false
		for _, at := range n.names {
			if o, found := s.sight(n, at.path()); found {
				if seen = true; !yield(o) {
					return
				}
			}
		}
		if !seen {
			if o, found := s.trace(n); found {
				yield(o)
			}
		}
	}
}

func (s *Server) sight(n *node, name string) (object, bool) {
	if !path.IsAbs(name) {
		return object{}, false
	}
	file, err := s.view.Find(name)
	if err != nil {
		return object{}, false
	}
	if identityOf(file) != n.identity {
		file.Close()
		return object{}, false
	}
	return object{File: file, node: n, path: name}, true
}

// trace follows a descriptor that is held for a node whose names have all gone, to where the file is now.
func (s *Server) trace(n *node) (object, bool) {
	held := s.held(n)
	if held == nil {
		return object{}, false
	}
	now, err := os.Readlink(held.Handle())
	if err != nil {
		return object{}, false
	}
	if o, found := s.sight(n, now); found {
		return o, true
	}
	last := n.lastPath
	if len(n.names) > 0 {
		last = n.names[0].path()
	}
	if held.Source != view.Image && !strings.HasSuffix(now, " (deleted)") || last == "" {
		return object{}, false // It was moved out of the guest's sight.
	}
	file, err := view.Duplicate(held.Fd, held.Source)
	return object{File: file, node: n, path: last, nameless: true}, err == nil
}
