package intentfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/intentd/intentd/refine"
)

// These checks find a deny that is valid YAML, but stands where it would have no effect.

const (
	indentedTooFar = "it is indented too far"
	noBreakSpace   = "this line has a no-break space where YAML needs a plain one: retype it"
)

var (
	noBreakAfterKey = regexp.MustCompile(`^(\w[\w-]*:|-)\x{a0}`)
	wideColon       = regexp.MustCompile(`^\w[\w-]*\x{ff1a}`)
	commentedDeny   = regexp.MustCompile(`(?i)^ *#+ *deny: *(#.*)?$`)
	denyInText      = regexp.MustCompile(`(?is)(^|\s)deny:\s(.*\W)?(` + strings.Join(refine.KeyNames(), "|") + `):`)
)

// checkLines looks for what YAML can't see: odd spaces, which don't indent, and rules left behind by a "# deny:".
func checkLines(lines []string) error {
	commented := -1
	for at, line := range lines {
		text := strings.TrimLeftFunc(line, unicode.IsSpace)
		switch indent := line[:len(line)-len(text)]; {
		case strings.Trim(indent, " \t") != "", strings.Contains(text, "\u00a0") && noBreakAfterKey.MatchString(text):
			return errorAt(at+1, noBreakSpace)
		case strings.Contains(text, "\uff1a") && wideColon.MatchString(text):
			return errorAt(at+1, "this line has a full-width colon where YAML needs a plain one: retype it")
		case strings.HasPrefix(text, "#") && commentedDeny.MatchString(line):
			commented = at
		case text == "" || text[0] == '#':
		case commented >= 0 && len(indent) > strings.IndexByte(lines[commented], '#'):
			return errorAt(at+1, "the deny on line %d is commented out, so this line would join the section above it: "+
				"comment out both or neither", commented+1)
		default:
			commented = -1
		}
	}
	return nil
}

// swallowsDeny reports whether a deny has become part of a text that goes on for several lines.
func (e *expansion) swallowsDeny(source *yaml.Node) bool {
	denies := func(text string) int { return strings.Count(strings.ToLower(text), "deny:") }
	return source.Style != 0 && strings.Contains(source.Value, ":") && denyInText.MatchString(source.Value) &&
		denies(source.Value) > denies(e.firstLine(source))
}

// strayDeny refuses a deny among names of the author's choice, such as those of variables or steps.
func strayDeny(entry node) error {
	if fold(entry.key) == "deny" && !entry.keyQuoted && (entry.kind == yaml.MappingNode || entry.empty()) {
		return errorAt(entry.keyLine, "this deny would have no effect: %s (put the key in quotes if it is a name)", indentedTooFar)
	}
	return nil
}

// withoutDefinitions drops the top-level keys that start with x-, which are places to define anchors.
// Each deny among them must be used somewhere.
func withoutDefinitions(root node) (node, error) {
	isDefinition := func(entry node) bool { return strings.HasPrefix(entry.key, "x-") && entry.anchored }
	if !slices.ContainsFunc(root.children, isDefinition) {
		return root, nil
	}
	all := root
	root.children = slices.DeleteFunc(slices.Clone(root.children), isDefinition)
	type written struct {
		line  int
		value string
	}
	used, unused := map[written]bool{}, 0
	root.eachLeaf(func(leaf node) { used[written{leaf.line, leaf.value}] = true })
	all.eachLeaf(func(leaf node) {
		if unused == 0 && leaf.inDeny && !used[written{leaf.line, leaf.value}] {
			unused = leaf.line
		}
	})
	if unused > 0 {
		return node{}, errorAt(unused, "this deny is under an x- key, and nothing uses it: move it to the top level, or merge it with <<")
	}
	return root, nil
}

func (n node) eachLeaf(visit func(node)) {
	if n.kind == yaml.ScalarNode {
		visit(n)
	}
	for _, child := range n.children {
		child.eachLeaf(visit)
	}
}
