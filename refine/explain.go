package refine

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// explain turns a refused outcome into words. Only refusals pay for it.
func (p *Policy) explain(result outcome) *Refusal {
	if result.cause == pinnedFolder {
		result.layer, result.rule = p.pinningRule(result.access.Path, result.access.To)
	}
	access := result.access
	refusal := &Refusal{
		Violation: Object, Layer: KindBaseline,
		Action: access.Key.String(), Target: access.Target(), Requested: access.Target(),
	}
	var layer Layer
	if result.layer != baselineLayer {
		layer = p.authority.Layers[result.layer]
		refusal.Layer, refusal.File, refusal.Source, refusal.Intent = layer.Kind, layer.File, layer.Source, layer.Objective
	}
	if result.rule != nil {
		refusal.Denied, refusal.Declared, refusal.Line = true, result.rule.Text, result.rule.Line
	}

	switch result.cause {
	case undeclared:
		p.explainUndeclared(refusal, layer, access)
	case pinnedFolder:
		refusal.Note = "moving this folder to " + access.To + " would change what that rule covers"
	case notInternal:
		refusal.Line, refusal.Declared, refusal.Note = layer.Lines.Constraints, "internal-only", "this address is public"
	case undecidable:
		refusal.Declared, refusal.Note = "nothing", "no rule can allow this"
		if len(access.Path) > MaxPath {
			refusal.Note = fmt.Sprintf("a path longer than %d bytes can't be decided", MaxPath)
		}
	case denied, admitted:
	}
	return refusal
}

func (p *Policy) explainUndeclared(refusal *Refusal, layer Layer, access Access) {
	if access.Key.TakesPath() && access.Key != Procfs && inProcfs(access.Path) {
		*refusal = Refusal{
			Violation: Object, Layer: KindBaseline, Action: refusal.Action, Target: refusal.Target, Requested: refusal.Requested,
			Declared: "the workload's own entries", Note: "no rule can allow more than reading in /proc and /sys",
		}
		return
	}

	if refusal.Declared = declaredUnder(layer, access.Key); refusal.Declared == "" {
		refusal.Violation, refusal.Declared = ExtraCapability, "nothing"
	}
	if refusal.Line = layer.Lines.Keys[access.Key]; refusal.Line == 0 {
		refusal.Line = layer.Lines.Allow
	}
	if layer.Kind == KindIntent {
		refusal.Fix = &Fix{Key: "allow." + access.Key.String(), Value: p.spell(access)}
	}
	refusal.Note = lookalike(layer, access.Path)
}

// declaredUnder lists the first few things that a layer allows under a key.
func declaredUnder(layer Layer, key Key) string {
	var declared []string
	for at := range layer.Allow {
		if rule := &layer.Allow[at]; rule.Key == key && !slices.Contains(declared, rule.spelling()) {
			if len(declared) == maxRulesShown {
				return strings.Join(append(declared, "…"), ", ")
			}
			declared = append(declared, rule.spelling())
		}
	}
	return strings.Join(declared, ", ")
}

func (r *Rule) spelling() string {
	if r.Preset != "" {
		return "use " + r.Preset
	}
	return r.Text
}

// spell writes an access as the rule that allows it.
func (p *Policy) spell(access Access) string {
	workspace := p.authority.Workspace
	switch {
	case access.Key == Listen && access.Peer.Addr.IsUnspecified():
		access.Peer.Addr = netip.Addr{}
		return strings.Replace(access.Target(), "*:", "", 1)
	case !access.Key.TakesPath() || workspace == "" || !Beneath(access.Path, workspace):
		return access.Target()
	case access.Path == workspace:
		return "."
	default:
		return "." + path.Join("/", access.Path[len(workspace):])
	}
}

// lookalike points out a rule that would cover the path if accents were encoded the same way in both.
func lookalike(layer Layer, name string) string {
	if !strings.ContainsFunc(name, func(char rune) bool { return char > '~' }) {
		return ""
	}
	for _, rule := range layer.Allow {
		base := rule.Path.Base
		if base != "" && !Beneath(name, base) && Beneath(norm.NFC.String(name), norm.NFC.String(base)) {
			return fmt.Sprintf("names match as bytes: line %d spells %s, and the path is %s",
				rule.Line, strconv.QuoteToASCII(base), strconv.QuoteToASCII(name))
		}
	}
	return ""
}
