package automaton

const (
	// A DFA may have spareStates, plus statesPerNode for each byte of its patterns, and never more than maxStates.
	// Literal patterns need one state a byte; only wildcards that overlap need more.
	spareStates   = 300_000
	statesPerNode = 2
	maxStates     = 900_000
	// recurrences is how many kinds of folder a byte that follows a ** is expected to turn up in.
	recurrences = 16

	// Likewise for the nodes visited on the way, which bounds the time.
	spareWork   = 20_000_000
	workPerNode = 40
	maxWork     = 40_000_000

	// Merging is given up where over maxOpenTags tags can still match, or in over maxFutures combinations, and
	// everywhere once it has asked for maxMeanings. The DFA is then larger, but as exact.
	maxOpenTags = 64
	maxFutures  = 256
	maxMeanings = 50_000

	// signaturesKept is how many signatures of states are remembered from one split of a class to the next.
	signaturesKept = 1000

	// statesBlamed is how many of the last states are searched for the pattern that made too many.
	statesBlamed = 1000
)
