package view

const (
	// maxRevealed bounds the files of /etc that the root's links have led to.
	maxRevealed = 4096
	// namesAtOnce is how much of a folder is read in one go.
	namesAtOnce = 1024
	// maxKeySearch is how much of a file in /etc is searched for a private key.
	maxKeySearch = 1 << 20
)
