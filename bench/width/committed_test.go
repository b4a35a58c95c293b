package width

import (
	"fmt"
	"strings"
	"testing"
)

func BenchmarkCommittedRules(b *testing.B) {
	grow(b, 30, func(b *testing.B, rules int) []job {
		var intent strings.Builder
		intent.WriteString("objective: Read many folders\nallow:\n  read:\n    - ./finance\n")
		for i := range rules - 1 {
			fmt.Fprintf(&intent, "    - ./services/%d/src\n", i)
		}
		return stock(b, intent.String()).commands("create", "allow", "narrow", "reanchor", "delegate", "revoke", "verify", "grant-export")
	})
}

func BenchmarkCommittedSteps(b *testing.B) {
	grow(b, 2, func(b *testing.B, steps int) []job {
		var plan strings.Builder
		for i := range steps {
			fmt.Fprintf(&plan, "  step%d:\n    allow: {read: [./finance/%[1]d]}\n", i)
		}
		return stock(b, wideIntent+"plan:\n"+plan.String()).commands("create", "narrow", "verify", "grant-export")
	})
}
