package refine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const nothingStated = "none"

// refusal words what exceededBy found. A Fix clears the whole dimension; an omission by the caller gets none,
// since the only edit that would clear it deletes a bound.
func (i *Intent) refusal(exceeded dimension, action *Action, spent Spent) *Refusal {
	refusal := &Refusal{
		Violation: violations[exceeded], Layer: KindIntent, Line: i.Line, Intent: i.Name,
		Action: action.Verb, Target: action.Object.String(),
	}
	key := "operations." + i.Name + "."
	switch exceeded {
	case tokenDimension, objectDimension:
		refusal.Declared, refusal.Requested = abridged(spellEach(i.Objects())), refusal.Target
		refusal.Fix = &Fix{Key: key + "related", Value: scalar(refusal.Target)}
	case verbDimension:
		refusal.Declared, refusal.Requested = abridged(i.Verbs), cmp.Or(action.Verb, nothingStated)
		if action.Verb != "" {
			refusal.Fix = &Fix{Key: key + "verbs", Value: scalar(action.Verb)}
		}
	case ceilingDimension:
		i.explainCeiling(refusal, action, spent)
		if raised, clears := i.raisedCeilings(action, spent); clears {
			refusal.Fix = &Fix{Key: key + "ceilings", Value: flowMap(raised), Replace: true}
		}
	case scopeDimension:
		i.explainScope(refusal, action)
		if widened, clears := i.widenedScopes(action); clears {
			refusal.Fix = &Fix{Key: key + "scopes", Value: flowMap(widened), Replace: true}
		}
	default:
		refusal.Declared, refusal.Requested = i.Tenant, cmp.Or(action.Tenant, nothingStated)
		if action.Tenant != "" {
			refusal.Fix = &Fix{Key: key + "tenant", Value: scalar(action.Tenant), Replace: true}
		}
	}
	return refusal
}

func (i *Intent) explainCeiling(refusal *Refusal, action *Action, spent Spent) {
	name := i.exceededCeiling(action, spent)
	refusal.Declared, refusal.Requested = "no ceiling for "+name, "no "+name+" stated"
	if ceiling, declared := AmountOf(i.Ceilings, name); declared {
		refusal.Declared = Amount{name, ceiling}.String()
	}
	if value, stated := action.Amount(name); stated {
		refusal.Requested = Amount{name, value}.String()
		if before := spent.of(i, name); before > 0 {
			refusal.Requested += fmt.Sprintf(" on top of %s spent", Amount{name, before}.Quantity())
		}
	}
}

func (i *Intent) raisedCeilings(action *Action, spent Spent) (raised []Amount, clears bool) {
	raised = i.Ceilings
	for _, amount := range slices.Concat(i.Ceilings, action.Amounts) {
		value, stated := action.Amount(amount.Name)
		total := sum(value, spent.of(i, amount.Name))
		if !stated || value < 0 || total > MaxQuantity {
			return nil, false
		}
		ceiling, _ := AmountOf(raised, amount.Name)
		raised = put(raised, Amount{amount.Name, max(ceiling, total)})
	}
	return raised, true
}

func (i *Intent) explainScope(refusal *Refusal, action *Action) {
	name := i.exceededScope(action)
	refusal.Declared, refusal.Requested = "no scope "+name, "no "+name+" stated"
	declared := scopeOf(i.Scopes, name)
	if declared != nil {
		refusal.Declared = name + ": " + abridged(declared.Values)
	}
	if requested := scopeOf(action.Scopes, name); requested != nil {
		outside := slices.DeleteFunc(slices.Clone(requested.Values), func(value string) bool {
			return declared != nil && declared.has(value)
		})
		refusal.Requested = name + ": " + abridged(outside)
	}
}

func (i *Intent) widenedScopes(action *Action) (widened []ScopeSet, clears bool) {
	widened = i.Scopes
	for _, requested := range action.Scopes {
		if len(requested.Values) > 0 {
			widened = AddScope(widened, requested.Name, requested.Values...)
		}
	}
	return widened, (&Intent{Scopes: widened}).exceededScope(action) == ""
}

func spellTokens(operations []Intent) string {
	var tokens []string
	for at := range operations {
		for _, object := range operations[at].Objects() {
			tokens = append(tokens, object.Token)
		}
	}
	return abridged(sortedSet(tokens))
}

// undeclaredToken refuses an action whose token no operation has.
func (o *Operations) undeclaredToken(action *Action) *Refusal {
	name := strings.ReplaceAll(action.Object.Token, ".", "-")
	for o.byName()[name] != nil {
		name += "-more"
	}
	target := action.Object.String()
	return &Refusal{
		Violation: ExtraCapability, Layer: KindIntent, Action: action.Verb, Target: target,
		Declared: o.tokens(), Requested: target,
		Fix: &Fix{Key: "operations", Value: scalar(name) + ": " + action.Declaration(name).String()},
	}
}
