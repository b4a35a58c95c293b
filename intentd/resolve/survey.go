package resolve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/refine"
)

// Survey does again, with no limit, the searches that a commit cuts short: for repositories, and for the other names of
// what a deny covers. It belongs to one actor or gate, and asks each question once, so that what the workload makes
// later isn't taken for what was there. It is safe for concurrent use.
type Survey struct {
	found atomic.Pointer[findings]

	searching *semaphore.Weighted
	// searcher is kept from the search for links to that for repositories, which walks the same folders.
	searcher *searcher
}

// NewSurvey returns one that has found nothing yet.
func NewSurvey() *Survey { return &Survey{searching: semaphore.NewWeighted(1)} }

// findings never change once they are stored. The names of their fields are part of a suspended actor's format.
type findings struct {
	// Shared, Named and Writable are the shares that all of this holds for.
	Shared, Named, Writable []refine.Path
	// Denies has the rules that each deny comes to.
	Denies map[denied][]refine.Rule
	// Git has the GitDirs and their Deny rules, once they have been searched for.
	Git    refine.Baseline
	HasGit bool
}

type denied struct {
	Key  refine.Key
	Path refine.Path
}

// Complete returns the authority with each deny that bears on reading or, for refine.Write, with all of them. It
// reports whether that adds any.
func (s *Survey) Complete(ctx context.Context, authority refine.Authority, key refine.Key) (refine.Authority, bool, error) {
	if err := s.searching.Acquire(ctx, 1); err != nil {
		return authority, false, err
	}
	defer s.searching.Release(1)
	r, err := surveyor(authority)
	if err != nil {
		return authority, false, err
	}
	found := s.known(r)
	r.searcher = cmp.Or(s.searcher, newSearcher())
	r.searcher.whole = &wholeSearch{ctx, newPathSet(waysInto(found.Named)...)}
	r.hardLinks, s.searcher = newHardLinks(r.searcher), nil

	for _, layer := range authority.Layers {
		found.searchDenies(r, layer.Deny, key)
	}
	if key == refine.Write && !found.HasGit && len(r.writable) > 0 {
		repositories := r.protectRepositories(r.denial())
		found.Git, found.HasGit, err = repositories.baseline(), true, repositories.err
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return authority, false, err
	}
	if s.found.Store(found); key != refine.Write {
		s.searcher = r.searcher
	}
	authority, added := found.addTo(authority)
	return authority, added, nil
}

// surveyor returns a resolver that has got as far as knowing an authority's shares.
func surveyor(authority refine.Authority) (*resolver, error) {
	h := emptyHost()
	h.folder, h.workspace = authority.Workspace, authority.Workspace
	user, err := home.User()
	if err != nil {
		return nil, err
	}
	h.home = h.links.real(user)
	if h.caches, err = h.cachesOf(h.workspace); err != nil {
		return nil, err
	}
	r := &resolver{host: h, shared: authority.Baseline.Shared, named: whole(h.workspace), view: newView(authority.Baseline.Shared, h)}
	for _, layer := range authority.Layers {
		for _, rule := range layer.Allow {
			own := layer.Kind == refine.KindIntent && namesPath(rule) && rule.Preset == "" && !refine.Beneath(rule.Path.Base, h.caches)
			if !own || !r.view.shared.covers(rule.Path.Base) && (rule.Path.Glob == "" || !r.view.skeleton[rule.Path.Base]) {
				continue
			}
			if r.named = append(r.named, rule.Path); rule.Key == refine.Write {
				r.writable = append(r.writable, rule.Path)
			}
		}
	}
	return r, nil
}

// known returns a copy of what has been found, unless the shares have changed since.
func (s *Survey) known(r *resolver) *findings {
	found := &findings{Shared: r.shared, Named: outermost(r.named), Writable: outermost(r.writable), Denies: map[denied][]refine.Rule{}}
	old := s.found.Load()
	if old == nil || !slices.Equal(old.Shared, found.Shared) || !slices.Equal(old.Named, found.Named) {
		s.searcher = nil
		return found
	}
	maps.Copy(found.Denies, old.Denies)
	if slices.Equal(old.Writable, found.Writable) {
		found.Git, found.HasGit = old.Git, old.HasGit
	}
	return found
}

// waysInto returns the shares, and the folders that lead to them.
func waysInto(shares []refine.Path) []refine.Path {
	paths := slices.Clone(shares)
	for _, share := range shares {
		paths = append(paths, exactly(append(slices.Collect(ancestors(share.Base)), share.Base)...)...)
		for matched := range cuts(share.Glob) {
			paths = append(paths, refine.Path{Base: share.Base, Glob: matched, Exact: true})
		}
	}
	return paths
}

// searchDenies leaves out exec, for which a commit's search has no limit.
func (f *findings) searchDenies(r *resolver, denies []refine.Rule, key refine.Key) {
	d := r.denial()
	d.note = func(refine.Rule, string, ...any) {}
	for _, rule := range denies {
		at := denied{rule.Key, rule.Path}
		if _, known := f.Denies[at]; known || rule.Key != refine.Read && rule.Key != key || rule.IsGuard() {
			continue
		}
		clear(d.guarded) // Each rule brings its own guards, since the others may be dropped.
		f.Denies[at] = slices.DeleteFunc(d.otherNames(rule), func(other refine.Rule) bool { return !r.view.reaches(other.Path.Base) })
	}
}

func (f *findings) addTo(authority refine.Authority) (_ refine.Authority, added bool) {
	authority.Layers = slices.Clone(authority.Layers)
	for index, layer := range authority.Layers {
		var more []refine.Rule
		for _, rule := range slices.DeleteFunc(slices.Clone(layer.Deny), refine.Rule.IsGuard) {
			for _, other := range f.Denies[denied{rule.Key, rule.Path}] {
				other.Text, other.Line, other.Preset = rule.Text, rule.Line, rule.Preset
				more = append(more, other)
			}
		}
		authority.Layers[index].Deny = withRules(layer.Deny, more)
		added = added || len(authority.Layers[index].Deny) > len(layer.Deny)
	}
	before, after := authority.Baseline, &authority.Baseline
	after.Deny = withRules(before.Deny, f.Git.Deny)
	after.GitDirs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.GitDirs, f.Git.GitDirs))))
	return authority, added || len(after.Deny) > len(before.Deny) || len(after.GitDirs) > len(before.GitDirs)
}

// withRules adds the rules that aren't there yet. One with exceptions doesn't stand for one with none.
func withRules(rules, more []refine.Rule) []refine.Rule {
	type meaning struct {
		denied
		exceptions int
	}
	seen := map[meaning]bool{}
	all := slices.Clip(rules)
	for index, rule := range slices.Concat(rules, more) {
		means := meaning{denied{rule.Key, rule.Path}, len(rule.Except) + len(rule.ExceptFolders)}
		if index >= len(rules) && !seen[means] {
			all = append(all, rule)
		}
		seen[means] = true
	}
	return all
}

// MarshalBinary saves what has been found. It doesn't wait for a search.
func (s *Survey) MarshalBinary() ([]byte, error) {
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(cmp.Or(s.found.Load(), &findings{}))
	return saved.Bytes(), err
}

// UnmarshalBinary restores it.
func (s *Survey) UnmarshalBinary(saved []byte) error {
	var found findings
	err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&found)
	s.found.Store(&found)
	return err
}
