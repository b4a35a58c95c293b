package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// literalHome is the workload's private $HOME when no machine is there to say whose it is.
const literalHome = "/home/workload"

var errNeedsHost = errors.New("only the machine that has the files can tell what this means")

// Literal resolves an intent's text for a server, which hasn't the files: it looks at no disk, and takes each path as it
// is written. What only a disk can tell is left to Settle, and the ceilings are left to the caller. The home is that
// of the container which the intent is for, if there is one.
func Literal(name string, content []byte, workspace, home string) (*Intent, error) {
	if workspace = path.Clean(workspace); !path.IsAbs(workspace) || guestsOwn(workspace) {
		return nil, fmt.Errorf("the workspace can't be %.80q: give the full path of the folder where relative paths start", workspace)
	}
	file, err := intentfile.Read(cmp.Or(name, DefaultFile), content)
	if err == nil {
		err = needsNoHost(file)
	}
	if err != nil {
		return nil, err
	}
	h := emptyHost()
	h.blind, h.now, h.workspace, h.home, h.searcher.onDisk = true, time.Now(), workspace, literalHome, h.onDisk
	if path.IsAbs(home) {
		h.home = path.Clean(home)
	}
	r := &resolver{host: h, file: file, kind: refine.KindIntent}
	intent := &Intent{Content: content, File: file, Workspace: workspace, resolver: r}
	if intent.Layer, err = r.resolve(); err != nil {
		return nil, err
	}
	if intent.Plan, err = r.plan(intent.Layer); err != nil {
		return nil, err
	}
	intent.Layer.Literal = true
	for at := range intent.Plan {
		intent.Plan[at].Layer.Literal = true
	}
	intent.Env, intent.Baseline = r.env, refine.Baseline{Shared: r.shared, Private: r.private()}
	intent.Baseline.Allow = r.baselineAllows(intent.Baseline.Private)
	return intent, r.checkWebHosts(intent.Layer)
}

// needsNoHost refuses what a server could only guess at.
func needsNoHost(file *intentfile.File) error {
	refuse := func(line int, what, instead string) error {
		return &refine.RuleError{File: file.Name, Line: line, Err: fmt.Errorf(
			"%s: %w\n  %s, or use the intentd command with --server", what, errNeedsHost, instead)}
	}
	if named := slices.Concat(file.Use, file.Cache); len(named) > 0 {
		return refuse(named[0].Line, fmt.Sprintf("%q", named[0].Text), "write rules in place of use and cache")
	}
	notHome := func(name string, line int) (string, error) {
		if name == "~" || strings.HasPrefix(name, "~/") {
			return "", refuse(line, fmt.Sprintf("%q", name), "write the path in full")
		}
		return name, nil
	}
	gate, _ := file.Bind(file.Operations) // The resolver reports what is wrong here.
	all := []intentfile.Rules{file.Rules}
	for _, step := range file.Plan {
		all = append(all, step.Rules)
	}
	for _, rules := range all {
		for at, rule := range slices.Concat(rules.Allow, rules.Deny) {
			if _, err := notHome(rule.Text, rule.Line); err != nil {
				return err
			}
			if at < len(rules.Allow) && namesPath(rule) && isBareName(rule.Key, rule.Text) {
				return refuse(rule.Line, fmt.Sprintf("exec %q", rule.Text), "write the program's full path, with no symlink in it")
			}
		}
		if err := (&refine.Layer{Operations: rules.Operations, Gate: gate}).ResolveObjects(notHome); err != nil {
			return err
		}
	}
	return nil
}

// Settle finishes an authority's literal layers on the machine that runs it. It only adds denies: the other names that
// this disk has for what is denied, and those of the baseline, which guard intentd's files and the git repositories.
func Settle(authority refine.Authority, env Environment, image string) (refine.Authority, error) {
	if !slices.ContainsFunc(authority.Layers, func(layer refine.Layer) bool { return layer.Literal }) {
		return authority, nil
	}
	h, err := newHost(Request{Workspace: authority.Workspace, Image: image})
	if err != nil {
		return authority, err
	}
	if h.workspace != authority.Workspace {
		return authority, fmt.Errorf("the workspace %s leads through a symlink on this machine: give %s in its place", authority.Workspace, h.workspace)
	}
	r := &resolver{host: h, file: &intentfile.File{}, kind: refine.KindIntent}
	r.shared, r.path = slices.Clone(authority.Baseline.Shared), h.pathOf(env)
	var allowed []refine.Rule
	for _, layer := range authority.Layers {
		if layer.Literal {
			allowed = append(allowed, layer.Allow...)
		}
	}
	r.share(allowed)

	authority.Layers = slices.Clone(authority.Layers)
	for at, layer := range authority.Layers {
		if layer.Literal {
			d := r.denial()
			authority.Layers[at].Deny = slices.Concat(layer.Deny, d.otherNames(layer.Deny...), d.onLookalikes(layer.Deny...))
		}
	}
	own, err := r.baseline(nil)
	baseline := &authority.Baseline
	baseline.Deny = slices.Concat(baseline.Deny, own.Deny)
	baseline.GitDirs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(baseline.GitDirs, own.GitDirs))))
	return authority, err
}
