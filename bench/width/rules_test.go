package width

import (
	"fmt"
	"strings"
	"testing"

	"github.com/intentd/intentd/vmtest/harness"
)

func BenchmarkRules(b *testing.B) {
	grow(b, 30, func(b *testing.B, rules int) []job {
		var intent strings.Builder
		intent.WriteString("objective: Read many folders\nallow:\n  read:\n")
		for i := range rules {
			fmt.Fprintf(&intent, "    - ./services/%d/src\n", i)
		}
		u := harness.NewUser(b, intent.String())
		return []job{command(u, "check", "check"), command(u, "why", "why", "read", "./services/0/src/main.go")}
	})
}
