package intentfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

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
