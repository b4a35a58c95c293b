package intentfile

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/intentd/intentd/refine"
)

// Nearly any text is a legal name of a file. These checks refuse the ones that are far more often a slip, since a deny
// that is taken literally then matches nothing, and no refusal ever shows it.

// joined matches what YAML makes of a list that lacks its brackets, a comma, or the space after a dash.
var joined = regexp.MustCompile(`,|;(\s|\.|~|/|\*|$)|\s(\.{0,2}/|~/|\*|\.\w)|^-|\w#\s`)

func looksJoined(key refine.Key, item node, deny bool) bool {
	text := item.value
	if strings.Contains(text, "\n") {
		return false // checkPath has the better words.
	}
	words := strings.Contains(text, " ") && !strings.Contains(text, "/")
	return item.folded || !item.quoted && (joined.MatchString(text) || words && (deny || key == refine.Exec))
}

func joinedError(text string) error {
	return fmt.Errorf("%q looks like several values: write [a, b] with commas, or put the one value in quotes", text)
}

type misspelling struct {
	pattern *regexp.Regexp
	advice  string
}

const (
	noVariables = "variables aren't expanded: write ~ for the home folder and . for the workspace"
	noBackslash = `separate folders with /, and put no \ before a space`
)

// badStarts are refused in any rule.
var badStarts = []misspelling{
	{regexp.MustCompile(`^(\$|%\w+%|\{\{)`), noVariables},
	{regexp.MustCompile(`^~[^/\\]`), "~ stands only for your own home folder: write the path in full"},
	{regexp.MustCompile(`^(\.{1,2}|~|\*\*|[A-Za-z]:)\\`), noBackslash},
	{regexp.MustCompile("^[“”„‘’«`]"), `use straight quotes (")`},
	{regexp.MustCompile(`^[a-z]+://`), "write a path, not a URL"},
	{regexp.MustCompile(`^[A-Za-z]:/`), "write the path as Linux knows it, with no drive letter"},
	{regexp.MustCompile(`^!`), "a rule can't be negated"},
	{regexp.MustCompile(`^[\s\p{Zs}]`), "it starts with a space"},
}

var badInDenies = []misspelling{
	{regexp.MustCompile(`[,;\s\p{Zs}](\*\*/|\.{0,2}/|~/)|[,;]\s*(\*|\.\w|$)`), `it looks like several values: write ["a", "b"]`},
	{regexp.MustCompile(`\{[^{}]*,[^{}]*\}|\[\w-\w\]`), "only *, ? and ** are wildcards: give each choice a rule of its own"},
	{regexp.MustCompile(`[\\\p{Cc}]`), noBackslash},
	{regexp.MustCompile(`/\$([{(]|[A-Z_]{3})|/%\w+%`), noVariables},
	{regexp.MustCompile("[\"“”„`]|^'|/'.*'$|’[,;]"), `put one pair of straight quotes (") around the whole path`},
	{regexp.MustCompile(`[\s\p{Zs}]$`), "it ends in a space"},
	{regexp.MustCompile(`\p{Cf}`), "it holds an invisible character: retype it"},
	{regexp.MustCompile(`\x{fffd}|[ÂÃ][\x{80}-\x{bf}]|â€`), "an editor has spoilt its accents: retype them, and save the file as UTF-8"},
}

func checkPath(text string) error {
	switch {
	case text == "":
		return errors.New("the path is empty: write . for the workspace")
	case len(text) > refine.MaxPath:
		return fmt.Errorf("the path is longer than %d bytes", refine.MaxPath)
	case strings.ContainsAny(text, "\x00\n"):
		return fmt.Errorf("%q holds a line break or a NUL: give each path its own item in a list", text)
	case strings.HasSuffix(text, "\u00a0"):
		return fmt.Errorf("%q ends in a no-break space: remove it", text)
	}
	if advice := adviceOn(text, badStarts); advice != "" {
		return fmt.Errorf("%q: %s (or start with ./ if a file really has that name)", text, advice)
	}
	return nil
}

// DoubtDeny refuses a deny's path, or the end of one, that looks like a slip. It is for the resolver to call, on what
// the disk doesn't bear out.
func DoubtDeny(key refine.Key, text string) error {
	advice := adviceOn(text, badInDenies)
	if advice == "" && key == refine.Exec && looksLikeCommand(text) {
		advice = "exec names one program, and can't look at its arguments"
	}
	if advice == "" {
		return nil
	}
	return fmt.Errorf("%s (or write %s before the quoted path, if a name really is spelled so)", advice, verbatimTag)
}

func adviceOn(text string, misspellings []misspelling) string {
	for _, misspelling := range misspellings {
		if misspelling.pattern.MatchString(text) {
			return misspelling.advice
		}
	}
	return ""
}

func looksLikeCommand(text string) bool {
	return strings.ContainsAny(path.Base(text), " ,\u00a0") || strings.Contains(text, " -")
}
