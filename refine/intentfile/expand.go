package intentfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/intentd/intentd/refine"
)

// verbatimTag goes before a value that looks like a slip, and isn't one.
const verbatimTag = "!verbatim"

// expansion copies a YAML tree into nodes, and counts them so that anchors can't multiply a small file.
type expansion struct {
	lines         []string
	values, bytes int
}

// place is where in the file a value stands.
type place struct {
	key       string
	keyLine   int
	keyQuoted bool
	depth     int
	inDeny    bool
}

func (e *expansion) expand(source *yaml.Node, at place) (node, error) {
	e.values++
	e.bytes += len(source.Value) + len(at.key)
	at.depth++
	verbatim := source.Tag == verbatimTag && source.Kind == yaml.ScalarNode
	switch {
	case e.values > MaxValues:
		return node{}, errorAt(source.Line, "the file holds more than %d values, counting each use of an anchor", MaxValues)
	case e.bytes > maxExpandedSize:
		return node{}, errorAt(source.Line, "the file's anchors expand it beyond %d MB", maxExpandedSize>>20)
	case at.depth > MaxDepth:
		return node{}, errorAt(source.Line, "values nest more than %d deep, or an anchor refers to itself", MaxDepth)
	case source.Kind == yaml.AliasNode:
		return e.expand(source.Alias, at)
	case source.Style&yaml.TaggedStyle != 0 && !verbatim:
		return node{}, errorAt(source.Line, "YAML takes %s for a tag: put a value that starts with ! in quotes", source.Tag)
	case source.Anchor != "" && source.Kind == yaml.ScalarNode && source.Value == "":
		return node{}, errorAt(source.Line, "YAML takes &%s for an anchor: put a value that starts with & in quotes", source.Anchor)
	case !verbatim && e.swallowsDeny(source):
		return node{}, errorAt(source.Line, "a deny has become part of the text that starts here: "+
			"close its quotes, or indent the deny less (or write %s before the text, if it is meant)", verbatimTag)
	}
	n := node{
		kind: source.Kind, key: at.key, keyLine: at.keyLine, keyQuoted: at.keyQuoted, inDeny: at.inDeny, line: source.Line,
		value: source.Value, quoted: source.Kind == yaml.ScalarNode && source.Style != 0, verbatim: verbatim, anchored: source.Anchor != "",
	}
	n.folded = e.folded(source)
	var err error
	if source.Kind == yaml.MappingNode {
		n.children, err = e.mapping(source, at)
	} else {
		n.children, err = e.list(source, at)
	}
	for _, child := range n.children {
		n.anchored = n.anchored || child.anchored
	}
	return n, err
}

func (e *expansion) folded(source *yaml.Node) bool {
	if source.Style&^yaml.FoldedStyle != 0 || !strings.Contains(source.Value, " ") {
		return false
	}
	line := e.firstLine(source)
	return line != "" && !strings.Contains(line, source.Value)
}

// firstLine is where a value starts. It is empty for a very long line, where a search for each of its values would take
// quadratic time.
func (e *expansion) firstLine(source *yaml.Node) string {
	if source.Line > len(e.lines) || len(e.lines[source.Line-1]) > 2*refine.MaxPath {
		return ""
	}
	return e.lines[source.Line-1]
}

func (e *expansion) list(source *yaml.Node, at place) ([]node, error) {
	items := make([]node, len(source.Content))
	for i, item := range source.Content {
		var err error
		if items[i], err = e.expand(item, at); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (e *expansion) mapping(source *yaml.Node, at place) ([]node, error) {
	var entries, merged []node
	lines := map[string]int{}
	for i := 0; i < len(source.Content); i += 2 {
		key := source.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(key.Line, "a key must be plain text")
		}
		inner := place{key: key.Value, keyLine: key.Line, keyQuoted: key.Style != 0, depth: at.depth, inDeny: at.inDeny || isDeny(key.Value)}
		entry, err := e.expand(source.Content[i+1], inner)
		if err != nil {
			return nil, err
		}
		if first, repeated := lines[key.Value]; repeated {
			return nil, repeatedKey(entry, first)
		}
		lines[key.Value] = key.Line
		if key.Tag == "!!merge" {
			merged = entry.items()
		} else {
			entries = append(entries, entry)
		}
	}
	return merge(entries, merged, lines, at)
}

// merge adds the entries of "<<" that the mapping doesn't have itself. It refuses to let one hide a deny.
func merge(entries, sources []node, lines map[string]int, at place) ([]node, error) {
	for _, source := range sources {
		inherited, err := source.mapping()
		if err != nil {
			return nil, err
		}
		for _, entry := range inherited {
			switch line, replaced := lines[entry.key]; {
			case !replaced:
				lines[entry.key] = entry.keyLine
				entries = append(entries, entry)
			case at.inDeny || holdsDeny(entry):
				return nil, errorAt(line, "%q would replace the denies that << brings from line %d: list them all in one place",
					entry.key, entry.keyLine)
			}
		}
	}
	return entries, nil
}

func holdsDeny(n node) bool {
	return isDeny(n.key) || slices.ContainsFunc(n.children, holdsDeny)
}

// isDeny counts limits on HTTP requests and constraints too, since losing one also allows more.
func isDeny(key string) bool {
	return slices.Contains([]string{"deny", "http", "constraints"}, fold(key))
}
