package refine

import (
	"slices"

	"github.com/intentd/intentd/refine/automaton"
)

// role is what a pattern's match tells the decision.
type role uint8

const (
	covers        role = iota // The rule covers the path,
	excepts                   // unless it leaves the path alone,
	exceptsFolder             // or leaves alone a folder of that name.
	guards                    // The rule is a guard, which covers the path unless it is a folder.
	namesExactly              // The exec rule names this very file.
	isLoader
	isProcfs
)

// loaderNames are the programs that run any other program handed to them.
var loaderNames = []string{"ld-linux*.so*", "ld-musl-*.so*", "ld-2.*.so", "ld.so"}

// procfsRoots hold what the procfs key governs.
var procfsRoots = []Path{{Base: "/proc"}, {Base: "/sys"}}

func inProcfs(name string) bool {
	return slices.ContainsFunc(procfsRoots, func(root Path) bool { return Beneath(name, root.Base) })
}

// builtIn is the rule of the patterns that every policy has.
var builtIn = placed{Rule: new(Rule), layer: baselineLayer}

type pathPattern struct {
	placed
	role role
}

type pathIndex struct {
	patterns []pathPattern
	matcher  *automaton.Matcher
}

// build tags the patterns just finely enough that paths with the same tags get the same decisions.
func (x *pathIndex) build(rules []placed) {
	type group struct {
		layer int
		key   Key
		deny  bool
		role  role
		only  *Rule // A rule with exceptions is a group of its own.
	}
	tags := map[group]int{}
	var patterns []automaton.Pattern
	add := func(rule placed, role role, paths ...Path) {
		at := group{layer: rule.layer, key: rule.Key, deny: rule.deny, role: role}
		if role != guards && len(rule.Except)+len(rule.ExceptFolders) > 0 {
			at.only = rule.Rule
		}
		if _, known := tags[at]; !known {
			tags[at] = len(tags)
		}
		for _, path := range paths {
			pattern := path.pattern(tags[at])
			// A deny with no exception takes the same away, whatever else matches.
			pattern.Independent = at.deny && at.only == nil && at.key != Procfs
			patterns = append(patterns, pattern)
			x.patterns = append(x.patterns, pathPattern{rule, role})
		}
	}

	add(builtIn, isProcfs, procfsRoots...)
	for _, name := range loaderNames {
		add(builtIn, isLoader, Path{Base: "/", Glob: "**/" + name, Exact: true})
	}
	for _, rule := range rules {
		if rule.deny && rule.IsGuard() {
			add(rule, guards, rule.Path) // There is one for each folder above a deny, so they share a tag.
			continue
		}
		add(rule, covers, rule.Path)
		add(rule, excepts, rule.Except...)
		add(rule, exceptsFolder, rule.ExceptFolders...)
		if rule.Key == Exec && !rule.deny && rule.Path.Glob == "" {
			add(rule, namesExactly, Path{Base: rule.Path.Base, Exact: true})
		}
	}
	x.matcher = automaton.New(patterns)
}

// pathMatches is the patterns that one path matched.
type pathMatches struct {
	index *pathIndex
	found []int32
}

// match appends to a buffer, which can stay on the caller's stack.
func (x *pathIndex) match(name string, buffer []int32) pathMatches {
	return pathMatches{x, x.matcher.Match(name, buffer)}
}

func (m pathMatches) has(role role, rule *Rule) bool {
	return slices.ContainsFunc(m.found, func(at int32) bool {
		return m.index.patterns[at].role == role && m.index.patterns[at].Rule == rule
	})
}
