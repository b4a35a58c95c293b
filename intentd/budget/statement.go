package budget

import (
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// Use is how much of one ceiling has been spent.
type Use struct {
	Operation    string
	Spent, Limit refine.Amount
}

// Statement holds an account against an authority's ceilings. Where layers give an operation the same ceiling, it has the
// one with the least left. An ancestor's are left out, since the ancestor's own account counts against those.
func Statement(tx *store.Tx, account Account, authority refine.Authority) ([]Use, error) {
	b := newBook(account)
	b.use(refine.CompileOperations(authority))
	if err := b.catchUp(tx); err != nil {
		return nil, err
	}
	var uses []Use
	places := map[[2]string]int{}
	for _, layer := range authority.Layers {
		if layer.Kind == refine.KindAncestor {
			continue
		}
		for at := range layer.Operations {
			operation := &layer.Operations[at]
			for _, limit := range operation.Ceilings {
				use := Use{operation.Name, refine.Amount{Name: limit.Name, Value: b.totals[ceilingOf{operation, limit.Name}]}, limit}
				key := [2]string{operation.Name, limit.Name}
				if place, seen := places[key]; !seen {
					places[key], uses = len(uses), append(uses, use)
				} else if use.left() < uses[place].left() {
					uses[place] = use
				}
			}
		}
	}
	return uses, nil
}

func (u Use) left() int64 { return u.Limit.Value - u.Spent.Value }

// Share is the part that is spent, from 0 to 1.
func (u Use) Share() float64 {
	if u.left() <= 0 {
		return 1
	}
	return float64(u.Spent.Value) / float64(u.Limit.Value)
}
