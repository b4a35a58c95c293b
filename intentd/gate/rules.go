package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/intentd/intentd/intentd/approval"
	"github.com/intentd/intentd/refine"
)

// rules is one epoch's authority, compiled.
type rules struct {
	authority  refine.Authority
	operations *refine.OperationPolicy
	mayMint    *approval.Bounds
	files      *refine.Policy
	// denies allows every path and host, so that it answers only for the deny rules.
	denies *refine.Policy
	// mayWrite is set if every layer has a write rule.
	mayWrite bool
}

func compile(authority refine.Authority) (*rules, error) {
	// What the baseline allows is the guest's own /tmp, home and /proc. A server would reach the host's.
	authority.Baseline.Allow = nil
	// A share judges a write to a repository's config, or a submodule's, by its content, which the gate doesn't get to see whole.
	authority.Baseline.Deny = slices.Clone(authority.Baseline.Deny)
	for _, dir := range authority.Baseline.GitDirs {
		for _, name := range []string{"/config", "/modules"} {
			authority.Baseline.Deny = append(authority.Baseline.Deny,
				refine.Rule{Key: refine.Write, Path: refine.Path{Base: dir + name}, Text: "configuration that the host's git obeys"})
		}
	}
	for _, folder := range authority.Baseline.Image {
		authority.Baseline.Deny = append(authority.Baseline.Deny, refine.Rule{
			Key: refine.Read, Path: refine.Path{Base: folder}, Except: authority.Baseline.Shared, Text: "the host's own files at an image's paths",
		})
	}
	files, err := refine.Compile(authority)
	if err != nil {
		return nil, err
	}
	onlyDenies := authority
	onlyDenies.Layers = slices.Clone(authority.Layers)
	for at := range onlyDenies.Layers {
		onlyDenies.Layers[at].Allow = []refine.Rule{
			{Key: refine.Write, Path: refine.Path{Base: "/"}},
			{Key: refine.Connect, Endpoint: refine.Endpoint{Protocols: refine.TCP, LastPort: math.MaxUint16}},
		}
	}
	denies, err := refine.Compile(onlyDenies)
	mayWrite := !slices.ContainsFunc(authority.Layers, func(layer refine.Layer) bool {
		return !slices.ContainsFunc(layer.Allow, func(rule refine.Rule) bool { return rule.Key == refine.Write })
	})
	return &rules{
		authority: authority, operations: refine.CompileOperations(authority), mayMint: approval.BoundsOf(authority),
		files: files, denies: denies, mayWrite: mayWrite,
	}, err
}

// agreed finds a tool's mapping or a server. The outermost layer that lists any, and at the latest the outermost
// intent, fixes it: an inner layer can repeat it, list none and inherit it, or withdraw it by listing only others.
// It returns the layer that fixed or withdrew it.
func agreed[T any, Entry interface {
	*T
	SameAs(*T) bool
}](layers []refine.Layer, lookUp func(*refine.Gate) (entry Entry, listsAny bool)) (entry Entry, by *refine.Layer, withdrawn bool) {
	for at := range layers {
		layer := &layers[at]
		own, listsAny := lookUp(&layer.Gate)
		switch {
		case by == nil && (listsAny || layer.Kind != refine.KindCeiling):
			entry, by = own, layer
		case listsAny && entry == nil && own != nil:
			return nil, by, true
		case listsAny && entry != nil && !entry.SameAs(own):
			return nil, layer, true
		}
	}
	return entry, by, false
}

// tool returns a tool's mapping, and the layer that it comes from. builtin stands in where no layer maps the tool.
func (r *rules) tool(name string, builtin *refine.Tool) (*refine.Tool, *refine.Layer, error) {
	tool, by, withdrawn := agreed(r.authority.Layers, func(gate *refine.Gate) (*refine.Tool, bool) {
		return gate.Tool(name), len(gate.Tools) > 0
	})
	switch {
	case tool != nil:
		return tool, by, nil
	case builtin != nil && !withdrawn:
		return builtin, by, nil
	}
	return nil, nil, by.PlaceRefusal(&refine.Refusal{
		Violation: refine.ExtraCapability, Action: "call", Target: name, Requested: name, Declared: "no such tool",
		Note: "a tool is hidden and refused until it is mapped under tools",
	})
}

func (r *rules) server(name string) (*refine.Server, error) {
	server, by, _ := agreed(r.authority.Layers, func(gate *refine.Gate) (*refine.Server, bool) {
		return gate.Server(name), len(gate.Servers) > 0
	})
	if server == nil {
		return nil, fmt.Errorf("%s declares no server %q under servers", by.File, name)
	}
	return server, nil
}

// declaring counts the layers that have an operation with the token.
func (r *rules) declaring(token string) (layers int) {
	for _, operations := range r.operations.Layers() {
		if operations.Declares(token) {
			layers++
		}
	}
	return layers
}

// offers reports whether a tool is worth listing: whether the authority has anything of the kind that it needs.
func (r *rules) offers(tool *refine.Tool) bool {
	if tool.Object.Token != "" && r.declaring(tool.Object.Token) < len(r.authority.Layers) {
		return false
	}
	writes := slices.ContainsFunc(tool.Arguments, func(argument refine.Argument) bool {
		return argument.Role == refine.RoleWrite && !hasRole(tool, argument.Name, refine.RoleOptional)
	})
	return !writes || r.mayWrite
}

// denied returns the refusal of a deny rule that covers the access.
func (r *rules) denied(access refine.Access) error {
	if refusal := r.denies.Refine(access); refusal != nil && refusal.Denied {
		return refusal
	}
	return nil
}

func (r *rules) checkFile(access refine.Access) error {
	if refusal := r.files.Refine(access); refusal != nil {
		return refusal
	}
	return nil
}

// admit decides actions as if nothing had been spent, and reports whether the store has to be asked as well.
func (r *rules) admit(actions []refine.Action) (needsStore bool, err error) {
	for at := range actions {
		admission, refusal := r.operations.Refine(&actions[at], nil)
		if refusal != nil {
			return false, refusal
		}
		needsStore = needsStore || admission.Counted || admission.Approval != nil
	}
	return needsStore, nil
}
