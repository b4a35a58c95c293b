package intentfile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest answers a mistyped word with the nearest known one, or else with all of them.
func Suggest(word string, known []string) string {
	known = slices.Sorted(slices.Values(known))
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "choose from " + strings.Join(known, ", ")
}

// Nearest returns the known word that a word may be a typo of, or "".
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	nearest, least := "", math.MaxInt
	for _, candidate := range known {
		if len(word) > len(candidate)+maxTypos {
			continue
		}
		typos := levenshtein.ComputeDistance(word, candidate)
		if typos > maxTypos || typos >= len(candidate) {
			continue
		}
		cost := 2 * typos
		if !strings.HasPrefix(word, candidate[:1]) { // People seldom get the first letter wrong.
			cost++
		}
		if cost < least {
			nearest, least = candidate, cost
		}
	}
	if nearest != "" || len(word) < sharedStart {
		return nearest
	}
	alike := slices.DeleteFunc(slices.Clone(known), func(candidate string) bool { return !strings.HasPrefix(candidate, word[:sharedStart]) })
	if len(alike) == 1 {
		return alike[0]
	}
	// "execute" starts like both exec and execmem, but holds only one of them.
	if at := slices.IndexFunc(alike, func(candidate string) bool { return strings.HasPrefix(word, candidate) }); at >= 0 {
		return alike[at]
	}
	return ""
}

func unknown(what, word string, known []string) error {
	return fmt.Errorf("unknown %s %q: %s", what, word, Suggest(word, known))
}
