package manual

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// shownHome is how the pages spell the reader's home folder.
const shownHome = "/home/a"

var (
	id      = regexp.MustCompile(`\b[0-9a-f]{12,}\b`)
	refusal = regexp.MustCompile(`^\S+: refused |^  (declared|denied): `)
	instant = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|\bin \d+[smhd]\b|\b\d+[smhd] ago\b`)
)

// ids maps each id that a page has shown to the one that came in its place.
type ids map[string]string

// actual puts those into a command.
func (known ids) actual(command string) string {
	return id.ReplaceAllStringFunc(command, func(shown string) string {
		if actual, met := known[shown]; met {
			return actual
		}
		return shown
	})
}

// match reports whether output is what a page shows, but for ids, times and blank lines. A "…" stands for any part of
// its line or, alone, for any lines.
func (known ids) match(shown []string, output string) bool {
	var pattern strings.Builder
	var shownIDs []string
	for line := range strings.Lines(steady(strings.Join(shown, "\n"))) {
		if line == "…\n" {
			pattern.WriteString(`(?:.*\n)*`)
			continue
		}
		pattern.WriteString(id.ReplaceAllStringFunc(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"), func(shown string) string {
			shownIDs = append(shownIDs, shown)
			return fmt.Sprintf("([0-9a-f]{%d})", len(shown))
		}))
	}
	found := regexp.MustCompile("^" + pattern.String() + "$").FindStringSubmatch(steady(output))
	if found == nil {
		return false
	}
	for i, shown := range shownIDs {
		known[shown] = found[i+1]
	}
	return true
}

// steady leaves out times, blank lines and the blanks that end a line. It puts refusals first, since they race with
// the command's own output.
func steady(text string) string {
	var refusals, others string
	for line := range strings.Lines(instant.ReplaceAllString(text, "TIME")) {
		if line = strings.TrimRight(line, " \n"); refusal.MatchString(line) {
			refusals += line + "\n"
		} else if line != "" {
			others += line + "\n"
		}
	}
	return refusals + others
}

func TestOnlyIdsTimesAndEllipsesMayDiffer(t *testing.T) {
	for _, c := range []struct {
		shown, output string
		want          bool
	}{
		{"q3: active at epoch 2", "q3: active at epoch 2\n\n", true},
		{"q3: active at epoch 2", "q3: active at epoch 3\n", false},
		{"q3: active", "q3: active\nand more\n", false},
		{"", "intentd: there is no intent.yaml\n", false},
		{"a.b", "axb\n", false},
		{"3f9c01ab27de refused in 48s", "0123456789ab refused in 7s\n", true},
		{"3f9c01ab27de", "0123456789\n", false},
		{"root …", "root of any length\n", true},
		{"root …", "root of\ntwo lines\n", false},
		{"first\n…\nlast", "first\nsecond\nthird\nlast\n", true},
		{"first\n…\nlast", "first\nsecond\n", false},
		{"a.yaml:5: refused read x\nsh: denied", "sh: denied\na.yaml:5: refused read x\n", true},
		{"first\nsecond", "second\nfirst\n", false},
	} {
		if got := (ids{}).match(strings.Split(c.shown, "\n"), c.output); got != c.want {
			t.Errorf("%q against %q: got %v", c.shown, c.output, got)
		}
	}
}
