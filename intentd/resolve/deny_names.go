package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

// denial works out every name that deny rules must cover, for one view of the host.
type denial struct {
	*host
	// roots are the folders that the intent shares, sorted.
	roots []string
	// programFolders are searched for a program's hard links.
	programFolders []string
	// namesakes are the other files that a bare name can mean.
	namesakes  func() map[string][]string
	linksFound map[linkSearch]foundLinks
	// looks has the entries of some folders, by their look.
	looks   map[string]map[string][]string
	guarded map[string]bool
	note    func(rule refine.Rule, format string, args ...any)
}

// pinName gets a guard beside each denied link, and so pins the link's folder. The link's own deny doesn't, if a
// pattern with ** denies that name in every other folder too.
const pinName = ".intentd-pin"

// rules returns a deny rule once for each name of what it covers, and the guards that keep those names honest.
func (d *denial) rules(rule refine.Rule, literal, glob string) []refine.Rule {
	var rules []refine.Rule
	paths := d.closure(rule, d.spellings(literal, glob))
	for _, p := range outermost(paths) {
		rule.Path = p
		rules = append(rules, rule)
	}
	if rule.Key == refine.Read || rule.Key == refine.Write {
		for _, p := range paths {
			if p.Glob == "" && d.readlink(p.Base) != "" {
				p = refine.Path{Base: path.Join(path.Dir(p.Base), pinName), Glob: "*"}
			}
			rules = append(rules, d.guards(rule, p)...)
		}
	}
	return rules
}

// otherNames returns the rules that this disk adds to some that are already resolved.
func (d *denial) otherNames(denies ...refine.Rule) (added []refine.Rule) {
	for _, rule := range denies {
		if !namesPath(rule) || rule.IsGuard() || guestsOwn(rule.Path.Base) {
			continue
		}
		for _, other := range d.rules(rule, rule.Path.Base, rule.Path.Glob) {
			if other.Key != rule.Key || other.Path != rule.Path {
				added = append(added, other)
			}
		}
	}
	return added
}

// closure adds the other names of what some paths cover. What a symlink leads to can hold further links, and those are
// followed as far as they lie in a share.
func (d *denial) closure(rule refine.Rule, paths []refine.Path) []refine.Path {
	written, seen := len(paths), map[refine.Path]bool{}
	for _, p := range paths {
		seen[p] = true
	}
	for i := 0; i < len(paths); i++ {
		var more []refine.Path
		switch p := paths[i]; {
		case i >= written && !d.inShare(p.Base):
		case p.Glob == "":
			more = append(d.hardLinked(rule, p.Base), d.linkedPrograms(rule, p.Base)...)
		default:
			more = d.linkedFrom(rule, p)
		}
		for _, p := range more {
			if !seen[p] {
				seen[p], paths = true, append(paths, p)
			}
		}
	}
	return paths
}

// spellings returns a path's target, and the path as it reads at each symlink on the way.
func (d *denial) spellings(literal, glob string) []refine.Path {
	found, err := follow(literal, d.readlink)
	var paths []refine.Path
	if err == nil {
		paths = append(paths, refine.Path{Base: found.target, Glob: glob})
	}
	// An image may hide a symlink of the host, whose target is shared all the same.
	if onHost := d.links.real(literal); d.image != nil && d.fromHost(onHost) {
		paths = append(paths, refine.Path{Base: onHost, Glob: glob})
	}
	for _, hop := range found.hops {
		if err == nil && (!d.fromHost(hop.link) && !d.inImage(hop.link) || strings.Contains("/"+hop.rest+"/", "/../")) {
			continue
		}
		paths = append(paths, refine.Path{Base: path.Join(hop.link, hop.rest), Glob: glob})
	}
	return paths
}

func (d *denial) hardLinked(rule refine.Rule, name string) []refine.Path {
	others, missing := d.hardLinks.others(name, func() []string {
		if d.inRoot(name) {
			return d.programFolders
		}
		searcher, roots := d.searcher, []string{d.workspace}
		if rule.Key == refine.Exec {
			searcher = d.unlimited()
		}
		if searcher.whole != nil {
			roots = d.roots
		}
		var folders []string
		for _, root := range roots {
			folders = append(folders, searcher.search(root, anyDepth).folders...)
		}
		return folders
	})
	if missing > 0 {
		d.note(rule, "%s has %d more hard links that weren't found: %s", name, missing, furtherLinks(rule))
	}
	paths := make([]refine.Path, len(others))
	for i, other := range others {
		paths[i] = refine.Path{Base: other}
	}
	return paths
}

