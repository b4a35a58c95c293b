package manual

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/intentd/intentd/internal/must"
)

// A page is what the tests need of a Markdown file.
type page struct {
	// file is its path in the checkout.
	file    string
	source  []byte
	blocks  []block
	spans   []string
	links   []string
	anchors map[string]bool
}

// A block is fenced code, with the marks that come before it. A mark is a comment: <!-- name: value -->.
type block struct {
	// place is "file:line".
	place          string
	language, text string
	marks          map[string]string
}

const (
	setUp       = "set up"
	addedTo     = "added to"
	excerptFrom = "from"
	notRun      = "not run"
)

var mark = regexp.MustCompile(`(?s)^<!--\s*(` + setUp + `|` + addedTo + `|` + excerptFrom + `|` + notRun + `):\s*(\S.*?)\s*(?:-->)?\s*$`)

// eachPage runs a test on every page, side by side.
func eachPage(t *testing.T, test func(*testing.T, page)) {
	t.Parallel()
	files := append(must.Get(filepath.Glob(checkout+"/docs/*.md")), checkout+"/README.md")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".md"), func(t *testing.T) {
			t.Parallel()
			test(t, readPage(t, must.Get(filepath.Rel(checkout, file))))
		})
	}
}

func readPage(t *testing.T, file string) page {
	source, err := os.ReadFile(filepath.Join(checkout, file))
	must.Pass(t, err)
	p, marks := page{file: file, source: source, anchors: map[string]bool{}}, map[string]string{}
	must.Pass(t, ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.HTMLBlock:
			if found := mark.FindStringSubmatch(p.content(node)); found != nil {
				marks[found[1]] = found[2]
			}
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			p.blocks, marks = append(p.blocks, p.block(node, marks)), map[string]string{}
		case *ast.CodeSpan:
			p.spans = append(p.spans, p.inline(node))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors[anchor(p.content(node))] = true
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func (p page) block(node ast.Node, marks map[string]string) block {
	fence := bytes.Count(p.source[:node.Lines().At(0).Start], []byte("\n"))
	b := block{place: fmt.Sprintf("%s:%d", p.file, fence), text: p.content(node), marks: marks}
	if fenced, is := node.(*ast.FencedCodeBlock); is {
		b.language = string(fenced.Language(p.source))
	}
	return b
}

func (p page) content(node ast.Node) string { return string(node.Lines().Value(p.source)) }

func (p page) inline(span *ast.CodeSpan) (code string) {
	for part := span.FirstChild(); part != nil; part = part.NextSibling() {
		code += string(part.(*ast.Text).Value(p.source))
	}
	return code
}

// anchor is the name that GitHub gives a heading.
func anchor(heading string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case char == ' ' || char == '-':
			return '-'
		case char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char):
			return unicode.ToLower(char)
		}
		return -1
	}, heading)
}

// lines returns the lines of a script or a transcript, each joined to those that continue it.
func lines(script string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSuffix(script, "\n"), "\\\n", ""), "\n")
}
