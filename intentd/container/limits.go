package container

import (
	"math"
	"time"
)

const (
	// DefaultDeadline is how long an actor has to obey a transition or a request to stop, before it is killed.
	DefaultDeadline = 10 * time.Second
	// MaxName is the length of the longest name.
	MaxName = 63
	// MaxDepth is the length of the longest line of delegates, counting its top.
	MaxDepth = 32
	// keptRuns is how many of the latest unnamed containers, and of a container's finished actors, are kept.
	keptRuns = 100

	// suspendPatience allows for writing a large guest to a slow disk.
	suspendPatience = 5 * time.Minute
	// killPatience is how long a killed process may take to go.
	killPatience = 10 * time.Second
	// revokeHeadStart is how long one of several revocations holds up the next.
	revokeHeadStart = 100 * time.Millisecond
	// queuePatience is how long a transition that another has overtaken waits for its turn to try again.
	queuePatience = 10 * time.Second
	// closePatience bounds a holder's last write.
	closePatience = 15 * time.Second
	// recheckEvery is how often a holder reads the store when nothing has rung its bell.
	recheckEvery = time.Second
	// A command that waits for actors looks again after a thirtieth of the time that it has waited, within these bounds.
	minWaitStep, maxWaitStep = time.Millisecond, 50 * time.Millisecond
	forever                  = time.Duration(math.MaxInt64)

	// DefaultLease is how long a remote actor runs on without word from a server, and so the longest wait for one.
	DefaultLease, MinLease, MaxLease = 10 * time.Second, time.Second, time.Minute
	// clockDrift is the part of a lease, one in so many, by which a node's clock may be slow.
	clockDrift = 100
	// lapseMargin is how long before its wall closes a remote actor is frozen, so that its workload sees no error.
	lapseMargin = 200 * time.Millisecond
	// retryPause is the longest pause between attempts to reach a server.
	retryPause = 200 * time.Millisecond
	// A remote actor's renewals are written down once in seenEvery. After lostAfter without one it counts as lost.
	seenEvery, lostAfter = time.Minute, 15 * time.Minute

	// A holder writes its log at most every journalPause, and drops what doesn't fit in its queue meanwhile.
	journalPause = 200 * time.Millisecond
	maxJournal   = 512
	maxText      = 4096
	maxNotes     = 64

	logPage = 1000
	// BrowsePage is how many containers are browsed at a time.
	BrowsePage = 50
	// An inspection has this many of the latest distinct refusals, epochs and other entries.
	InspectedRefusals, inspectedEpochs, inspectedEntries = 200, 200, 30
	// cascadeBatch is how many epochs are signed between two writes. PostgreSQL ends a transaction that stays silent.
	cascadeBatch = 64
	// removeBatch bounds a transaction that removes containers, so that a revocation never waits long behind one.
	removeBatch = 100
)
