package approval

import "time"

const (
	// MaxGrants is how many grants one account can hold at a time.
	MaxGrants = 256
	// MaxListed is how many waiting requests are listed at a time, and maxListedBytes how large they can be together.
	MaxListed      = 100
	maxListedBytes = 8 << 20

	idBytes        = 6
	recheckEvery   = time.Second
	abandonedAfter = time.Minute
)
