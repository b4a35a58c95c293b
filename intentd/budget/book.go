package budget

import (
	"cmp"
	"database/sql"
	"math"
	"slices"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// book is this process's copy of an account. It holds only what has been committed, and reads only what has changed,
// so a charge costs the same however long the account's history is.
type book struct {
	account Account
	read    int64
	entries map[string]*entry

	epoch  uint64
	policy *refine.OperationPolicy
	totals totals
}

func newBook(account Account) *book { return &book{account: account, entries: map[string]*entry{}} }

// totals has what each of a policy's declarations has spent.
type totals map[ceilingOf]int64

type ceilingOf struct {
	declaration *refine.Intent
	name        string
}

// count adds an entry's growth to each declaration that it counts against. There may be no entry before.
func (t totals) count(policy *refine.OperationPolicy, before, after *entry) {
	for _, layer := range policy.Layers() {
		for declaration := range layer.Concerning(&after.Kind, after.Operations...) {
			for _, total := range after.Totals {
				of := ceilingOf{declaration, total.Name}
				t[of] = add(t[of], total.Value-before.spentBy(declaration, total.Name))
			}
		}
	}
}

func (b *book) use(policy *refine.OperationPolicy) {
	if b.policy == policy {
		return
	}
	b.policy, b.totals = policy, totals{}
	for _, past := range b.entries {
		b.totals.count(policy, nil, past)
	}
}

func (b *book) catchUp(tx *store.Tx) error {
	return tx.Each(func(rows *sql.Rows) error {
		var key string
		var charge int64
		var detail []byte
		changed := &entry{}
		if err := rows.Scan(&key, &charge, &detail); err != nil {
			return err
		}
		if err := grant.Unmarshal(detail, changed); err != nil {
			return err
		}
		b.totals.count(b.policy, b.entries[key], changed)
		// The last charge is read again next time, in case this read is cut short among its rows.
		b.entries[key], b.read = changed, max(b.read, charge-1)
		return nil
	}, "SELECT kind, charge, detail FROM spending WHERE account = $1 AND charge > $2 ORDER BY charge", b.account.ID, b.read)
}

// draft is a book as it will be if the transaction commits.
type draft struct {
	*book
	pending map[string]*entry
	// added has what the pending entries add to the book's totals.
	added totals
}

func (d *draft) spent(declaration *refine.Intent, ceiling string) int64 {
	of := ceilingOf{declaration, ceiling}
	return add(d.totals[of], d.added[of])
}

// record adds an action that the policy admits.
func (d *draft) record(action *refine.Action) error {
	kind, key, err := kindOf(action)
	if err != nil {
		return err
	}
	before := cmp.Or(d.pending[key], d.entries[key], &entry{})
	after := &entry{Kind: kind, Totals: Plus(before.Totals, action), Operations: slices.Clone(before.Operations)}
	for _, layer := range d.policy.Layers() {
		if declaration, _ := layer.Refine(action, d.spent); !slices.Contains(after.Operations, declaration.Name) {
			after.Operations = append(after.Operations, declaration.Name)
		}
	}
	d.added.count(d.policy, before, after)
	d.pending[key] = after
	return nil
}

// charge notes in admissions any approval that this account's spending calls for.
func (b *book) charge(tx *store.Tx, actions []refine.Action, admissions []refine.Admission) error {
	number, err := b.account.Lock(tx)
	if err == nil {
		err = b.catchUp(tx)
	}
	if err != nil {
		return err
	}
	changes := &draft{book: b, pending: map[string]*entry{}, added: totals{}}
	for at := range actions {
		admission, refusal := b.policy.Refine(&actions[at], changes.spent)
		if refusal != nil {
			return refusal
		}
		if admissions[at].Approval == nil {
			admissions[at] = admission
		}
		if err := changes.record(&actions[at]); err != nil {
			return err
		}
	}

	for key, changed := range changes.pending {
		detail, err := grant.Marshal(changed)
		if err == nil {
			_, err = tx.Exec(`INSERT INTO spending (account, kind, charge, detail) VALUES ($1, $2, $3, $4)
				ON CONFLICT (account, kind) DO UPDATE SET charge = $3, detail = $4`, b.account.ID, key, number, detail)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func add(total, more int64) int64 { return total + min(more, math.MaxInt64-total) }
