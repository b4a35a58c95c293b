package resolve

const (
	// maxAliases is how many names a program can have and still be one tool, not a box of them.
	maxAliases = 16

	// maxLinks is the kernel's MAXSYMLINKS.
	maxLinks = 40

	// A pattern with ** is searched for symlinks, and a share for repositories, nearest first. A commit goes
	// only this far, and leaves the rest to the Survey.
	maxDeepSearch = 5000
	// That search passes over a folder with more entries than this, such as a data set's.
	maxDeepFolder = 1000
	// A pattern of fixed depth is searched much further, since its author chose how far.
	maxShallowSearch = 200_000
	// listingBatch is how many entries are read at once.
	listingBatch = 256
	// folderCost is what opening a folder counts for, in entries.
	folderCost = 20

	// maxLookalikes bounds the other spellings that are followed for one deny.
	maxLookalikes = 16

	maxNotes = 20
	// MaxKeptText is the size of the largest file whose text a layer keeps. Each epoch stores it again.
	MaxKeptText = 128 << 10

	// maxGitFiles bounds the files that one repository's configuration includes.
	maxGitFiles = 100
	// maxSmallFile bounds what is read of git's and version managers' settings.
	maxSmallFile = 1 << 20
)
