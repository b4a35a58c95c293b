package intentfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse turns a file's bytes into its text and its top-level mapping.
func (f *File) parse(content []byte) (node, error) {
	text, err := decode(content)
	if err != nil {
		return node{}, err
	}
	f.Text = string(text)
	e := expansion{lines: strings.Split(f.Text, "\n")}
	if err := checkLines(e.lines); err != nil {
		return node{}, err
	}
	document, err := onlyDocument(text)
	if err != nil {
		return node{}, err
	}
	root, err := e.expand(document, place{key: "the file", keyLine: 1})
	if err != nil {
		return node{}, err
	}
	return withoutDefinitions(root)
}

// decode returns UTF-8 text that YAML and a person reading it divide into the same lines.
func decode(content []byte) ([]byte, error) {
	if len(content) > MaxSize {
		return nil, errorAt(1, "the file is larger than %d MB", MaxSize>>20)
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	line := 1
	for rest := text; len(rest) > 0; {
		char, size := utf8.DecodeRune(rest)
		switch {
		case char == '\n':
			line++
		case char == 0, char == utf8.RuneError && size == 1:
			return nil, errorAt(line, "this isn't UTF-8 text: save the file as UTF-8")
		case char != '\t' && unicode.In(char, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control), char == '\ufeff', char == '\u200b':
			return nil, errorAt(line, "this line holds the invisible character %U: remove it", char)
		}
		rest = rest[size:]
	}
	return text, nil
}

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
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *\t[ \t]*[^ \t#]`), "this line is indented with a tab: YAML takes spaces only"},
	{regexp.MustCompile(`[:-]\x{a0}`), noBreakSpace},
	{regexp.MustCompile("^```"), "this line is a Markdown fence: remove it"},
	{regexp.MustCompile(`^[^#"']*(?:[\[,]\s*|[:-]\s+)\*(?:[*./:\]\s]|$|\w*[*./])`), `a value that starts with * needs quotes, such as "**/.env"`},
	{regexp.MustCompile(`^[^#"']*[\[{][^\]"'#]*\?`), `within [ ] or { }, a value with a ? needs quotes, such as "./log?"`},
	{regexp.MustCompile(`^(?i:objective): [^"'].*: `), `text that holds ": " needs quotes`},
}

func explainSyntax(err error, text string) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return err
	}
	reported, _ := strconv.Atoi(parts[1])
	anchor := unknownAnchor.FindStringSubmatch(parts[2])
	// YAML reports the line where the broken construct starts, or the one before, so the slip may be further on.
	for index, line := range strings.Split(text, "\n") {
		if index+1 < reported {
			continue
		}
		for _, slip := range slips {
			if slip.pattern.MatchString(line) {
				return errorAt(index+1, "%s", slip.advice)
			}
		}
		if anchor != nil && strings.Contains(line, "*"+anchor[1]) {
			return errorAt(index+1, "no anchor is called %q: if it is a pattern, put it in quotes", anchor[1])
		}
	}
	return errorAt(max(reported, 1), "this isn't valid YAML: %s", parts[2])
}
