package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/intentd/budget"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// ErrBadOrder marks an order that can't be read, as opposed to one that is refused.
var ErrBadOrder = errors.New("can't mint that")

// Desk keeps the grants of one container, or of one intent file.
type Desk struct {
	containers *container.Service
	account    budget.Account
	// A desk has a container's id or a file's authority.
	container string
	authority refine.Authority
}

// ContainerDesk mints under a container's current epoch, and writes to its log.
func ContainerDesk(ctx context.Context, containers *container.Service, ref string) (*Desk, error) {
	found, err := containers.Get(ctx, ref)
	return &Desk{containers: containers, account: budget.OfContainer(found.ID), container: found.ID}, err
}

// FileDesk mints for the gates that are started from a file.
func FileDesk(containers *container.Service, account budget.Account, authority refine.Authority) *Desk {
	return &Desk{containers: containers, account: account, authority: authority}
}

// Mint records a grant, if it lies within both the operator's "may mint" lines and the intent's operations.
func (d *Desk) Mint(ctx context.Context, operator string, order Order) (Grant, error) {
	minted := Grant{ID: NewID(), Operator: operator}
	if order.Term != 0 {
		minted.Expires = time.Now().Add(order.Term).UTC()
	}
	err := d.containers.Store().Update(ctx, func(tx *store.Tx) error {
		authority, err := d.authorityIn(tx)
		if err != nil {
			return err
		}
		if minted.Declaration, err = order.declaration(authority); err != nil {
			return fmt.Errorf("%w: %w", ErrBadOrder, err)
		}
		if err := BoundsOf(authority).check(operator, &minted.Declaration); err != nil {
			return err
		}
		if err := withinIntent(authority, &minted.Declaration); err != nil {
			return err
		}
		if err := d.record(tx, minted); err != nil {
			return err
		}
		return d.log(tx, "%s minted the grant %s: %s", operator, minted.ID, minted.Declaration)
	})
	return minted, err
}

func (d *Desk) authorityIn(tx *store.Tx) (refine.Authority, error) {
	if d.container == "" {
		return d.authority, nil
	}
	locked, err := tx.Lock(d.container)
	if err != nil {
		return refine.Authority{}, err
	}
	terms, err := d.containers.TermsIn(tx, locked)
	return terms.Authority, err
}

// record also clears out the leases that have ended.
func (d *Desk) record(tx *store.Tx, minted Grant) error {
	number, err := d.account.Lock(tx)
	if err != nil {
		return err
	}
	held, err := allGrants(tx, d.account)
	if err != nil {
		return err
	}
	for _, old := range held {
		if old.lapsed() {
			if err := d.remove(tx, old.ID); err != nil {
				return err
			}
		}
	}
	if len(slices.DeleteFunc(held, Grant.lapsed)) >= MaxGrants {
		return fmt.Errorf("there are already %d grants: withdraw some with \"intentd mint --withdraw\"", MaxGrants)
	}
	detail, err := grant.Marshal(minted)
	if err == nil {
		_, err = tx.Exec("INSERT INTO minted (id, account, minted, detail) VALUES ($1, $2, $3, $4)", minted.ID, d.account.ID, number, detail)
	}
	return err
}

// Withdraw ends a grant.
func (d *Desk) Withdraw(ctx context.Context, operator, id string) error {
	return d.containers.Store().UpdateUrgently(ctx, func(tx *store.Tx) error {
		if err := d.log(tx, "%s withdrew the grant %s", operator, id); err != nil {
			return err
		}
		if _, err := d.account.Lock(tx); err != nil {
			return err
		}
		return d.remove(tx, id)
	})
}

func (d *Desk) remove(tx *store.Tx, id string) error {
	removed, err := tx.Exec("DELETE FROM minted WHERE id = $1 AND account = $2", id, d.account.ID)
	if err == nil && removed == 0 {
		return fmt.Errorf("there is no grant %q here: \"intentd mint --list\" lists them", id)
	}
	return err
}

// Grants lists the grants that haven't expired, oldest first.
func (d *Desk) Grants(ctx context.Context) (grants []Grant, err error) {
	err = d.containers.Store().View(ctx, func(tx *store.Tx) error {
		grants, err = allGrants(tx, d.account)
		return err
	})
	return slices.DeleteFunc(grants, Grant.lapsed), err
}

func (d *Desk) log(tx *store.Tx, format string, args ...any) error {
	if d.container == "" {
		return nil
	}
	locked, err := tx.Lock(d.container)
	if err != nil {
		return err
	}
	return tx.Append(d.container, store.Entry{Time: time.Now(), Kind: "mint", Epoch: locked.Epoch, Text: fmt.Sprintf(format, args...)})
}
