package resolve

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// resolver resolves one file. What its allow rules share decides what its names mean, so share comes first.
type resolver struct {
	*host
	file *intentfile.File
	kind refine.LayerKind

	shared []refine.Path
	// named is what is shared by the author's own word, and not for a preset. writable is a part of it.
	named, writable []refine.Path
	// roots has the outermost folders of named, once a deny has needed them.
	roots []string
	view  *view
	// path is the guest's PATH.
	path []string
	// before is the presets' extras.before.
	before map[string][]string
	// programFolders is everyPath, once it has been asked for.
	programFolders []string
	env            Environment
	notes          []string
}

func ruleError(file string, rule refine.Rule, err error) error {
	return &refine.RuleError{File: file, Line: rule.Line, Err: fmt.Errorf("%s %q: %w", rule.Key, rule.Text, err)}
}

func (r *resolver) note(rule refine.Rule, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if rule.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", r.file.Name, rule.Line, text)
	}
	if len(r.notes) < maxNotes && !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

// resolve returns the file's layer.
func (r *resolver) resolve() (refine.Layer, error) {
	rules := r.file.Rules
	extras, err := r.extras()
	if err != nil {
		return refine.Layer{}, err
	}
	rules.Allow, r.before = slices.Concat(rules.Allow, extras.allow), extras.before
	r.share(rules.Allow)
	r.setEnv(extras)

	gate, err := r.file.Bind(r.file.Operations)
	if located, ok := errors.AsType[*refine.RuleError](err); ok {
		located.File = r.file.Name
	}
	if err != nil {
		return refine.Layer{}, err
	}
	layer, err := r.layer(rules, gate)
	layer.Kind, layer.Objective, layer.InternalOnly = r.kind, r.file.Objective, r.file.InternalOnly
	if layer.Source = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.file.Text))); len(r.file.Text) <= MaxKeptText {
		layer.Text = r.file.Text
	}
	if r.file.Expires > 0 {
		layer.Expires = r.now.Add(r.file.Expires).UTC()
	}
	return layer, err
}

// share works out the guest's view. A rule that doesn't resolve shares nothing, and layer reports it.
func (r *resolver) share(allow []refine.Rule) {
	r.shared, r.named = append(r.shared, whole(r.workspace)...), whole(r.workspace)
	for _, rule := range allow {
		if !namesPath(rule) || isBareName(rule.Key, rule.Text) {
			continue
		}
		allowed, links, err := r.allowPath(rule)
		if r.shared = append(r.shared, links...); err != nil || !r.fromHost(allowed.Base) || r.image != nil && allowed.Base == "/" {
			continue
		}
		if r.shared = append(r.shared, allowed); rule.Preset != "" {
			continue
		}
		if r.named = append(r.named, allowed); rule.Key == refine.Write {
			r.writable = append(r.writable, allowed)
		}
	}
	r.shared = outermost(r.shared)
	r.view = newView(r.shared, r.host)
	if r.kind != refine.KindCeiling {
		r.intentShares = r.shared
	}
}

func namesPath(rule refine.Rule) bool { return rule.Key.TakesPath() && rule.Word == "" }

func (r *resolver) layer(rules intentfile.Rules, gate refine.Gate) (refine.Layer, error) {
	layer := refine.Layer{File: r.file.Name, Operations: rules.Operations, Gate: gate, Web: rules.Web, Lines: rules.Lines}
	for _, rule := range rules.Allow {
		resolved, err := r.allow(rule)
		if err != nil && rule.Preset == "" { // A preset names more than any one machine has.
			return layer, ruleError(r.file.Name, rule, err)
		}
		layer.Allow = append(layer.Allow, resolved...)
	}
	denial := r.denial()
	denial.namesakes = sync.OnceValue(func() map[string][]string { return r.namesakes(layer.Allow) })
	for _, rule := range rules.Deny {
		resolved, err := r.deny(denial, rule)
		if err != nil {
			return layer, ruleError(r.file.Name, rule, err)
		}
		layer.Deny = append(layer.Deny, resolved...)
	}
	if err := layer.ResolveObjects(r.object); err != nil {
		return layer, err
	}
	return layer, r.sameProgram(layer)
}

// object resolves the path parameter of an operation. It is literal, and it shares nothing.
func (r *resolver) object(name string, line int) (string, error) {
	found, err := r.followAllowed(r.absolute(r.workspace, name))
	if err != nil {
		return "", &refine.RuleError{File: r.file.Name, Line: line, Err: fmt.Errorf("path %q: %w", name, err)}
	}
	return found.target, nil
}