// furtherLinks says what becomes of the links that a commit misses.
func furtherLinks(rule refine.Rule) string {
	if rule.Key == refine.Read || rule.Key == refine.Write {
		return "a run finds the others in its shares, which check and why don't know of"
	}
	return "deny the others by name"
}

// linkedFrom returns what a pattern covers by way of the symlinks that it matches, or that it passes through.
func (d *denial) linkedFrom(rule refine.Rule, p refine.Path) []refine.Path {
	found := d.linksUnder(rule.Key, p)
	if found.cutAt != "" {
		d.note(rule, "%s is large, so only its upper folders were searched for symlinks that this rule matches: %s", found.cutAt, furtherLinks(rule))
	}
	if len(found.links) == 0 {
		return nil
	}
	var paths []refine.Path
	pattern := newPathSet(p)
	for matched, rest := range cuts(p.Glob) {
		if rest == p.Glob && p.Base == "/" {
			continue // Wherever a link leads, the pattern starts above it.
		}
		set, clue := newPathSet(refine.Path{Base: p.Base, Glob: matched, Exact: true}), longestLiteral(matched)
		for _, link := range found.links {
			if !strings.Contains(link, clue) || !set.covers(link) {
				continue
			}
			target := d.real(link)
			if rest == p.Glob && refine.Beneath(target, p.Base) {
				continue // The pattern covers that already.
			}
			literal, glob := splitGlob(rest)
			file := d.real(target + "/" + literal)
			if glob == "" && rule.Key == refine.Exec && !d.inShare(file) && pattern.covers(file) {
				continue // The root has thousands of these.
			}
			// A file that is denied only for the link's sake needs the link in its place, for the next commit to find.
			// Denying the link by name pins it, with its folders and any link that it leads through.
			if glob == "" && rule.Key != refine.Exec && d.inShare(file) && !pattern.covers(file) && d.has(file) {
				target = link
			}
			paths = append(paths, d.spellings(target+"/"+literal, glob)...)
		}
	}
	return paths
}

// longestLiteral returns a piece of a glob that all its matches hold, which rules most names out quickly.
func longestLiteral(glob string) (longest string) {
	for piece := range strings.FieldsFuncSeq(glob, func(char rune) bool { return char == '*' || char == '?' }) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}
	return longest
}

// cuts yields each way that a glob can be divided at the end of a name. A ** can lie on both sides of the cut.
func cuts(glob string) func(func(matched, rest string) bool) {
	return func(yield func(matched, rest string) bool) {
		for at := range glob {
			switch {
			case strings.HasPrefix(glob[at:], "**") && !yield(glob[:at+2], glob[at:]):
				return
			case glob[at] == '/' && !strings.HasSuffix("/"+glob[:at], "/**") && !yield(glob[:at], glob[at+1:]):
				return
			}
		}
		yield(glob, "")
	}
}

// guards keeps the folders above a denied path plain folders. Were one to become a symlink, the path would lead to
// a file that the rule doesn't cover.
func (d *denial) guards(rule refine.Rule, p refine.Path) []refine.Rule {
	var rules []refine.Rule
	for folder := range ancestors(p.String()) {
		if len(folder) > len(p.Base) || d.guarded[folder] {
			continue
		}
		if folder == "/" || !d.inShare(path.Dir(folder)) && !d.inImage(folder) { // The workload can't replace it.
			break
		}
		d.guarded[folder] = true
		exact := refine.Path{Base: folder, Exact: true}
		rules = append(rules, refine.Rule{
			Key: refine.Write, Path: exact, ExceptFolders: []refine.Path{exact}, Text: rule.Text, Line: rule.Line, Preset: rule.Preset,
		})
	}
	return rules
}

func (d *denial) inShare(name string) bool {
	isRoot := func(folder string) bool {
		_, found := slices.BinarySearch(d.roots, folder)
		return found
	}
	for folder := range ancestors(name) {
		if isRoot(folder) {
			return true
		}
	}
	return isRoot(name)
}
