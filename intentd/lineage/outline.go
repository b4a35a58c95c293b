package lineage

import (
	"slices"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
	"github.com/intentd/intentd/vsockd/grant"
)

// Outline is some Terms with each large part replaced by its digest. Epochs and delegates share those parts, and a
// layer can be handed down without reading it.
type Outline struct {
	Objective    string                `json:"objective"`
	Workspace    string                `json:"workspace"`
	Image        string                `json:"image,omitempty"`
	Env          []intentfile.Variable `json:"env,omitempty"`
	CeilingFiles []string              `json:"ceiling_files,omitempty"`

	// View is what the baseline allows and shows. Guards are what it denies, and all of them hold.
	View   grant.Digest   `json:"view"`
	Guards []grant.Digest `json:"guards,omitempty"`
	Layers []LayerRef     `json:"layers"`
	Plan   grant.Digest   `json:"plan,omitzero"`
	// Steps has the meaning of each step of the plan, in order of name.
	Steps []grant.Digest `json:"steps,omitempty"`
}

// LayerRef is a layer in an outline. Its kind and its expiry are kept out of the part, since only they change when a
// layer is inherited or renewed.
type LayerRef struct {
	Kind    refine.LayerKind `json:"kind"`
	Expires time.Time        `json:"expires,omitzero"`
	Part    grant.Digest     `json:"part"`
	// Meaning is the same for layers that differ only in order, spelling or repetition.
	Meaning grant.Digest `json:"meaning"`
}

// Expiry is that of the terms' authority.
func (o Outline) Expiry() time.Time {
	var earliest LayerRef
	for _, layer := range o.Layers {
		if layer.EndsBefore(earliest) {
			earliest = layer
		}
	}
	return earliest.Expires
}

// EndsBefore reports whether a layer expires, and the other does so later or never.
func (l LayerRef) EndsBefore(other LayerRef) bool {
	return !l.Expires.IsZero() && (other.Expires.IsZero() || l.Expires.Before(other.Expires))
}

// Needs lists the parts that the outline names.
func (o Outline) Needs() []grant.Digest {
	needs := append(slices.Clone(o.Guards), o.View)
	for _, layer := range o.Layers {
		needs = append(needs, layer.Part)
	}
	if len(o.Steps) > 0 {
		needs = append(needs, o.Plan)
	}
	return needs
}
