package refine

import (
	"iter"
	"slices"
	"sync"
)

// Operations is a set of declarations, indexed so that admitting an action costs the same however many there are.
// It admits what any one of them admits. It is safe for concurrent use.
type Operations struct {
	// short holds a set so short that trying each declaration is quicker than hashing, and byToken any other.
	short   tokenIndex
	byToken map[string]*tokenIndex

	declared []Intent
	byName   func() map[string][]*Intent
	// tokens spells the declared tokens for a refusal.
	tokens func() string
}

// NewOperations indexes the declarations, which the caller must not change afterwards.
func NewOperations(declared []Intent) *Operations {
	operations := &Operations{
		declared: declared,
		byName:   sync.OnceValue(func() map[string][]*Intent { return indexNames(declared) }),
		tokens:   sync.OnceValue(func() string { return spellTokens(declared) }),
	}
	if len(declared) > shortList {
		operations.byToken = indexTokens(declared)
		return operations
	}
	for at := range declared {
		operations.short.all = append(operations.short.all, &declared[at])
	}
	return operations
}

// index has every declaration with the token, and in a short set the others too.
func (o *Operations) index(token string) *tokenIndex {
	if index := o.byToken[token]; index != nil {
		return index
	}
	return &o.short
}

// Refine returns a declaration that admits the action, one that asks for no approval if there is such a one.
// Otherwise it returns the refusal of the declaration that came closest.
func (o *Operations) Refine(action *Action, spent Spent) (*Intent, *Refusal) {
	index := o.index(action.Object.Token)
	var admitting *Intent
	index.candidates(action, false, func(declaration *Intent) bool {
		if (admitting == nil || !declaration.Approval) && declaration.exceededBy(action, spent) == nothingExceeded {
			admitting = declaration
		}
		return admitting == nil || admitting.Approval
	})
	if admitting != nil {
		return admitting, nil
	}

	var closest *Intent
	reached := tokenDimension
	for _, declaration := range index.all {
		exceeded := declaration.exceededBy(action, spent)
		if exceeded == ceilingDimension && declaration.Concerns(action) {
			exceeded = ceilingAlone
		}
		if exceeded > reached {
			closest, reached = declaration, exceeded
		}
	}
	if closest == nil {
		return nil, o.undeclaredToken(action)
	}
	return nil, closest.refusal(closest.exceededBy(action, spent), action, spent)
}

// Declares reports whether some operation has the token.
func (o *Operations) Declares(token string) bool {
	return slices.ContainsFunc(o.index(token).all, func(declaration *Intent) bool { return declaration.declaresToken(token) })
}

// Concerning yields, once each, the declarations that concern an action or that have one of the names.
func (o *Operations) Concerning(action *Action, names ...string) iter.Seq[*Intent] {
	return func(yield func(*Intent) bool) {
		seen := map[*Intent]bool{}
		once := func(declaration *Intent) bool {
			repeated := seen[declaration]
			seen[declaration] = true
			return repeated || yield(declaration)
		}
		for _, name := range names {
			if !yieldEach(o.byName()[name], once) {
				return
			}
		}
		o.index(action.Object.Token).candidates(action, false, func(declaration *Intent) bool {
			return !declaration.Concerns(action) || once(declaration)
		})
	}
}
