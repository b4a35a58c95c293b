package intentfile

import "time"

const day = 24 * time.Hour

const (
	// MaxSize is the length in bytes of the longest intent file.
	MaxSize = 8 << 20
	// MaxValues bounds the values in a file, with each use of an anchor counted in full.
	MaxValues = 250_000
	// MaxDepth bounds how deep lists and mappings nest.
	MaxDepth = 16
	// MaxSteps bounds the steps of a plan.
	MaxSteps = 1000
	// MaxToolArguments bounds the roles that one tool gives to its arguments.
	MaxToolArguments = 256
	// MaxWebHosts bounds the hosts under "http", and those under "secrets". Each request is held against them all.
	MaxWebHosts = 200
	// MaxLifetime bounds "expires". An intent that should last longer leaves it out.
	MaxLifetime = 3650 * day

	maxExpandedSize = 4 * MaxSize
	// maxBisected is the size of the largest file that is parsed again to find the line of a syntax error.
	maxBisected = 128 << 10
	// A word is suggested within maxTypos, or else if it has the same first sharedStart letters.
	sharedStart = 3
	maxTypos    = 2
	maxStepName = 64
)
