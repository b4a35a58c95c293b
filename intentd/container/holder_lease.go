package container

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Errors of a holder whose source is a server. Neither is final.
var (
	ErrUnreachable = errors.New("the server can't be reached")
	ErrLapsed      = errors.New("the lease on the epoch has run out")
)

// Uptime reads the clock that leases count on. Unlike Go's, it runs on while the machine sleeps.
func Uptime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &now); err != nil {
		panic(err) // Every kernel that Go runs on has this clock.
	}
	return time.Duration(now.Nano())
}

// lease is how long a remote holder may go on without word from the server. A renewal is for the epoch that was current
// then, so it counts only once that epoch is obeyed: an actor that ignores a narrowing runs out of lease.
type lease struct {
	mu sync.Mutex
	// granted is the end of the latest renewal, which is for epoch. usable is the end of the latest for an obeyed one.
	granted, usable time.Duration
	epoch, obeyed   uint64
}

func (l *lease) renew(epoch uint64, end time.Duration) {
	l.update(func() { l.epoch, l.granted = epoch, end })
}

func (l *lease) obey(epoch uint64) { l.update(func() { l.obeyed = max(l.obeyed, epoch) }) }

func (l *lease) update(change func()) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if change(); l.obeyed >= l.epoch {
		l.usable = l.granted
	}
}

// left returns what remains of the latest renewal, and of the usable one. A local holder has no lease, and no end.
func (l *lease) left() (granted, usable time.Duration) {
	if l == nil {
		return forever, forever
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := Uptime()
	return l.granted - now, l.usable - now
}
