package lineage

import (
	"crypto/ed25519"
	"fmt"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Tree is the RFC 6962 Merkle tree of some terms. Its leaves are the signer, the objective, the workspace, the image,
// each layer, and each step in order of name.
type Tree struct {
	root  grant.Digest
	size  uint64
	nodes map[compact.NodeID][]byte
	steps map[grant.Digest]uint64
}

// Proof shows that a step is part of a lineage root.
type Proof struct {
	Step  string         `json:"step"`
	Index uint64         `json:"index"`
	Size  uint64         `json:"size"`
	Path  []grant.Digest `json:"path"`
}

// Commit builds the tree of an outline, bound to its signer.
func Commit(outline Outline, signer ed25519.PublicKey) (*Tree, error) {
	tree := &Tree{nodes: map[compact.NodeID][]byte{}, steps: map[grant.Digest]uint64{}}
	leaves := [][]byte{
		leafHash("signer", signer),
		leafHash("objective", []byte(canonicalText(outline.Objective))),
		leafHash("workspace", []byte(outline.Workspace)),
		leafHash("image", []byte(outline.Image)),
	}
	for _, layer := range outline.Layers {
		leaves = append(leaves, leafHash("layer", layer.Meaning[:]))
	}
	for _, meaning := range outline.Steps {
		tree.steps[meaning] = uint64(len(leaves))
		leaves = append(leaves, leafHash("step", meaning[:]))
	}
	return tree, tree.build(leaves)
}

func leafHash(kind string, content []byte) []byte {
	return rfc6962.DefaultHasher.HashLeaf(append([]byte(kind+"\x00"), content...))
}

func (t *Tree) build(leaves [][]byte) error {
	factory := compact.RangeFactory{Hash: rfc6962.DefaultHasher.HashChildren}
	whole := factory.NewEmptyRange(0)
	for _, leaf := range leaves {
		if err := whole.Append(leaf, func(id compact.NodeID, hash []byte) { t.nodes[id] = hash }); err != nil {
			return err
		}
	}
	root, err := whole.GetRootHash(nil)
	if err != nil {
		return err
	}
	t.root, t.size = grant.Digest(root), whole.End()
	return nil
}

// Root returns the lineage root.
func (t *Tree) Root() grant.Digest { return t.root }

// Prove returns a step's inclusion proof.
func (t *Tree) Prove(step refine.Step) (Proof, error) {
	meaning, err := stepMeaning(step)
	if err != nil {
		return Proof{}, err
	}
	index, found := t.steps[meaning]
	if !found {
		return Proof{}, fmt.Errorf("the plan has no step %q", step.Name)
	}
	nodes, err := proof.Inclusion(index, t.size)
	if err != nil {
		return Proof{}, err
	}
	hashes := make([][]byte, len(nodes.IDs))
	for i, id := range nodes.IDs {
		hashes[i] = t.nodes[id]
	}
	if hashes, err = nodes.Rehash(hashes, rfc6962.DefaultHasher.HashChildren); err != nil {
		return Proof{}, err
	}
	proved := Proof{Step: step.Name, Index: index, Size: t.size}
	for _, hash := range hashes {
		proved.Path = append(proved.Path, grant.Digest(hash))
	}
	return proved, nil
}

// Verify checks that a step, with its arguments and authority, is part of a root. It needs no other part of the terms.
func (p Proof) Verify(step refine.Step, root grant.Digest) error {
	meaning, err := stepMeaning(step)
	if err != nil {
		return err
	}
	hashes := make([][]byte, len(p.Path))
	for i := range p.Path {
		hashes[i] = p.Path[i][:]
	}
	if proof.VerifyInclusion(rfc6962.DefaultHasher, p.Index, p.Size, leafHash("step", meaning[:]), hashes, root[:]) != nil {
		return fmt.Errorf("step %q is not part of lineage root %s", step.Name, root)
	}
	return nil
}
