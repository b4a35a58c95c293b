package intentfile

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	variableName    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	joinedVariables = regexp.MustCompile(`^\w+, |, \w+=`)
)

// ParseVariable reads NAME=value, or NAME alone for the caller's value.
func ParseVariable(text string) (Variable, error) {
	name, value, fixed := strings.Cut(text, "=")
	switch {
	case !variableName.MatchString(name):
		return Variable{}, fmt.Errorf("%q isn't a variable's name: use letters, digits and _", name)
	case strings.Contains(value, "\x00"):
		return Variable{}, fmt.Errorf("the value of %s holds a NUL", name)
	}
	return Variable{Name: name, Value: value, FromHost: !fixed}, nil
}

// readEnv reads a list of NAME and NAME=value, or a mapping in which a name with no value takes the caller's.
func readEnv(n node) ([]Variable, error) {
	var variables []Variable
	lines := map[string]int{}
	add := func(text string, item node) error {
		if !item.quoted && joinedVariables.MatchString(text) {
			return joinedError(text)
		}
		variable, err := ParseVariable(text)
		if first, repeated := lines[variable.Name]; repeated {
			return fmt.Errorf("%s is already set on line %d", variable.Name, first)
		}
		variable.Line, lines[variable.Name] = item.line, item.line
		variables = append(variables, variable)
		return err
	}
	for _, item := range n.items() {
		if item.kind == yaml.MappingNode {
			var err error
			if item, err = assignments(item); err != nil {
				return nil, err
			}
		}
		if err := item.eachText(add); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

// assignments respells a mapping of variables as a list.
func assignments(mapping node) (node, error) {
	entries, err := mapping.entries()
	if err != nil {
		return node{}, err
	}
	list := node{kind: yaml.SequenceNode}
	for _, entry := range entries {
		text := entry.key
		if !entry.empty() {
			value, err := entry.text()
			if err != nil {
				return node{}, err
			}
			text += "=" + value
		}
		list.children = append(list.children, node{kind: yaml.ScalarNode, line: entry.keyLine, value: text, quoted: true})
	}
	return list, nil
}

func readCaches(n node) (names []Name, err error) {
	err = n.eachText(func(text string, item node) error {
		if !variableName.MatchString(text) || !strings.Contains(text, "_") && text != strings.ToUpper(text) {
			return fmt.Errorf("%q: a cache is named by the variable that points to it, such as CCACHE_DIR", text)
		}
		names = append(names, Name{Text: text, Line: item.line})
		return nil
	})
	return names, err
}
