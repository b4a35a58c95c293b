package store

import (
	"time"

	"github.com/intentd/intentd/intentd/bell"
	"github.com/intentd/intentd/vsockd/grant"
)

const (
	// MaxLogEntries is how many of a container's latest log entries are kept, besides all its transitions.
	MaxLogEntries = 10_000
	// ShortID is how much of an id is shown, and MinPrefix how much of one must be typed.
	ShortID   = 12
	MinPrefix = 4

	lockPatience    = 30 * time.Second
	connectPatience = 10 * time.Second
	// stallPatience is how long a replica that hangs in a transaction can hold up a revocation on another.
	stallPatience  = 5 * time.Second
	maxConnections = 8
	// rowsPerInsert also bounds how many statements of different lengths PostgreSQL keeps prepared.
	rowsPerInsert = 32
	maxIdleWAL    = 4 << 20
	reserveSize   = 1 << 20

	// maxTopics is how many topics fit in one announcement, and maxHeard how many a slow subscriber may pile up.
	maxTopics     = bell.MaxMessage/(len("request/ ")+grant.IDLength) - 1
	maxHeard      = 10_000
	relistenAfter = 200 * time.Millisecond
)
