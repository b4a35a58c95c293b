package store

import (
	"database/sql"

	"github.com/intentd/intentd/intentd/lineage"
	"github.com/intentd/intentd/vsockd/grant"
)

// A part belongs to the first container to need it. Its delegates use it from there, since none of them outlives it.
const partsInLine = " FROM parts WHERE container = ANY($1) AND digest = ANY($2)"

// AddParts stores those of the needed parts that neither a container nor its ancestors have. Lock the container first.
func (t *Tx) AddParts(c Container, needed []grant.Digest, parts lineage.Parts) error {
	line, err := t.ancestryOf(c)
	if err != nil {
		return err
	}
	stored, err := byID[bool](t, "SELECT digest, true"+partsInLine, IDs(line), spelled(needed))
	if err != nil {
		return err
	}
	var rows [][]any
	for _, digest := range needed {
		if name := digest.String(); !stored[name] {
			rows, stored[name] = append(rows, []any{c.ID, name, parts[digest]}), true
		}
	}
	return t.insert("parts (container, digest, content)", "", rows)
}

// Parts returns those of the needed parts that a container or its ancestors have.
func (t *Tx) Parts(c Container, needed []grant.Digest) (lineage.Parts, error) {
	line, err := t.ancestryOf(c)
	if err != nil {
		return nil, err
	}
	parts := lineage.Parts{}
	err = t.Each(func(rows *sql.Rows) error {
		content, err := scanValue[[]byte](rows)
		parts[grant.Sum(content)] = content
		return err
	}, "SELECT content"+partsInLine, IDs(line), spelled(needed))
	return parts, err
}

func spelled(digests []grant.Digest) []string {
	names := make([]string, len(digests))
	for i, digest := range digests {
		names[i] = digest.String()
	}
	return names
}
