package approval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

// Order says what to mint: one of the intent's operations, made narrower.
type Order struct {
	// Spelling is an operation's name or object, with any lower ceilings, as in send-report(calls=2,size=1MB).
	Spelling string
	// Verbs, Scopes and Tenant replace the operation's where they are given.
	Verbs  []string
	Scopes []refine.ScopeSet
	Tenant string
	// Term makes the grant a lease.
	Term time.Duration
}

// declaration fills in the order from the innermost layer's operations.
func (o Order) declaration(authority refine.Authority) (refine.Intent, error) {
	if o.Term < 0 {
		return refine.Intent{}, fmt.Errorf("a lease can't last %s: give a time above zero", o.Term)
	}
	spelled, ceilings, err := refine.ParseCapability(o.Spelling)
	if err != nil {
		return refine.Intent{}, err
	}
	resolved, err := refine.Intent{Object: spelled}.ResolvePaths(func(name string, _ int) (string, error) {
		if !strings.HasPrefix(name, "/") {
			name = authority.Workspace + "/" + name
		}
		return resolve.Follow(name)
	})
	if err != nil {
		return refine.Intent{}, err
	}
	declaration, err := refine.NewOperations(authority.Layers[len(authority.Layers)-1].Operations).Select(resolved.Object, ceilings)
	if err != nil {
		return refine.Intent{}, err
	}

	if len(o.Verbs) > 0 {
		declaration.Verbs = o.Verbs
	}
	declaration.Scopes = slices.DeleteFunc(slices.Clone(declaration.Scopes), func(declared refine.ScopeSet) bool {
		return slices.ContainsFunc(o.Scopes, func(ordered refine.ScopeSet) bool { return strings.ToLower(ordered.Name) == declared.Name })
	})
	for _, scope := range o.Scopes {
		declaration.Scopes = refine.AddScope(declaration.Scopes, strings.ToLower(scope.Name), scope.Values...)
	}
	declaration.Tenant, declaration.Approval, declaration.Line = cmp.Or(o.Tenant, declaration.Tenant), false, 0
	return declaration.Canonical(), nil
}

// Bounds are an authority's "may mint" lines, indexed. They are safe for concurrent use.
type Bounds struct {
	layers  []refine.Layer
	indexed map[*refine.Minter]*refine.Operations
}

// BoundsOf indexes the lines of each layer.
func BoundsOf(authority refine.Authority) *Bounds {
	bounds := &Bounds{layers: authority.Layers, indexed: map[*refine.Minter]*refine.Operations{}}
	for _, layer := range authority.Layers {
		for at := range layer.Gate.Minters {
			bounds.indexed[&layer.Gate.Minters[at]] = refine.NewOperations(layer.Gate.Minters[at].Bounds)
		}
	}
	return bounds
}

// check holds a declaration to the operator's lines in every layer. A plan's step has no such lines, and a ceiling
// that has none leaves them to the intent.
func (b *Bounds) check(operator string, declaration *refine.Intent) error {
	if len(b.layers) == 0 {
		return errors.New("there is no intent to mint under")
	}
	for at := range b.layers {
		layer := &b.layers[at]
		if layer.Kind == refine.KindStep || layer.Kind == refine.KindCeiling && len(layer.Gate.Minters) == 0 {
			continue
		}
		minter := layer.Gate.Minter(operator)
		if minter == nil {
			return fmt.Errorf("%s has no \"may mint\" line for %q, who can therefore mint nothing", layer.File, operator)
		}
		if excess := b.indexed[minter].Contains(declaration); excess != nil {
			excess.Refusal.Line, excess.Refusal.Intent = cmp.Or(excess.Refusal.Line, minter.Line), "may mint: "+operator
			return refusedGrant(layer, excess)
		}
	}
	return nil
}

func withinIntent(authority refine.Authority, declaration *refine.Intent) error {
	for at := range authority.Layers {
		if excess := refine.NewOperations(authority.Layers[at].Operations).Contains(declaration); excess != nil {
			return refusedGrant(&authority.Layers[at], excess)
		}
	}
	return nil
}

func refusedGrant(layer *refine.Layer, excess *refine.OperationExcess) error {
	excess.Refusal.Note = "the grant would admit this, so it isn't minted"
	return layer.PlaceRefusal(excess.Refusal)
}
