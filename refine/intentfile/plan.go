package intentfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/intentd/intentd/refine"
)

var stepName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_.-]*$`)

// readPlan reads a mapping from names to steps, or a list of steps that each have a name.
func readPlan(n node) ([]Step, error) {
	if n.kind == yaml.ScalarNode && !n.empty() {
		return nil, n.errorf("a plan is a mapping from each step's name to its rules")
	}
	if len(n.children) > MaxSteps {
		return nil, errorAt(n.keyLine, "the plan has more than %d steps", MaxSteps)
	}
	steps := map[string]Step{}
	for _, entry := range n.children {
		step, err := readStep(entry, n.kind == yaml.MappingNode)
		if err = cmp.Or(strayDeny(entry), err); err != nil {
			return nil, err
		}
		if first, repeated := steps[step.Name]; repeated {
			return nil, errorAt(step.Line, "line %d already has a step called %q", first.Line, step.Name)
		}
		steps[step.Name] = step
	}
	return order(steps)
}

func readStep(n node, namedByKey bool) (Step, error) {
	step := Step{Line: n.line}
	if namedByKey {
		step.Name, step.Line = n.key, n.keyLine
	}
	step.Lines = refine.Lines{Allow: step.Line}
	needs := func(n node) error {
		names, err := n.texts()
		step.Needs = slices.Compact(slices.Sorted(slices.Values(append(step.Needs, names...))))
		return err
	}
	known := step.Rules.readers().and(readers{
		"objective": into(&step.Objective, readObjective),
		"arguments": into(&step.Arguments, readArguments),
		"use":       into(&step.Use, readPresets),
		"needs":     needs,
		"after":     needs,
	})
	if !namedByKey {
		known["name"] = into(&step.Name, node.text)
	}
	if err := n.fields(known); err != nil {
		return Step{}, err
	}
	if len(step.Name) > maxStepName || !stepName.MatchString(step.Name) {
		return Step{}, errorAt(step.Line, "a step needs a name of up to %d letters, digits, dots and dashes, not %q", maxStepName, step.Name)
	}
	return step, nil
}

func readArguments(n node) (map[string]string, error) {
	entries, err := n.entries()
	if err != nil {
		return nil, err
	}
	arguments := map[string]string{}
	for _, entry := range entries {
		if arguments[entry.key], err = entry.text(); err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

// order puts each step after those it needs, and otherwise by name, so that the file's order doesn't matter.
func order(steps map[string]Step) ([]Step, error) {
	var ordered []Step
	var trail []string
	names, placed := slices.Sorted(maps.Keys(steps)), map[string]bool{}
	var visit func(Step) error
	visit = func(step Step) error {
		if placed[step.Name] {
			return nil
		}
		if start := slices.Index(trail, step.Name); start >= 0 {
			return errorAt(step.Line, "the plan goes in a circle: %s needs %s", strings.Join(trail[start:], " needs "), step.Name)
		}
		trail = append(trail, step.Name)
		for _, name := range step.Needs {
			needed, known := steps[name]
			if !known {
				return errorAt(step.Line, "%s needs an %w", step.Name, unknown("step", name, names))
			}
			if err := visit(needed); err != nil {
				return err
			}
		}
		trail, placed[step.Name], ordered = trail[:len(trail)-1], true, append(ordered, step)
		return nil
	}
	for _, name := range names {
		if err := visit(steps[name]); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}
