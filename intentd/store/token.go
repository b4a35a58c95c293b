package store

import (
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/intentd/intentd/vsockd/grant"
)

// Token is who an API token stands for. The store keeps only the hash of its secret.
type Token struct {
	Name    string    `json:"name"`
	Role    string    `json:"role"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// AddToken reports false if the name is taken.
func (t *Tx) AddToken(hash grant.Digest, token Token) (bool, error) {
	detail, err := grant.Marshal(token)
	if err != nil {
		return false, err
	}
	added, err := t.Exec("INSERT INTO tokens (hash, name, detail) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", hash[:], token.Name, detail)
	return added == 1, err
}

// Token returns the token whose secret has a hash, or nil.
func (t *Tx) Token(hash grant.Digest) (token *Token, err error) {
	err = t.Each(func(rows *sql.Rows) (err error) {
		token, err = scanDetail[*Token](rows)
		return err
	}, "SELECT detail FROM tokens WHERE hash = $1", hash[:])
	return token, err
}

// Tokens lists the tokens by name.
func (t *Tx) Tokens() ([]Token, error) {
	tokens, err := collect(t, scanDetail[Token], "SELECT detail FROM tokens")
	slices.SortFunc(tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) }) // PostgreSQL's order follows its locale
	return tokens, err
}

// DeleteToken reports false if no token has the name.
func (t *Tx) DeleteToken(name string) (bool, error) {
	deleted, err := t.Exec("DELETE FROM tokens WHERE name = $1", name)
	return deleted == 1, err
}
