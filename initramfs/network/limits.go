package network

const (
	maxQuery = 1232
	// An address stands for its name for the guest's whole life.
	answerSeconds = 3600
)
