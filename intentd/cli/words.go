package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// relative spells an instant as "in 2h" or "5m ago".
func relative(at, now time.Time) string {
	const day = 24 * time.Hour
	if at.IsZero() {
		return "never"
	}
	format, gap := "%d%s ago", now.Sub(at).Abs()
	if at.After(now) {
		format = "in %d%s"
	}
	unit, suffix := time.Second, "s"
	switch {
	case gap >= 2*day:
		unit, suffix = day, "d"
	case gap >= 100*time.Minute:
		unit, suffix = time.Hour, "h"
	case gap >= 100*time.Second:
		unit, suffix = time.Minute, "m"
	}
	return fmt.Sprintf(format, gap.Round(unit)/unit, suffix)
}

// brief fits text on the end of a line.
func brief(text string) string {
	const width = 72
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	return fmt.Sprintf("%.*s…", width-1, text)
}

// shellWord quotes text so that it can be pasted into a shell.
func shellWord(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("-_./:@", char)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
