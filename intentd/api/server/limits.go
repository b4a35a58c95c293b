package server

import (
	"time"

	"github.com/intentd/intentd/vsockd/grant"
)

const (
	// maxSmallBody bounds most requests, and maxLargeBody those that carry a proposal, a grant or log entries.
	maxSmallBody = 64 << 10
	maxLargeBody = grant.MaxSealed + maxSmallBody

	maxHeader      = 16 << 10
	headerPatience = 10 * time.Second
	bodyPatience   = time.Minute
	idlePatience   = 2 * time.Minute
	// shutdownPatience lets a transition that is under way wait for its actors.
	shutdownPatience = 25 * time.Second
	probePatience    = 2 * time.Second
	// recheckToken is how often a stream looks at its token again.
	recheckToken = 2 * time.Second

	listPage = 1000

	// Follow sends at most once in followPause. Once in followSweep it says to read everything again, for the changes that
	// nothing announces: spending, expiry, and processes that have died.
	followPause, followSweep = 100 * time.Millisecond, 3 * time.Second
	// maxFollowed is how many containers one of its messages names.
	maxFollowed = 100
)
