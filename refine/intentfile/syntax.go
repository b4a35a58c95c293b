package intentfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func onlyDocument(text []byte) (*yaml.Node, error) {
	var only *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, errorAt(1, "the file is empty: \"intentd init\" writes a starter")
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, explainSyntax(err, string(text))
		case document.Content[0].Kind == yaml.ScalarNode && document.Content[0].Value == "":
		case only != nil:
			return nil, errorAt(document.Line, "a second YAML document starts here: remove the --- and join the two")
		default:
			only = document.Content[0]
		}
	}
}

var (
	syntaxError   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// slips are the usual causes of a syntax error, which YAML's own words don't give away.
var slips = []misspelling{
	{regexp.MustCompile(`^ *\t[ \t]*[^ \t#]`), "this line is indented with a tab: YAML takes spaces only"},
	{regexp.MustCompile(`[:-]\x{a0}`), noBreakSpace},
	{regexp.MustCompile("^```"), "this line is a Markdown fence: remove it"},
	{regexp.MustCompile(`^[^#"']*(?:[\[,]\s*|[:-]\s+)\*(?:[*./:\]\s]|$|\w*[*./])`), `a value that starts with * needs quotes, such as "**/.env"`},
	{regexp.MustCompile(`^[^#"']*[\[{][^\]"'#]*\?`), `within [ ] or { }, a value with a ? needs quotes, such as "./log?"`},
	{regexp.MustCompile(`^(?i:objective): [^"'].*: `), `text that holds ": " needs quotes`},
	{regexp.MustCompile(`^[^#\[{]*[:-] +("[^"]*"|'[^']*'),`), `write several values as ["a", "b"], or one to a line with no comma`},
}

// remedies go with the start of YAML's own words.
var remedies = []struct{ problem, advice string }{
	{"did not find expected key", "line this up with the other keys of its section, and put nothing but a # comment after a value"},
	{"did not find expected '-'", "line this up with the other items of its list"},
	{"did not find expected ','", "close each [ or {, put commas between values, and quotes around one that holds [ or {"},
	{"did not find expected <document start>", `remove the ... above this line, or start the file with a "key: value" line`},
	{"did not find expected hexdecimal", `within double quotes \ starts an escape: separate folders with /`},
	{"found unknown escape", `within double quotes \ starts an escape: separate folders with /`},
	{"could not find expected ':'", "a key needs a colon and a space after it, and a comment starts with #"},
	{"mapping values are not allowed", "give each key its own line and its colon, and line it up with the others of its section"},
	{"found unexpected end of stream", "close the quotes that open here"},
	{"found character that cannot start", "put a value that starts with @ or % in quotes"},
}

func explainSyntax(err error, text string) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return err
	}
	reported, _ := strconv.Atoi(parts[1])
	problem, lines := parts[2], strings.Split(text, "\n")
	first, last := min(max(reported, 1), len(lines)), len(lines)
	line := first
	// YAML reports the line where the broken construct starts, or the one before, so the slip may be further on.
	if len(text) <= maxBisected {
		line += sort.Search(last-first, func(more int) bool { return failsWith(problem, strings.Join(lines[:first+more], "\n")) })
		last = line
	}
	for at := first; at <= last; at++ {
		if advice := adviceOn(lines[at-1], slips); advice != "" {
			return errorAt(at, "%s", advice)
		}
	}
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		return errorAt(line, "no anchor is called %q: if it is a pattern, put it in quotes", anchor[1])
	}
	for _, remedy := range remedies {
		if strings.HasPrefix(problem, remedy.problem) {
			return errorAt(line, "this isn't valid YAML: %s", remedy.advice)
		}
	}
	return errorAt(line, "this isn't valid YAML: %s", problem)
}

// failsWith reports whether the start of a file already has the problem.
func failsWith(problem, start string) bool {
	for decoder := yaml.NewDecoder(strings.NewReader(start + "\n")); ; {
		if err := decoder.Decode(new(yaml.Node)); err != nil {
			return strings.HasSuffix(err.Error(), problem)
		}
	}
}
