package share

import "time"

// What a guest can make the server hold.
const (
	// maxNames bounds the names, and so the files, that the guest knows at once.
	maxNames = 1 << 20
	// maxAbsent bounds the names that the guest remembers as missing. It asks again about any more.
	maxAbsent = 1 << 17
	// maxNotices bounds the notices that a guest may leave unconfirmed before it is cut off.
	maxNotices = 2*maxNames + maxAbsent
	// maxOpen bounds the descriptors kept for reading and writing. The least recently used is closed.
	maxOpen = 256
	// maxUnlinked bounds the files kept because the guest removed them and may still have them open.
	maxUnlinked = 1024
	// maxListings bounds the folders whose names are kept between two requests.
	maxListings = 256
	// maxListed bounds the names kept of one of them, which is read again for more, and twice it those of all.
	maxListed = 1 << 19
	// maxHardLinks bounds the names of one node, which a request may go through. Any more get nodes of their own.
	maxHardLinks = 64
	// maxDeferred bounds the replies that wait for a disk or for the guest, while other requests are served.
	maxDeferred = 16
	// maxCopy bounds one copy between files, and so how long a change of policy waits.
	maxCopy = 16 << 20
	// maxName is NAME_MAX.
	maxName = 255
)

// How long the guest may use what it was told.
const (
	// watchedTimeout is for what the host reports changes to.
	watchedTimeout = 24 * time.Hour
	// rootTimeout is for the root, which seldom changes.
	rootTimeout = 10 * time.Minute
	// unwatchedTimeout leaves a little of one second for the guest to ask again.
	unwatchedTimeout = 900 * time.Millisecond

	// eventDelay gathers a burst of changes into one batch.
	eventDelay = 10 * time.Millisecond
	// writerIdle is how long a file stays open after the guest's last write: between once and twice this.
	writerIdle = 50 * time.Millisecond
	// slowSearch is how long a request waits for the survey before the user is told why.
	slowSearch = 10 * time.Second
	// settleTimeout ends a reply's wait for notices, which may in turn be waiting for that reply.
	settleTimeout = 250 * time.Millisecond
)

const (
	// watchShare divides the user's inotify watches, so that a guest leaves some for their editor.
	watchShare = 2
	// minUserWatches is the least that the kernel allows by default.
	minUserWatches = 8192
	// maxEventReads bounds one batch, in reads of eventBuffer bytes.
	maxEventReads = 64
	eventBuffer   = 64 << 10
	// maxBackground is how many reads ahead and writes of mapped pages the guest keeps in flight.
	maxBackground = 64
)

// maxAccounts bounds what is read of an image's passwd or group file.
const maxAccounts = 1 << 20
