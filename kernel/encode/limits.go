package encode

const (
	// MaxCells bounds the tables, at 32 MiB: a state must fit a cell's value.
	MaxCells = 1 << StateBits
	// alwaysFits is how many vertices fit even if none overlaps another, with room left for the header.
	alwaysFits = MaxCells/stateSpan - 4

	// maxPortQuestions bounds hosts times port ranges, which rules for every host can multiply.
	maxPortQuestions = 2_000_000
)
