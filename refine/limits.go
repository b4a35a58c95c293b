package refine

const (
	// MaxPath is the length of the longest path that is decided: PATH_MAX, less its NUL. Longer ones are refused.
	MaxPath = 4095
	// MaxName is the length of the longest host name.
	MaxName = 253
	// MaxLayers bounds an authority: ceilings, ancestors and narrowings together.
	MaxLayers = 256

	// MaxCapability is the length of the longest spelled capability.
	MaxCapability = 32 << 10
	// MaxParams is how many parameters and ceilings one capability can have.
	MaxParams = 32
	// MaxQuantity is the highest ceiling or amount, in its smallest unit. It leaves room to count one more.
	MaxQuantity = 1 << 62

	// shortList is the length up to which a list is searched in order and not through an index.
	shortList = 4

	// usualMatches is how many rules can cover one access before deciding it allocates.
	usualMatches = 16

	maxObjectiveShown = 28
	maxRulesShown     = 5
	// maxQuoted is how much of a request's method, host or path a refusal repeats.
	maxQuoted = 512
)
