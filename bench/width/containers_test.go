package width

import (
	"fmt"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

func BenchmarkContainers(b *testing.B) {
	grow(b, 10, func(b *testing.B, containers int) []job {
		s := stock(b, wideIntent)
		proposal := s.propose("narrow.yaml")
		for i := range containers - 1 {
			if c := must.Get(s.Create(b.Context(), fmt.Sprint("other", i), proposal)); i%2 == 0 {
				must.Get(s.Revoke(b.Context(), c.ID, "", 0))
			}
		}
		return s.commands("create", "narrow", "revoke", "ps", "ps-one", "key", "rm", "prune", "revoke-all")
	})
}
