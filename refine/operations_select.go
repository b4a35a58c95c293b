package refine

import (
	"cmp"
	"fmt"
)

// Select narrows one of the declared operations by a short spelling, as "may mint" lines and mint use it.
// The spelling's token is an operation's name or its object's token. What it leaves out stays as declared.
// Nothing is checked against the declaration: Contains does that.
func (o *Operations) Select(spelled Capability, ceilings []Amount) (Intent, error) {
	narrow := func(object Capability) Capability {
		for _, param := range spelled.Params {
			object = object.With(param.Name, param.Value)
		}
		return object
	}
	if named := o.byName()[spelled.Token]; named != nil {
		selected := named[0].restrict(narrow(named[0].Object), ceilings)
		if len(spelled.Params) == 0 {
			selected.Related = named[0].Related
		}
		return selected, nil
	}

	// objectOf returns an operation's object with the token, narrowed, and prefers one that covers the spelling.
	objectOf := func(operation *Intent) (first Capability, covered bool) {
		for _, object := range operation.Objects() {
			if object.Token != spelled.Token {
				continue
			}
			if narrowed := narrow(object); object.Covers(&narrowed) {
				return narrowed, true
			} else if first.Token == "" {
				first = narrowed
			}
		}
		return first, false
	}
	var covering, rival *Intent
	index := o.index(spelled.Token)
	index.candidates(&Action{Object: spelled}, true, func(operation *Intent) bool {
		if _, covered := objectOf(operation); covered {
			if covering = cmp.Or(covering, operation); operation.Name != covering.Name {
				rival = operation
			}
		}
		return rival == nil
	})
	if rival != nil {
		return Intent{}, fmt.Errorf("%s could mean the operation %s or %s: write its name in place of the token", spelled, covering.Name, rival.Name)
	}
	for _, operation := range index.all {
		if operation = cmp.Or(covering, operation); operation.declaresToken(spelled.Token) {
			object, _ := objectOf(operation)
			return operation.restrict(object, ceilings), nil
		}
	}
	var names []string
	for at := range o.declared {
		names = append(names, o.declared[at].Name)
	}
	return Intent{}, fmt.Errorf("no operation is named %s or has that object (declared: %s)", spelled.Token, abridged(names))
}
