package kap

import "time"

const (
	// MaxNames is how many host names can have an address: the first so many of [refine.NamedPrefix].
	MaxNames = int(bpfKapLimitMAX_NAMES)

	// killTimeout bounds the wait for the igroup to empty. A member may be waiting on a share.
	killTimeout = 30 * time.Second
	// freezeTimeout leaves it to the host to give up, since only it knows why a share keeps a member waiting.
	freezeTimeout = 24 * time.Hour
)
