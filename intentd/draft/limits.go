package draft

const (
	// maxSiblings is how many entries of one folder are listed before the folder itself is the tidier rule.
	maxSiblings = 4
	// maxTopEntries is the same for the workspace, which is a bigger step.
	maxTopEntries = 3 * maxSiblings

	// maxSeenBytes bounds what a lesson remembers, since the guest chooses how much there is. An access counts for its
	// path and accessBytes, so this is about a million files.
	maxSeenBytes = 256 << 20
	accessBytes  = 192

	lineWidth = 100
)
