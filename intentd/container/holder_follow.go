package container

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/vsockd/grant"
)

// Update is a new epoch to obey and then acknowledge, or a request.
type Update struct {
	Grant   *Grant
	Request Request
	// Lapsed says that a remote holder's lease is running out. Freeze the workload until the next Grant, which may be of
	// the same epoch.
	Lapsed bool
}

// Next waits for an update. One goroutine calls it, from registration on. Any error but the context's means that the
// authority is gone: stop the workload, then Close. It wraps ErrRevoked or ErrExpired if that is why.
func (h *Holder) Next(ctx context.Context) (Update, error) {
	for h.life.Err() == nil {
		// The lease is read first: a renewal is stored after the grant that it is for.
		left, _ := h.lease.left()
		latest, wasLapsed := h.latest.Load(), h.lapsed
		if h.lapsed = left <= lapseMargin; h.lapsed && !wasLapsed {
			return Update{Lapsed: true}, nil
		}
		if !h.lapsed && (h.delivered.Swap(latest) != latest || wasLapsed) {
			return Update{Grant: latest}, nil
		}
		if request := h.request.Swap(nil); request != nil {
			return Update{Request: *request}, nil
		}
		var recheck <-chan time.Time
		if h.lease != nil && !h.lapsed {
			recheck = time.After(min(left-lapseMargin, recheckEvery)) // Go's timers stop while the machine sleeps.
		}
		select {
		case <-recheck:
		case <-h.changed:
		case <-h.life.Done():
		case <-ctx.Done():
			return Update{}, ctx.Err()
		}
	}
	return Update{}, context.Cause(h.life)
}

// Valid is nil while the grant may be used. It only reads the clock: the host's wall calls it on each operation.
func (h *Holder) Valid() error {
	if _, usable := h.lease.left(); usable <= 0 && h.life.Err() == nil {
		return ErrLapsed
	}
	return h.ended()
}

func (h *Holder) ended() error {
	if h.life.Err() != nil {
		return context.Cause(h.life)
	}
	if expiry := h.latest.Load().Expires; passed(expiry, time.Now()) {
		return expiredError(h.container.Label(), expiry)
	}
	return nil
}

// patience is how long to wait for news: until expiry, and for no more than a third of what is left of the lease.
func (h *Holder) patience() time.Duration {
	left, _ := h.lease.left()
	if expiry := h.latest.Load().Expires; !expiry.IsZero() {
		return min(left/3, time.Until(expiry))
	}
	return left / 3
}

// follow watches the source until the authority is gone, and returns why. It runs on its own, so that Valid fails
// promptly however busy the actor is.
func (h *Holder) follow() error {
	for requests := uint64(0); ; {
		held := h.latest.Load()
		news, err := h.source.Await(h.life, h.hold, Position{held.Epoch, held.Head(), requests}, h.patience())
		if errors.Is(err, ErrUnreachable) {
			if err = pause(h.life, rand.N(retryPause)); err == nil {
				err = h.ended()
			}
			if err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		if news.Grant != nil {
			next, err := h.open(news, held.Claims)
			if err != nil {
				return err
			}
			if next.Epoch > held.Epoch {
				h.latest.Store(next)
			}
		}
		if news.Requests > requests {
			requests = news.Requests
			h.request.Store(&news.Request)
		}
		h.lease.renew(h.latest.Load().Epoch, news.LeaseEnd)
		if err := h.ended(); err != nil {
			return err
		}
		signal(h.changed)
	}
}

// open holds a grant to the same rules as the guest will.
func (h *Holder) open(news News, after grant.Claims) (*Grant, error) {
	opened, err := grant.Open(h.pin.Key, news.Grant)
	if err == nil {
		err = opened.Continues(after)
	}
	next := &Grant{Grant: opened, Signed: news.Grant, Image: news.Image, Env: news.Env}
	if err == nil {
		next.Authority, err = resolve.Settle(next.Authority, next.Env, next.Image)
	}
	if err == nil && h.check != nil {
		err = h.check(next)
	}
	return next, err
}

// signal never blocks: a channel with room for one stays set until it is read.
func signal(set chan<- struct{}) {
	select {
	case set <- struct{}{}:
	default:
	}
}
