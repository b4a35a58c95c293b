package lineage

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

const recordDomain grant.Domain = "record"

// Record is all that was signed about one container.
type Record struct {
	Links []Link `json:"links"`
	// Parts has each part that an epoch names.
	Parts Parts `json:"parts"`
	// Snapshots has the sealed record of each suspended actor.
	Snapshots map[string][]byte `json:"snapshots,omitempty"`
}

// Audit is what a record proves.
type Audit struct {
	Signer string `json:"signer"`
	// Objective, Expires and Proofs are those of the last epoch that granted anything.
	Objective   string       `json:"objective"`
	Expires     time.Time    `json:"expires,omitzero"`
	Transitions []Transition `json:"transitions"`
	Proofs      []Proof      `json:"proofs,omitempty"`
	// Snapshots names the actors whose snapshot records verify.
	Snapshots []string `json:"snapshots,omitempty"`
}

// Needs lists the parts that a record of the history must have. It passes over a damaged link, which Verify reports.
func (h History) Needs(links []Link) []grant.Digest {
	needed := map[grant.Digest]bool{}
	for i, transition := range h.Transitions {
		if outline, err := transition.OpenOutline(links[i].Terms); err == nil {
			for _, digest := range outline.Needs() {
				needed[digest] = true
			}
		}
	}
	return slices.Collect(maps.Keys(needed))
}

// Export seals the record as a whole, so that nothing can be cut from its end either.
func (r Record) Export(key ed25519.PrivateKey) ([]byte, error) {
	return grant.Seal(key, recordDomain, r)
}

// VerifyExport checks an exported record, given only the public key.
func VerifyExport(key ed25519.PublicKey, exported []byte) (Audit, error) {
	var record Record
	if err := grant.Unseal(key, recordDomain, exported, &record); err != nil {
		return Audit{}, err
	}
	return record.Verify(key)
}

// Verify checks the chain, each epoch's terms against their digest and root, each step's proof, and the snapshots.
func (r Record) Verify(key ed25519.PublicKey) (Audit, error) {
	sealed := make([][]byte, len(r.Links))
	for i, link := range r.Links {
		sealed[i] = link.Sealed
	}
	history, err := Replay(key, sealed)
	if err != nil {
		return Audit{}, err
	}
	audit := Audit{Signer: KeyID(key), Transitions: history.Transitions, Snapshots: slices.Sorted(maps.Keys(r.Snapshots))}
	parts := partChecker{r.Parts, map[grant.Digest][]grant.Digest{}}
	var outline Outline
	var tree *Tree
	for i, transition := range history.Transitions {
		if transition.Kind.Final() && len(r.Links[i].Terms) == 0 {
			continue
		}
		if outline, err = transition.OpenOutline(r.Links[i].Terms); err != nil {
			return Audit{}, err
		}
		if err := parts.check(outline); err != nil {
			return Audit{}, fmt.Errorf("epoch %d: %w", transition.Epoch, err)
		}
		if tree, err = Commit(outline, key); err != nil || tree.Root() != transition.Root {
			return Audit{}, broken(transition.Epoch, errors.New("the terms don't give the lineage root that was signed"))
		}
	}
	audit.Objective, audit.Expires = outline.Objective, outline.Expiry()
	if len(outline.Steps) > 0 {
		if audit.Proofs, err = provePlan(tree, r.Parts, outline.Plan); err != nil {
			return Audit{}, err
		}
	}
	for _, actor := range audit.Snapshots {
		if _, err := history.OpenSnapshot(key, actor, r.Snapshots[actor]); err != nil {
			return Audit{}, err
		}
	}
	return audit, nil
}

func provePlan(tree *Tree, parts Parts, digest grant.Digest) ([]Proof, error) {
	plan, err := open[refine.Plan](parts, digest)
	proofs := make([]Proof, len(plan))
	for i := 0; i < len(plan) && err == nil; i++ {
		if proofs[i], err = tree.Prove(plan[i]); err == nil {
			err = proofs[i].Verify(plan[i], tree.Root())
		}
	}
	return proofs, err
}

// partChecker holds outlines against their parts. It reads each part once, however many epochs name it.
type partChecker struct {
	parts    Parts
	meanings map[grant.Digest][]grant.Digest
}

func (c partChecker) check(outline Outline) (err error) {
	for _, digest := range append(outline.Guards, outline.View) {
		err = cmp.Or(err, means(c, digest, nil, func(refine.Baseline) ([]grant.Digest, error) { return nil, nil }))
	}
	for _, ref := range outline.Layers {
		err = cmp.Or(err, means(c, ref.Part, []grant.Digest{ref.Meaning}, func(layer refine.Layer) ([]grant.Digest, error) {
			meaning, err := layerMeaning(layer)
			return []grant.Digest{meaning}, err
		}))
	}
	if len(outline.Steps) > 0 {
		err = cmp.Or(err, means(c, outline.Plan, outline.Steps, planMeanings))
	}
	return err
}

// means checks that a part is intact, and has the meanings that an outline states.
func means[T any](c partChecker, digest grant.Digest, stated []grant.Digest, meaningsOf func(T) ([]grant.Digest, error)) error {
	if _, read := c.meanings[digest]; !read {
		part, err := open[T](c.parts, digest)
		if err == nil {
			c.meanings[digest], err = meaningsOf(part)
		}
		if err != nil {
			return err
		}
	}
	if !slices.Equal(c.meanings[digest], stated) {
		return fmt.Errorf("%w: a layer or a step doesn't mean what its lineage root says", ErrBroken)
	}
	return nil
}
