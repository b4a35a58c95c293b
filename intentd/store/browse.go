package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Filter chooses containers. One that sets none of Parent, Search and Running chooses those with no parent.
type Filter struct {
	Parent string
	// Search is part of a name or an objective, in any letter case, or the start of an id.
	Search  string
	Running bool
	// Page is empty, or what Browse returned as next.
	Page string
}

var errPageFull = errors.New("the page is full")

// Browse returns a page of containers' ids, newest first. A page stays in place as containers are added.
func (t *Tx) Browse(filter Filter, size int) (ids []string, next string, err error) {
	query, args, err := filter.query()
	if err != nil {
		return nil, "", err
	}
	search := strings.ToLower(filter.Search)
	var last int64
	// The two databases agree on no way to search bytes, or to fold their case.
	err = t.Each(func(rows *sql.Rows) error {
		var id, name string
		var objective sql.RawBytes
		var created int64
		if err := rows.Scan(&id, &name, &objective, &created); err != nil {
			return err
		}
		if !strings.HasPrefix(id, search) && !strings.Contains(strings.ToLower(name+"\n"+string(objective)), search) {
			return nil
		}
		if len(ids) == size {
			return errPageFull
		}
		ids, last = append(ids, id), created
		return nil
	}, query+filter.limit(size), args...)
	if errors.Is(err, errPageFull) {
		return ids, fmt.Sprint(last, "-", ids[size-1]), nil
	}
	return ids, "", err
}

func (f Filter) query() (query string, args []any, err error) {
	before, beforeID := int64(math.MaxInt64), ""
	if f.Page != "" {
		var created string
		created, beforeID, _ = strings.Cut(f.Page, "-")
		before, err = strconv.ParseInt(created, 10, 64)
	}
	if err != nil || !hexadecimal(beforeID+f.Parent) {
		return "", nil, errors.New("the parent must be an id, and the page what an earlier one gave as its next")
	}
	query, args = "SELECT id, coalesce(name, ''), objective, created FROM containers WHERE (created, id) < ($1, $2)", []any{before, beforeID}
	if f.Parent != "" {
		query, args = query+" AND parent = $3", append(args, f.Parent)
	} else if f.Search == "" && !f.Running {
		query += " AND parent IS NULL"
	}
	if f.Running {
		query += " AND id IN (SELECT container FROM actors WHERE state IN (" + string(Live) + "))"
	}
	return query + " ORDER BY created DESC, id DESC", args, nil
}

// limit keeps PostgreSQL from sending rows that won't be read. A search can't know how many it needs.
func (f Filter) limit(size int) string {
	if f.Search != "" {
		return ""
	}
	return fmt.Sprint(" LIMIT ", size+1)
}

func hexadecimal(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }
