package width

import (
	"fmt"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func BenchmarkLoggedRefusals(b *testing.B) {
	grow(b, 100, func(b *testing.B, refusals int) []job {
		s := stock(b, wideIntent)
		policy := must.Get(refine.Compile(s.propose("intent.yaml").Authority))
		entries := make([]store.Entry, refusals)
		for i := range entries {
			refusal := policy.Refine(refine.Access{Key: refine.Write, Path: s.Path(fmt.Sprint("notes", i))})
			entries[i] = store.Entry{Time: time.Now(), Kind: "refused", Epoch: 1, Refusal: refusal}
		}
		must.Do(s.Store().Update(b.Context(), func(tx *store.Tx) error { return tx.Append(must.Get(tx.Find("top")).ID, entries...) }))
		return s.commands("log", "ps-one", "narrow", "rm")
	})
}
