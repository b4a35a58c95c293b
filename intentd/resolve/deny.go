package resolve

import (
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

func (r *resolver) denial() *denial {
	if r.roots == nil {
		for _, share := range outermost(r.named) {
			r.roots = append(r.roots, share.Base)
		}
	}
	return &denial{
		host: r.host, roots: r.roots, programFolders: r.everyPath(), note: r.note,
		linksFound: map[linkSearch]foundLinks{}, looks: map[string]map[string][]string{}, guarded: map[string]bool{},
	}
}

// deny resolves one deny rule, to a rule for each name of what it covers.
func (r *resolver) deny(d *denial, rule refine.Rule) ([]refine.Rule, error) {
	if !namesPath(rule) {
		return append([]refine.Rule{rule}, onLocalhost(rule)...), nil
	}
	if err := r.doubt(rule); err != nil {
		return nil, err
	}
	var rules []refine.Rule
	for _, text := range readings(rule) {
		more, err := r.denyPath(d, rule, text)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	d.noteDeeper(rule, rules)
	return rules, nil
}

// doubt refuses a deny that looks like a slip, unless its author or the disk says that a name is spelled so.
func (r *resolver) doubt(rule refine.Rule) error {
	if rule.Verbatim {
		return nil
	}
	err := intentfile.DoubtDeny(rule.Key, rule.Text)
	literal, glob := splitGlob(rule.Text)
	if err != nil && literal != "" && !isBareName(rule.Key, rule.Text) && r.has(r.real(r.absolute(r.workspace, literal))) {
		return intentfile.DoubtDeny(rule.Key, "/"+glob)
	}
	return err
}

func (r *resolver) denyPath(d *denial, rule refine.Rule, text string) ([]refine.Rule, error) {
	if isBareName(rule.Key, text) {
		return d.denyProgram(rule, text), nil
	}
	literal, glob, err := r.split(text, true)
	if err != nil {
		return nil, err
	}
	target := refine.Path{Base: r.real(literal), Glob: glob}
	if rule.Path, err = r.enforceable(rule.Key, target, true); err != nil || guestsOwn(target.Base) {
		return []refine.Rule{rule}, err
	}
	if strings.ContainsAny(rule.Text, "[{") && !rule.Verbatim && !r.has(target.String()) {
		r.note(rule, "[ and { are ordinary characters in a path: only *, ? and ** are wildcards")
	}
	return slices.Concat(d.rules(rule, literal, glob), d.onLookalikes(rule), r.behindStandIn(d, rule, text)), nil
}
