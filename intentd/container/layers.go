package container

import (
	"cmp"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

var outermostFirst = []refine.LayerKind{refine.KindCeiling, refine.KindAncestor, refine.KindIntent}

// restrict returns the terms with another's layers, baseline denies and ceiling files added. It takes nothing out, so
// the result admits no more than the terms did.
func restrict(terms, by lineage.Terms) (lineage.Terms, error) {
	var err error
	if terms.Authority.Layers, err = addLayers(terms.Authority.Layers, by.Authority.Layers); err != nil {
		return lineage.Terms{}, err
	}
	if terms.Authority.Baseline.Deny, err = union(terms.Authority.Baseline.Deny, by.Authority.Baseline.Deny); err != nil {
		return lineage.Terms{}, err
	}
	terms.Authority.Baseline.GitDirs = sortedUnion(terms.Authority.Baseline.GitDirs, by.Authority.Baseline.GitDirs)
	terms.Authority.Baseline.MoreGitDirs = terms.Authority.Baseline.MoreGitDirs || by.Authority.Baseline.MoreGitDirs
	terms.CeilingFiles = sortedUnion(terms.CeilingFiles, by.CeilingFiles)
	return terms, nil
}

// inherited returns the terms as a delegate sees them.
func inherited(terms lineage.Terms) lineage.Terms {
	layers := slices.Clone(terms.Authority.Layers)
	for i := range layers {
		if layers[i].Kind == refine.KindIntent {
			layers[i].Kind = refine.KindAncestor
		}
	}
	return withLayers(terms, layers)
}

// Own returns the terms without the layers of ceilings and ancestors.
func Own(terms lineage.Terms) Proposal {
	return withLayers(terms, slices.DeleteFunc(slices.Clone(terms.Authority.Layers), func(layer refine.Layer) bool { return layer.Kind != refine.KindIntent }))
}

func withLayers(terms lineage.Terms, layers []refine.Layer) lineage.Terms {
	terms.Authority.Layers = layers
	return terms
}

// addLayers leaves out a layer that one of its kind already says, and for as long.
func addLayers(layers, added []refine.Layer) ([]refine.Layer, error) {
	type identity struct {
		kind    refine.LayerKind
		meaning grant.Digest
	}
	var kept []refine.Layer
	seen := map[identity]refine.Layer{}
	for _, layer := range slices.Concat(layers, added) {
		meaning, err := lineage.Meaning(layer)
		if err != nil {
			return nil, err
		}
		same, found := seen[identity{layer.Kind, meaning}]
		if !found || endsSooner(layer, same) {
			kept, seen[identity{layer.Kind, meaning}] = append(kept, layer), layer
		}
	}
	slices.SortStableFunc(kept, func(a, b refine.Layer) int {
		return cmp.Compare(slices.Index(outermostFirst, a.Kind), slices.Index(outermostFirst, b.Kind))
	})
	return kept, nil
}

func endsSooner(a, b refine.Layer) bool {
	return !a.Expires.IsZero() && (b.Expires.IsZero() || a.Expires.Before(b.Expires))
}

func sortedUnion(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// union compares by encoding, since rules hold slices.
func union(first, second []refine.Rule) ([]refine.Rule, error) {
	var all []refine.Rule
	seen := map[string]bool{}
	for _, rule := range slices.Concat(first, second) {
		encoded, err := grant.Marshal(rule)
		if err != nil {
			return nil, err
		}
		if !seen[string(encoded)] {
			all, seen[string(encoded)] = append(all, rule), true
		}
	}
	return all, nil
}
