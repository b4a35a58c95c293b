package width

import (
	"fmt"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

// BenchmarkEpochs renews one intent's lifetime again and again.
func BenchmarkEpochs(b *testing.B) {
	grow(b, 10, func(b *testing.B, epochs int) []job {
		s := stock(b, wideIntent)
		proposal := s.propose("intent.yaml")
		for range epochs - 1 {
			proposal.Authority.Layers[0].Expires = proposal.Authority.Expiry().Add(1)
			must.Get(s.Reanchor(b.Context(), "top", proposal, 0))
		}
		return s.commands("narrow", "revoke", "log", "verify", "export", "grant-export")
	})
}

// BenchmarkNarrowings adds a layer at each epoch.
func BenchmarkNarrowings(b *testing.B) {
	grow(b, 1, func(b *testing.B, narrowings int) []job {
		s := stock(b, wideIntent)
		for i := range narrowings {
			s.Write("next.yaml", fmt.Sprintf("%sdeny:\n  read: [./finance/%d]\n", narrowIntent, i))
			must.Get(s.Narrow(b.Context(), "top", s.propose("next.yaml"), 0))
		}
		return s.commands("narrow", "delegate", "verify", "grant-export")
	})
}
