package actor

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/wire"
)

func TestAGuestsTimeToAnswerStartsWhenTheSearchEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		searched := make(chan struct{})
		s := &session{answers: make(chan wire.Message, 1), searched: func(refine.Key) <-chan struct{} { return searched }}
		time.AfterFunc(10*answerDeadline, func() { s.answers <- &wire.Ready{} })
		must.Get(await[*wire.Ready](context.Background(), s))

		start := time.Now()
		time.AfterFunc(2*answerDeadline, func() { close(searched) })
		_, err := await[*wire.Ready](context.Background(), s)
		if waited := time.Since(start); err == nil || !strings.Contains(err.Error(), "didn't answer") || waited != 3*answerDeadline {
			t.Errorf("got %v after %v", err, waited)
		}
	})
}
