package width

import (
	"fmt"
	"testing"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
)

func (s stocked) addDelegates(count int) {
	proposal := s.propose("narrow.yaml")
	for i := range count {
		must.Get(s.Delegate(s.b.Context(), "top", fmt.Sprint("delegate", i), proposal))
	}
}

func BenchmarkDelegates(b *testing.B) {
	grow(b, 10, func(b *testing.B, delegates int) []job {
		s := stock(b, wideIntent)
		s.addDelegates(delegates)
		return s.commands("delegate", "allow", "narrow", "revoke", "revoke-all", "ps-one", "rm")
	})
}

// BenchmarkDelegatesOnPostgres calls what a server would. The database's processor time isn't counted.
func BenchmarkDelegatesOnPostgres(b *testing.B) {
	var database postgrestest.Server
	defer database.Close()
	grow(b, 3, func(b *testing.B, delegates int) []job {
		s, ctx := stock(b, wideIntent), b.Context()
		must.Do(s.Close())
		s.Service = container.New(must.Get(store.OpenPostgres(ctx, database.URL(b))), s.State)
		b.Cleanup(func() { must.Do(s.Close()) })
		must.Get(s.Create(ctx, "top", s.propose("intent.yaml")))
		s.addDelegates(delegates)
		narrower := s.propose("narrow.yaml")
		return []job{{name: "narrow", run: func() { must.Get(s.Narrow(ctx, "top", narrower, 0)) }}}
	})
}
