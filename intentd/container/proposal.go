package container

import (
	"errors"
	"fmt"
	"slices"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
)

// Proposal is a resolved intent file. Its authority's last layer is the intent, and those before it are ceilings.
type Proposal = lineage.Terms

// Propose puts a resolved intent forward for a commit.
func Propose(intent *resolve.Intent) Proposal {
	return Proposal{
		Objective: intent.Layer.Objective, Authority: intent.Authority(), Plan: intent.Plan,
		Image: intent.Image, Env: intent.Env, CeilingFiles: intent.CeilingFiles,
	}
}

// intentOf returns the innermost layer.
func intentOf(terms lineage.Terms) refine.Layer {
	return terms.Authority.Layers[len(terms.Authority.Layers)-1]
}

// wellFormed guards against a proposal that the resolver didn't make.
func wellFormed(proposal Proposal) error {
	if len(proposal.Authority.Layers) == 0 || intentOf(proposal).Kind != refine.KindIntent {
		return errors.New("the proposal has no intent")
	}
	return nil
}

// within checks that each outer layer admits all that the intent does. Lifetimes aren't compared: the earliest holds.
func within(intent refine.Layer, outer []refine.Layer) error {
	for _, layer := range slices.Backward(outer) {
		if err := resolve.Within(intent, layer); err != nil {
			return err
		}
	}
	return nil
}

// enforceable finds at commit what would otherwise stop an actor at its bind.
func (s *Service) enforceable(next draft) error {
	if expiry := next.outline.Expiry(); passed(expiry, s.now()) {
		return fmt.Errorf("the intent's lifetime already ended at %s", clock(expiry))
	}
	terms, err := next.parts.Unpack(next.outline)
	if err != nil {
		return err
	}
	policy, err := refine.Compile(terms.Authority)
	if err == nil {
		err = encode.Fits(policy)
	}
	return err
}

func standing(terms lineage.Terms) resolve.Standing {
	return resolve.Standing{
		Workspace: terms.Authority.Workspace, Image: terms.Image, CeilingFiles: terms.CeilingFiles,
		Shared: terms.Authority.Baseline.Shared, Layer: intentOf(terms), Env: terms.Env,
	}
}
