package container

import (
	"context"

	"github.com/intentd/intentd/intentd/store"
)

// Branch is a container in the tree of delegation.
type Branch struct {
	Listing
	Delegates int
}

// Browse returns one page of containers, newest first, and the filter's Page for the next, if there is one.
func (s *Service) Browse(ctx context.Context, filter store.Filter) (page []Branch, next string, err error) {
	var ids []string
	var delegates map[string]int
	err = s.store.View(ctx, func(tx *store.Tx) (err error) {
		if ids, next, err = tx.Browse(filter, BrowsePage); err == nil {
			delegates, err = tx.CountDelegates(ids)
		}
		return err
	})
	if err != nil {
		return nil, "", err
	}
	listings, err := s.listAmong(ctx, ids)
	for _, listing := range listings {
		page = append(page, Branch{listing, delegates[listing.ID]})
	}
	return page, next, err
}
