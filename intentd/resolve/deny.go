package resolve

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

func (r *resolver) denial() *denial {
	if r.roots == nil {
		for _, share := range outermost(r.named) {
			r.roots = append(r.roots, share.Base)
		}
	}
	return &denial{
		host: r.host, roots: r.roots, programFolders: r.everyPath(), note: r.note,
		looks: map[string]map[string][]string{}, guarded: map[string]bool{},
	}
}

// deny resolves one deny rule, to a rule for each name of what it covers.
func (r *resolver) deny(d *denial, rule refine.Rule) ([]refine.Rule, error) {
	if !namesPath(rule) {
		return []refine.Rule{rule}, nil
	}
	var rules []refine.Rule
	for _, text := range encodings(rule.Text) {
		more, err := r.denyPath(d, rule, text)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	return rules, nil
}

// shellPattern matches a shell's {a,b} and [0-9], and not a name such as [id].
var shellPattern = regexp.MustCompile(`\{[^{}]*,[^{}]*\}|\[\w-\w\]`)

func (r *resolver) denyPath(d *denial, rule refine.Rule, text string) ([]refine.Rule, error) {
	if isBareName(rule.Key, text) {
		var rules []refine.Rule
		for _, name := range slices.Compact([]string{text, strings.ToLower(text)}) {
			literal, glob := splitGlob(name)
			for _, folder := range d.programFolders {
				rules = append(rules, d.rules(rule, path.Join(folder, literal), glob)...)
			}
		}
		return rules, nil
	}
	literal, glob, err := r.split(text, true)
	if err != nil {
		return nil, err
	}
	target := refine.Path{Base: r.real(literal), Glob: glob}
	if rule.Path, err = r.enforceable(rule.Key, target, true); err != nil || guestsOwn(target.Base) {
		return []refine.Rule{rule}, err
	}
	if strings.ContainsAny(rule.Text, "[{") && !r.has(target.String()) {
		if shellPattern.MatchString(rule.Text) {
			return nil, errors.New("only *, ? and ** are wildcards, so this would match nothing: give each choice a rule of its own")
		}
		r.note(rule, "[ and { are ordinary characters in a path: only *, ? and ** are wildcards")
	}
	return append(d.rules(rule, literal, glob), d.onLookalikes(rule)...), nil
}
