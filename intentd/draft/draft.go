// Package draft writes first intents for the user to review: from what a project holds, or from what a run did.
package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/intentd/intentd/refine"
)

const secrets = "**/.env"

// Draft is an intent file in the making. Its targets are spelled as rules.
type Draft struct {
	Objective   string
	Use         []string
	Allow, Deny [refine.NumKeys][]string
	// Secrets has the hosts of each secret.
	Secrets map[string][]string
	// Hint is a comment for the end of the allow section.
	Hint string
}

// Bytes spells the draft as YAML.
func (d *Draft) Bytes() []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "objective: %s\n", scalar(d.Objective, plainText))
	writeList(&text, "", "use", d.Use)
	writeRules(&text, "allow", d.Allow)
	if d.Hint != "" {
		fmt.Fprintf(&text, "  # %s\n", d.Hint)
	}
	writeRules(&text, "deny", d.Deny)
	if len(d.Secrets) > 0 {
		text.WriteString("secrets:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Secrets)) {
		writeList(&text, "  ", scalar(name, plainWord), d.Secrets[name])
	}
	return []byte(text.String())
}

func writeRules(text *strings.Builder, section string, rules [refine.NumKeys][]string) {
	if len(slices.Concat(rules[:]...)) > 0 {
		text.WriteString(section + ":\n")
	}
	for key, targets := range rules {
		writeList(text, "  ", refine.Key(key).String(), targets)
	}
}

func writeList(text *strings.Builder, indent, key string, values []string) {
	if len(values) == 0 {
		return
	}
	line := indent + key + ": ["
	for i, value := range values {
		value = scalar(value, plainWord)
		switch {
		case i == 0:
		case len(line)+len(value) > lineWidth:
			text.WriteString(line + ",\n")
			line = indent + "  "
		default:
			line += ", "
		}
		line += value
	}
	text.WriteString(line + "]\n")
}

var (
	plainWord = regexp.MustCompile(`^(~/)?[\w./][\w./+@-]*(:\d+)?$`)
	plainText = regexp.MustCompile(`^\w[\w ./+@=-]*\w$`)
)

func scalar(value string, plain *regexp.Regexp) string {
	if plain.MatchString(value) && !strings.EqualFold(value, "null") {
		return value
	}
	return strconv.Quote(strings.ToValidUTF8(value, "?")) // Go's escapes are also YAML's.
}

// Vacant returns an error if something has the name, so that the user hears of it before a long run.
func Vacant(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return taken(name)
	}
	return nil
}

func taken(name string) error {
	return fmt.Errorf("%s already exists, and is left as it is\n  name another file with -f", name)
}

// Save writes the draft to a new file.
func (d *Draft) Save(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return taken(name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(d.Bytes())
	return errors.Join(err, file.Close())
}
