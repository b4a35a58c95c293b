package intentfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/intentd/intentd/refine"
)

// node is a YAML value with its anchors and merge keys expanded. Scalars stay text: YAML's guesses at a type
// (no, 1e3, ~) never apply.
type node struct {
	kind yaml.Kind
	// key is the key that the value stands under, and keyLine that key's line. A list's items have the list's.
	key       string
	keyLine   int
	keyQuoted bool
	line      int

	value    string
	quoted   bool
	verbatim bool
	anchored bool
	inDeny   bool
	// folded marks a value that YAML has joined from several lines.
	folded bool
	// children are a list's items, or a mapping's values in the file's order.
	children []node
}

// readers has a function for each key that a mapping may have, spelled as by fold.
type readers map[string]func(node) error

func (r readers) and(more readers) readers {
	maps.Copy(r, more)
	return r
}

// into makes a reader that stores what read returns.
func into[T any](field *T, read func(node) (T, error)) func(node) error {
	return func(n node) (err error) {
		*field, err = read(n)
		return err
	}
}

func errorAt(line int, format string, args ...any) error {
	return &refine.RuleError{Line: line, Err: fmt.Errorf(format, args...)}
}

func (n node) errorf(format string, args ...any) error { return errorAt(n.line, format, args...) }

// empty reports whether nothing was written after the key.
func (n node) empty() bool {
	return n.kind == yaml.ScalarNode && !n.quoted && (n.value == "" || strings.EqualFold(n.value, "null"))
}

// text returns a single value.
func (n node) text() (string, error) {
	if n.kind != yaml.ScalarNode {
		return "", n.errorf("%s takes text here, not a list or a mapping: put a value in quotes if it holds \": \" or starts with [ or {", n.key)
	}
	if n.empty() {
		return "", n.errorf("%s has an empty value: put a value in quotes if it starts with #", n.key)
	}
	return n.value, nil
}

// items returns a list's items. A lone value is a list of one, and nothing is a list of none.
func (n node) items() []node {
	switch {
	case n.kind == yaml.SequenceNode:
		return n.children
	case n.empty():
		return nil
	default:
		return []node{n}
	}
}

// eachText calls read with each value of a list, and gives its errors that value's line.
func (n node) eachText(read func(text string, item node) error) error {
	for _, item := range n.items() {
		if item.kind == yaml.SequenceNode { // The use of an anchored list within a list.
			if err := item.eachText(read); err != nil {
				return err
			}
			continue
		}
		text, err := item.text()
		if err != nil {
			return err
		}
		if err := read(text, item); err != nil {
			return item.errorf("%w", err)
		}
	}
	return nil
}

// texts returns the values of a list.
func (n node) texts() ([]string, error) {
	var texts []string
	err := n.eachText(func(text string, _ node) error {
		texts = append(texts, text)
		return nil
	})
	return texts, err
}

// entries returns the values of a mapping whose keys are the author's to choose.
func (n node) entries() ([]node, error) {
	for _, entry := range n.children {
		if err := strayDeny(entry); err != nil {
			return nil, err
		}
	}
	return n.mapping()
}

// mapping returns a mapping's values. No key is repeated.
func (n node) mapping() ([]node, error) {
	if n.kind != yaml.MappingNode && !n.empty() {
		return nil, n.errorf("%s takes \"key: value\" lines, with a space after each colon and no dash before", n.key)
	}
	return n.children, nil
}

// fields reads a mapping whose keys are ours, in any letter case. An unknown or repeated key is an error.
func (n node) fields(known readers) error {
	entries, err := n.mapping()
	if err != nil {
		return err
	}
	seen := map[string]int{}
	for _, entry := range entries {
		key := fold(entry.key)
		read, ok := known[key]
		if !ok {
			return errorAt(entry.keyLine, "unknown key %q in %s: %s", entry.key, n.key, explainUnknown(key, known))
		}
		if first, repeated := seen[key]; repeated {
			return repeatedKey(entry, first)
		}
		seen[key] = entry.keyLine
		if err := read(entry); err != nil {
			return err
		}
	}
	return nil
}

func explainUnknown(key string, known readers) string {
	switch {
	case slices.Contains(refine.KeyNames(), key):
		return "indent it under allow or deny"
	case key == "allow" || key == "deny":
		return indentedTooFar
	default:
		return Suggest(key, slices.Collect(maps.Keys(known)))
	}
}

func repeatedKey(entry node, first int) error {
	return errorAt(entry.keyLine, "the key %q is repeated: join it with the one on line %d", entry.key, first)
}

var separators = strings.NewReplacer("-", "_", " ", "_")

// fold gives one spelling to "io_uring", "IO-uring" and "io uring".
func fold(word string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(word))) }
