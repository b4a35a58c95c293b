package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// Widen adds one allow rule to an authority of one layer. It reads no file again: what was resolved stays as it is.
func Widen(authority refine.Authority, env Environment, image string, key refine.Key, target string) (refine.Authority, error) {
	if len(authority.Layers) != 1 {
		return authority, errors.New("it has been narrowed, so no one file says what it may do\n  re-anchor it to a file instead")
	}
	layer := authority.Layers[0]
	rule, err := intentfile.ParseRule(key, target, false)
	if err != nil {
		return authority, err
	}
	rule.Line = cmp.Or(layer.Lines.Keys[key], layer.Lines.Allow)

	h, err := newHost(Request{Workspace: authority.Workspace, Image: image})
	if err != nil {
		return authority, err
	}
	if home := env.Value("HOME"); slices.Contains(authority.Baseline.Private, home) {
		h.home = home // The container may be somebody else's.
	}
	r := &resolver{host: h, file: &intentfile.File{Name: layer.File}, kind: refine.KindIntent}
	r.shared, r.path = slices.Clone(authority.Baseline.Shared), h.pathOf(env)
	r.share(append(slices.Clone(layer.Allow), rule))
	added, err := r.allow(rule)
	if err != nil {
		return authority, fmt.Errorf("%s %q: %w", key, target, err)
	}
	layer.Allow = slices.Concat(layer.Allow, added)
	if layer.Text != "" { // At the end, so that no line moves.
		layer.Text = fmt.Sprintf("%s\n# added by intentd allow: %s %s\n", strings.TrimSuffix(layer.Text, "\n"), key, refine.Printable(target))
	}
	authority.Layers = []refine.Layer{layer}
	if authority.Baseline, err = r.baseline(nil); err != nil {
		return authority, err
	}
	return authority, stillDenied(authority, added[0])
}

// stillDenied returns the refusal of a rule's own target, if a deny wins over the rule.
func stillDenied(authority refine.Authority, rule refine.Rule) error {
	access := refine.Access{Key: rule.Key, Path: rule.Path.Base, Word: rule.Word, Folder: isFolder(rule.Path.Base)}
	if rule.Key.TakesEndpoint() {
		access.Peer, _ = refine.ParsePeer(rule.Key, rule.Text) // A range has no one target, and then nothing is denied.
	}
	policy, err := refine.Compile(authority)
	if err != nil {
		return err
	}
	if refusal := policy.Refine(access); refusal != nil && refusal.Denied {
		return fmt.Errorf("a deny wins over any allow, so nothing was changed\n%w", refusal)
	}
	return nil
}
