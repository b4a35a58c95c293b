// Package token makes and checks the API's bearer tokens.
package token

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/vsockd/grant"
)

// The roles. A viewer reads, a node only carries grants, and an operator does both and changes containers.
const (
	Viewer   = "viewer"
	Operator = "operator"
	Node     = "node"
)

// Roles lists them all.
var Roles = []string{Viewer, Operator, Node}

// CheckRole refuses any other.
func CheckRole(role string) error {
	if !slices.Contains(Roles, role) {
		return fmt.Errorf("%q is not a role: use one of %s", role, strings.Join(Roles, ", "))
	}
	return nil
}

// ErrUnknown is the one answer to a token that is missing, mistyped, revoked or expired.
var ErrUnknown = errors.New("the token is missing, unknown or expired: set INTENTD_TOKEN to one from \"intentd token create\"")

// Keeper keeps tokens in a store.
type Keeper struct {
	store *store.Store
	// known maps a hash to a sighting. Only real tokens get in, so no stranger can make it grow.
	known sync.Map
}

type sighting struct {
	store.Token
	at time.Time
}

// NewKeeper uses the tokens in a store.
func NewKeeper(db *store.Store) *Keeper { return &Keeper{store: db} }

// Create returns a new token's secret, which is never shown again. A zero lifetime has no end.
func (k *Keeper) Create(ctx context.Context, name, role string, lifetime time.Duration) (string, error) {
	if err := CheckRole(role); err != nil {
		return "", err
	}
	if lifetime < 0 {
		return "", fmt.Errorf("a token can't last %s: give a time such as 720h", lifetime)
	}
	if name == "" {
		name = role + "-" + strings.ToLower(rand.Text()[:6])
	}
	if err := container.CheckName(name); err != nil {
		return "", err
	}
	token := store.Token{Name: name, Role: role, Created: time.Now()}
	if lifetime != 0 {
		token.Expires = token.Created.Add(lifetime)
	}
	secret := "intentd_" + rand.Text()
	return secret, k.store.Update(ctx, func(tx *store.Tx) error {
		added, err := tx.AddToken(grant.Sum([]byte(secret)), token)
		if err == nil && !added {
			err = fmt.Errorf("a token named %s already exists: \"intentd token revoke %[1]s\" frees the name", name)
		}
		return err
	})
}

// List returns the tokens, without their secrets.
func (k *Keeper) List(ctx context.Context) (tokens []store.Token, err error) {
	err = k.store.View(ctx, func(tx *store.Tx) error {
		tokens, err = tx.Tokens()
		return err
	})
	return tokens, err
}

// Revoke deletes a token.
func (k *Keeper) Revoke(ctx context.Context, name string) error {
	return k.store.UpdateUrgently(ctx, func(tx *store.Tx) error {
		deleted, err := tx.DeleteToken(name)
		if err == nil && !deleted {
			err = fmt.Errorf("no token is named %q: \"intentd token list\" shows them", name)
		}
		return err
	})
}

// Check returns who a secret stands for. It looks up by hash, so its timing says nothing of any secret.
func (k *Keeper) Check(ctx context.Context, secret string) (store.Token, error) {
	hash, now := grant.Sum([]byte(secret)), time.Now()
	remembered, _ := k.known.Load(hash)
	seen, _ := remembered.(sighting)
	if now.Sub(seen.at) >= rememberFor {
		err := k.store.View(ctx, func(tx *store.Tx) error {
			token, err := tx.Token(hash)
			if err != nil {
				return err
			} else if token == nil {
				return ErrUnknown
			}
			seen = sighting{*token, now}
			return nil
		})
		if err != nil {
			return store.Token{}, err
		}
		k.known.Store(hash, seen)
	}
	if !seen.Expires.IsZero() && !now.Before(seen.Expires) {
		return store.Token{}, ErrUnknown
	}
	return seen.Token, nil
}
