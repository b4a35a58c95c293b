package tunnel

import "time"

const (
	// MaxConnections is how many connections each listener carries at once. More are closed.
	MaxConnections = 500

	bufferSize = 256 << 10
	// acceptRetry is how long a listener rests when the process has no descriptor left.
	acceptRetry = 50 * time.Millisecond
)
