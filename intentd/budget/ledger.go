package budget

import (
	"sync"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// Ledger charges the calls that are made in one container. It is safe for concurrent use.
type Ledger struct {
	containers *container.Service
	container  string
	own        []Account

	mu    sync.Mutex
	books map[Account]*book
}

// NewLedger charges a container, its ancestors, and any further accounts.
func NewLedger(containers *container.Service, id string, further ...Account) *Ledger {
	return &Ledger{containers: containers, container: id, own: append([]Account{OfContainer(id)}, further...), books: map[Account]*book{}}
}

// Accounts lists the container's own accounts, without its ancestors'.
func (l *Ledger) Accounts() []Account { return l.own }

// Charge decides one call's actions against what has been spent, and adds them to every account. The policy is the
// caller's own; each ancestor is held to its current one. The error is a *refine.Refusal if a ceiling is exceeded.
// Call it once in a transaction, and roll that back on any error.
func (l *Ledger) Charge(tx *store.Tx, policy *refine.OperationPolicy, actions []refine.Action) ([]refine.Admission, error) {
	if _, err := tx.Lock(l.container); err != nil {
		return nil, err
	}
	line, err := tx.Ancestry(l.container)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	admissions := make([]refine.Admission, len(actions))
	for _, account := range l.own {
		own := l.book(account)
		own.use(policy)
		if err := own.charge(tx, actions, admissions); err != nil {
			return nil, err
		}
	}
	for _, ancestor := range line[1:] {
		inherited := l.book(OfContainer(ancestor.ID))
		if inherited.epoch != ancestor.Epoch {
			terms, err := l.containers.TermsIn(tx, ancestor)
			if err != nil {
				return nil, err
			}
			inherited.use(refine.CompileOperations(container.Inherited(terms.Authority)))
			inherited.epoch = ancestor.Epoch
		}
		if err := inherited.charge(tx, actions, admissions); err != nil {
			return nil, err
		}
	}
	return admissions, nil
}

func (l *Ledger) book(account Account) *book {
	if l.books[account] == nil {
		l.books[account] = newBook(account)
	}
	return l.books[account]
}
