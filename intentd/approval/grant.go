package approval

import (
	"time"

	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// Grant is approval in advance. It is a declaration like any other: its ceilings are totals, and omission refuses.
type Grant struct {
	ID          string        `json:"id"`
	Operator    string        `json:"operator"`
	Declaration refine.Intent `json:"declaration"`
	// Expires is zero for a standing grant.
	Expires time.Time       `json:"expires,omitzero"`
	Spent   []refine.Amount `json:"spent,omitempty"`
}

func (g Grant) lapsed() bool { return !g.Expires.IsZero() && !time.Now().Before(g.Expires) }

func allGrants(tx *store.Tx, account budget.Account) ([]Grant, error) {
	return details[Grant](tx, "SELECT detail FROM minted WHERE account = $1 ORDER BY minted", account.ID)
}

// Draw charges an action to the oldest grant that admits it, in accounts that the transaction has locked. If none does
// it returns the refusal of one that has the action's token, if there is such a one. A grant is void once the authority
// no longer lets its operator mint it.
func Draw(tx *store.Tx, accounts []budget.Account, bounds *Bounds, action *refine.Action) (drawn *Grant, closest *refine.Refusal, err error) {
	for _, account := range accounts {
		held, err := allGrants(tx, account)
		if err != nil {
			return nil, nil, err
		}
		for _, candidate := range held {
			if candidate.lapsed() || bounds.check(candidate.Operator, &candidate.Declaration) != nil {
				continue
			}
			_, refusal := refine.NewOperations([]refine.Intent{candidate.Declaration}).Refine(action, candidate.spent)
			if refusal == nil {
				return &candidate, nil, candidate.charge(tx, action)
			}
			if refusal.Violation != refine.ExtraCapability {
				closest, refusal.Intent = refusal, candidate.ID
			}
		}
	}
	return nil, closest, nil
}

func (g *Grant) spent(_ *refine.Intent, ceiling string) int64 {
	total, _ := refine.AmountOf(g.Spent, ceiling)
	return total
}

func (g *Grant) charge(tx *store.Tx, action *refine.Action) error {
	g.Spent = budget.Plus(g.Spent, action)
	detail, err := grant.Marshal(g)
	if err == nil {
		_, err = tx.Exec("UPDATE minted SET detail = $2 WHERE id = $1", g.ID, detail)
	}
	return err
}
