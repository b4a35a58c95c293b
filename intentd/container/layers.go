package container

import (
	"cmp"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

var outermostFirst = []refine.LayerKind{refine.KindCeiling, refine.KindAncestor, refine.KindIntent}

// restrict returns the terms with another's layers, guards and ceiling files added. It takes nothing out, so the result
// admits no more than the terms did.
func restrict(terms, by lineage.Outline) lineage.Outline {
	terms.Layers = addLayers(terms.Layers, by.Layers)
	terms.Guards = union(terms.Guards, by.Guards)
	terms.CeilingFiles = union(terms.CeilingFiles, by.CeilingFiles)
	return terms
}

// inherited returns the terms as a delegate sees them.
func inherited(terms lineage.Outline) lineage.Outline {
	terms.Layers = slices.Clone(terms.Layers)
	for i := range terms.Layers {
		terms.Layers[i].Kind = seenFromBelow(terms.Layers[i].Kind)
	}
	return terms
}

// Inherited returns an authority as a delegate sees it, so that a refusal says whose it is, and suggests no edit.
func Inherited(authority refine.Authority) refine.Authority {
	authority.Layers = slices.Clone(authority.Layers)
	for i := range authority.Layers {
		authority.Layers[i].Kind = seenFromBelow(authority.Layers[i].Kind)
	}
	return authority
}

func seenFromBelow(kind refine.LayerKind) refine.LayerKind {
	if kind == refine.KindIntent {
		return refine.KindAncestor
	}
	return kind
}

// Own returns the terms without the layers of ceilings and ancestors. They still end when they did, since a ceiling that
// is read again starts its lifetime again.
func Own(terms lineage.Terms) Proposal {
	var own []refine.Layer
	expiry := terms.Authority.Expiry()
	for _, layer := range terms.Authority.Layers {
		if layer.Kind == refine.KindIntent {
			layer.Expires = expiry
			own = append(own, layer)
		}
	}
	return withLayers(terms, own)
}

func withLayers(terms lineage.Terms, layers []refine.Layer) lineage.Terms {
	terms.Authority.Layers = layers
	return terms
}

// addLayers leaves out a layer that one of its kind already says, and for as long.
func addLayers(layers, added []lineage.LayerRef) (kept []lineage.LayerRef) {
	type identity struct {
		kind    refine.LayerKind
		meaning grant.Digest
	}
	seen := map[identity]lineage.LayerRef{}
	for _, layer := range slices.Concat(layers, added) {
		id := identity{layer.Kind, layer.Meaning}
		if same, found := seen[id]; !found || layer.EndsBefore(same) {
			kept, seen[id] = append(kept, layer), layer
		}
	}
	slices.SortStableFunc(kept, func(a, b lineage.LayerRef) int {
		return cmp.Compare(slices.Index(outermostFirst, a.Kind), slices.Index(outermostFirst, b.Kind))
	})
	return kept
}

// packBeside packs a proposal whose outline will be combined with the container's. It leaves out the guards that the
// container has, which are most of them.
func (now current) packBeside(proposal Proposal) (lineage.Outline, error) {
	baseline, held := &proposal.Authority.Baseline, now.terms.Authority.Baseline
	var failure error
	baseline.Deny = without(baseline.Deny, held.Deny, func(rule refine.Rule) string { // Rules hold slices, and don't compare.
		encoded, err := grant.Marshal(rule)
		failure = cmp.Or(failure, err)
		return string(encoded)
	})
	baseline.GitDirs = without(baseline.GitDirs, held.GitDirs, itself)
	outline, err := now.parts.Pack(proposal)
	return outline, cmp.Or(failure, err)
}

func union[T comparable](first, second []T) []T {
	return slices.Concat(first, without(second, first, itself))
}

func itself[T any](value T) T { return value }

// without returns a copy of some values, less those that have the same key as one of the others.
func without[T any, Key comparable](values, others []T, key func(T) Key) []T {
	present := make(map[Key]bool, len(others))
	for _, other := range others {
		present[key(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return present[key(value)] })
}
