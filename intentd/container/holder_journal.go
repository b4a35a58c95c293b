package container

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/refine"
)

// journal queues a holder's log entries, so that a flood of refusals costs the store a few small writes a second.
type journal struct {
	pending chan struct{}
	// writing keeps entries and events in order.
	writing sync.Mutex

	mu      sync.Mutex
	entries []store.Entry
	dropped int
}

// Refused adds a refusal to the container's log. It never blocks.
func (h *Holder) Refused(refusal *refine.Refusal) { h.log(store.Entry{Refusal: clipRefusal(*refusal)}) }

// Note adds a line to the container's log. It never blocks.
func (h *Holder) Note(text string) { h.log(store.Entry{Text: clip(text)}) }

func (h *Holder) log(entry store.Entry) {
	entry.Time, entry.Epoch = time.Now(), h.Grant().Epoch
	h.journal.add(entry)
	signal(h.journal.pending)
}

func (j *journal) add(entries ...store.Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	room := min(len(entries), maxJournal-len(j.entries))
	j.entries, j.dropped = append(j.entries, entries[:room]...), j.dropped+len(entries)-room
}

func (j *journal) take() []store.Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := j.entries
	if j.dropped > 0 {
		last := entries[len(entries)-1]
		entries = append(entries, store.Entry{Time: last.Time, Epoch: last.Epoch, Text: fmt.Sprintf("%d more entries came too fast to log", j.dropped)})
	}
	j.entries, j.dropped = nil, 0
	return entries
}

// tell reports an event, and goes on trying while the source is out of reach.
func (h *Holder) tell(ctx context.Context, progress Progress) error {
	var attempts int
	err := persist(ctx, func() error { attempts++; return h.send(ctx, progress) })
	switch {
	case progress.Event == EventExited && (errors.Is(err, ErrDisowned) || errors.Is(err, store.ErrNotFound)):
		return nil // The store has already given it up.
	case progress.Event == EventSuspended && attempts > 1 && errors.Is(err, ErrDisowned):
		return nil // An earlier attempt got through.
	}
	return err
}

// mention is tell for a running workload. It never waits for a server, since the actor must stay free to freeze.
func (h *Holder) mention(ctx context.Context, progress Progress) error {
	if h.lease == nil {
		return h.tell(ctx, progress)
	}
	go h.tell(h.life, progress) //nolint:errcheck // Whoever waits for it has a deadline.
	return nil
}

// persist repeats an attempt until the source answers. The pauses are random, so that nodes don't return in step.
func persist(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrUnreachable) || pause(ctx, rand.N(retryPause)) != nil {
			return err
		}
	}
}

// send passes on the queued entries along with an event. If that fails they wait for the next try.
func (h *Holder) send(ctx context.Context, progress Progress) error {
	h.journal.writing.Lock()
	defer h.journal.writing.Unlock()
	if progress.Entries = h.journal.take(); len(progress.Entries) == 0 && progress.Event == "" {
		return nil
	}
	err := h.source.Tell(ctx, h.hold, progress)
	if err != nil {
		h.journal.add(progress.Entries...)
	}
	return err
}

func (h *Holder) writeJournal() {
	for {
		select {
		case <-h.journal.pending:
		case <-h.life.Done():
			return
		}
		// A write that is cut short might have committed, and would then be repeated.
		if h.send(context.WithoutCancel(h.life), Progress{}) != nil {
			signal(h.journal.pending)
		}
		if pause(h.life, journalPause) != nil {
			return
		}
	}
}
