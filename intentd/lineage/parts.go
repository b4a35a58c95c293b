package lineage

import (
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Parts holds encoded baselines, layers and plans by their digests.
type Parts map[grant.Digest][]byte

// Pack adds the parts of some terms, and returns their outline.
func (p Parts) Pack(terms Terms) (outline Outline, err error) {
	add := func(part any) grant.Digest {
		encoded, failure := grant.Marshal(part)
		digest := grant.Sum(encoded)
		p[digest], err = encoded, errors.Join(err, failure)
		return digest
	}
	outline = Outline{
		Objective: terms.Objective, Workspace: terms.Authority.Workspace, Image: terms.Image, Env: terms.Env, CeilingFiles: terms.CeilingFiles,
	}
	view := terms.Authority.Baseline
	if len(view.Deny)+len(view.GitDirs) > 0 {
		outline.Guards = []grant.Digest{add(refine.Baseline{Deny: view.Deny, GitDirs: view.GitDirs})}
	}
	view.Deny, view.GitDirs = nil, nil
	outline.View = add(view)

	for _, layer := range terms.Authority.Layers {
		ref := LayerRef{Kind: layer.Kind, Expires: layer.Expires}
		var failure error
		if ref.Meaning, failure = layerMeaning(layer); failure != nil {
			return Outline{}, failure
		}
		layer.Kind, layer.Expires = "", time.Time{}
		ref.Part = add(layer)
		outline.Layers = append(outline.Layers, ref)
	}
	if len(terms.Plan) > 0 {
		outline.Plan = add(terms.Plan)
	}
	if err == nil {
		outline.Steps, err = planMeanings(terms.Plan)
	}
	return outline, err
}

// Unpack returns the terms of an outline. It fails with ErrBroken unless each part is the one named.
func (p Parts) Unpack(outline Outline) (Terms, error) {
	terms := Terms{Objective: outline.Objective, Image: outline.Image, Env: outline.Env, CeilingFiles: outline.CeilingFiles}
	baseline, err := open[refine.Baseline](p, outline.View)
	if err != nil {
		return Terms{}, err
	}
	for _, digest := range outline.Guards {
		guards, err := open[refine.Baseline](p, digest)
		if err != nil {
			return Terms{}, err
		}
		baseline.Deny, baseline.GitDirs = append(baseline.Deny, guards.Deny...), append(baseline.GitDirs, guards.GitDirs...)
	}
	baseline.GitDirs = sortedSet(baseline.GitDirs)
	terms.Authority = refine.Authority{Workspace: outline.Workspace, Baseline: baseline}

	for _, ref := range outline.Layers {
		layer, err := open[refine.Layer](p, ref.Part)
		if err != nil {
			return Terms{}, err
		}
		layer.Kind, layer.Expires = ref.Kind, ref.Expires
		terms.Authority.Layers = append(terms.Authority.Layers, layer)
	}
	if len(outline.Steps) > 0 {
		terms.Plan, err = open[refine.Plan](p, outline.Plan)
	}
	return terms, err
}

func open[T any](parts Parts, digest grant.Digest) (part T, err error) {
	if grant.Sum(parts[digest]) != digest {
		return part, fmt.Errorf("%w: a part of its terms is missing, or differs from the one that was signed", ErrBroken)
	}
	if err := grant.Unmarshal(parts[digest], &part); err != nil {
		return part, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	return part, nil
}
