package resolve

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// Load reads and resolves an intent. One that exceeds a ceiling, or a step that exceeds it, is an *ExcessError.
func Load(request Request) (*Intent, error) {
	request.File = cmp.Or(request.File, DefaultFile)
	h, err := newHost(request)
	if err != nil {
		return nil, err
	}
	if request.Workspace != "" && !isFolder(h.workspace) {
		return nil, fmt.Errorf("the workspace %s isn't a folder", request.Workspace)
	}
	intent := &Intent{Source: h.entry(request.File), Content: request.Content, Workspace: h.workspace, Image: request.Image}
	if intent.Content == nil {
		if intent.Content, err = readIntent(request.File); err != nil {
			return nil, err
		}
	}
	if intent.File, err = intentfile.Read(request.File, intent.Content); err != nil {
		return nil, err
	}
	r := &resolver{host: h, file: intent.File, kind: refine.KindIntent}
	if intent.Layer, err = r.resolve(); err != nil {
		return nil, err
	}
	h.intentAllows, h.intentPath = intent.Layer.Allow, r.path
	if intent.Plan, err = r.plan(intent.Layer); err != nil {
		return nil, err
	}
	intent.resolver, intent.Env, intent.Reach = r, r.env, r.reach(intent.Layer)

	var inUse []string
	if intent.Ceilings, inUse, err = h.bound(intent.Layer, intent.Env, request.Ceilings); err != nil {
		return nil, err
	}
	intent.CeilingFiles = inUse[len(inUse)-len(request.Ceilings):]
	intent.Baseline, err = r.baseline(slices.Concat(inUse, []string{intent.Source}))
	err = cmp.Or(err, r.checkWebHosts(intent.Layer))
	intent.Notes = r.notes
	return intent, err
}

// plan resolves each step in the intent's view of the host, and checks that it stays within the intent.
func (r *resolver) plan(intent refine.Layer) (refine.Plan, error) {
	var plan refine.Plan
	for _, step := range r.file.Plan {
		presets, err := r.presetsOf(step, intent)
		if err != nil {
			return nil, err
		}
		layer, err := r.layer(step.Rules, refine.Gate{})
		if err != nil {
			return nil, err
		}
		layer.Kind, layer.Objective, layer.Allow = refine.KindStep, cmp.Or(step.Objective, step.Name), append(layer.Allow, presets...)
		layer.Source = intent.Source
		if err := Within(layer, intent); err != nil {
			return nil, err
		}
		plan = append(plan, refine.Step{Name: step.Name, Needs: step.Needs, Arguments: step.Arguments, Layer: layer})
	}
	return plan, nil
}

// presetsOf returns the intent's rules from the presets that a step uses.
func (r *resolver) presetsOf(step intentfile.Step, intent refine.Layer) ([]refine.Rule, error) {
	var rules []refine.Rule
	for _, name := range step.Use {
		if !slices.ContainsFunc(r.file.Use, func(used intentfile.Name) bool { return used.Text == name.Text }) {
			return nil, &refine.RuleError{
				File: r.file.Name, Line: name.Line, Err: fmt.Errorf("a step can use %q only if the intent does", name.Text),
			}
		}
		for _, rule := range intent.Allow {
			if rule.Line = name.Line; rule.Preset == name.Text {
				rules = append(rules, rule)
			}
		}
	}
	return rules, nil
}

// entry makes a file's name absolute. Its last name may stay a symlink, so that both it and its target get protected.
func (h *host) entry(name string) string {
	folder, base := path.Split(from(h.folder, name))
	return path.Join(h.links.real(folder), base)
}
