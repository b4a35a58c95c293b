package lineage

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/intentd/intentd/vsockd/grant"
)

const transitionDomain grant.Domain = "transition"

// ErrBroken marks a history that fails verification.
var ErrBroken = errors.New("its signed history doesn't verify")

// Kind is what a transition does.
type Kind string

// The transitions. Bound adds a ceiling that has changed since it was last read.
const (
	Create   Kind = "create"
	Delegate Kind = "delegate"
	Narrow   Kind = "narrow"
	Reanchor Kind = "reanchor"
	Bound    Kind = "bound"
	Revoke   Kind = "revoke"
	Expire   Kind = "expire"
)

// Final reports whether no transition may follow.
func (k Kind) Final() bool { return k == Revoke || k == Expire }

// Transition is the signed step to one epoch.
type Transition struct {
	Container string    `json:"container"`
	Name      string    `json:"name,omitempty"`
	Parent    string    `json:"parent,omitempty"`
	Epoch     uint64    `json:"epoch"`
	Kind      Kind      `json:"kind"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason,omitempty"`

	// Previous is the chain's hash at the epoch before: the digest of that sealed transition.
	Previous grant.Digest `json:"previous,omitzero"`
	// Cause is the hash of the parent's chain, if the transition came from the parent.
	Cause grant.Digest `json:"cause,omitzero"`
	Root  grant.Digest `json:"root"`
	// Terms is the digest of the terms' encoded outline. A final transition has none.
	Terms grant.Digest `json:"terms,omitzero"`
}

// Link is a transition as it is stored, with the outline of its terms.
type Link struct {
	Sealed []byte `json:"sealed"`
	Terms  []byte `json:"terms,omitempty"`
}

// Sign seals the transition. Unless it is final, it first commits to the terms and sets Root and Terms.
func (t *Transition) Sign(key ed25519.PrivateKey, outline Outline) (Link, error) {
	var link Link
	if !t.Kind.Final() {
		tree, err := Commit(outline, Public(key))
		if err != nil {
			return Link{}, err
		}
		if link.Terms, err = grant.Marshal(outline); err != nil {
			return Link{}, err
		}
		t.Root, t.Terms = tree.Root(), grant.Sum(link.Terms)
	}
	var err error
	link.Sealed, err = grant.Seal(key, transitionDomain, t)
	return link, err
}

// OpenTransition verifies one transition's signature, and nothing of those before it.
func OpenTransition(key ed25519.PublicKey, sealed []byte) (transition Transition, err error) {
	if err := grant.Unseal(key, transitionDomain, sealed, &transition); err != nil {
		return Transition{}, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	return transition, nil
}

// OpenOutline decodes the outline that the transition signed, and no other.
func (t Transition) OpenOutline(encoded []byte) (outline Outline, err error) {
	if grant.Sum(encoded) != t.Terms {
		return Outline{}, broken(t.Epoch, errors.New("the terms differ from those that were signed"))
	}
	if err := grant.Unmarshal(encoded, &outline); err != nil {
		return Outline{}, broken(t.Epoch, err)
	}
	return outline, nil
}

// History is a container's verified transitions, with the chain's hash after each.
type History struct {
	Transitions []Transition
	Chain       []grant.Digest
}

// Last returns the transition to the current epoch.
func (h History) Last() Transition { return h.Transitions[len(h.Transitions)-1] }

// Head returns the chain's hash at the current epoch.
func (h History) Head() grant.Digest { return h.Chain[len(h.Chain)-1] }

// Replay verifies a chain of sealed transitions. One signature does for all, since each holds the hash of the last.
func Replay(key ed25519.PublicKey, sealed [][]byte) (History, error) {
	if len(sealed) == 0 {
		return History{}, broken(1, errors.New("it is missing"))
	}
	history := History{make([]Transition, len(sealed)), make([]grant.Digest, len(sealed))}
	for i := len(sealed) - 1; i >= 0; i-- {
		history.Chain[i] = grant.Sum(sealed[i])
		transition, later := &history.Transitions[i], history.Transitions[i+1:]
		var err error
		switch {
		case len(later) == 0:
			err = grant.Unseal(key, transitionDomain, sealed[i], transition)
		case later[0].Previous != history.Chain[i]:
			err = errors.New("it isn't the transition that the next one follows")
		default:
			err = grant.Peek(sealed[i], transition)
		}
		switch {
		case err != nil:
		case transition.Epoch != uint64(i+1):
			err = fmt.Errorf("epoch %d is in its place", transition.Epoch)
		case len(later) > 0 && (transition.Kind.Final() || transition.Container != later[0].Container):
			err = errors.New("the next transition can't follow it")
		}
		if err != nil {
			return History{}, broken(uint64(i+1), err)
		}
	}
	return history, nil
}

func broken(epoch uint64, cause error) error {
	return fmt.Errorf("%w at epoch %d: %w", ErrBroken, epoch, cause)
}
