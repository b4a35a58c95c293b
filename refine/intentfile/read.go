package intentfile

import (
	"cmp"
	"errors"
	"path"
	"strings"
	"time"

	"github.com/intentd/intentd/refine"
)

// InternalOnly is the constraint that refuses public addresses.
const InternalOnly = "internal-only"

// Read parses the file called name. Every error is a *refine.RuleError.
func Read(name string, content []byte) (*File, error) {
	file := &File{Name: name, Objective: path.Base(name), Rules: Rules{Lines: refine.Lines{Allow: 1}}}
	root, err := file.parse(content)
	if err == nil {
		err = cmp.Or(root.fields(file.readers()), file.checkSecrets())
	}
	if err != nil {
		located, ok := errors.AsType[*refine.RuleError](err)
		if !ok {
			located = &refine.RuleError{Line: 1, Err: err}
		}
		located.File = name
		return nil, located
	}
	return file, nil
}

func (f *File) readers() readers {
	return f.Rules.readers().and(f.Gate.readers()).and(readers{
		"objective":   into(&f.Objective, readObjective),
		"expires":     into(&f.Expires, readLifetime),
		"env":         into(&f.Env, readEnv),
		"use":         into(&f.Use, readPresets),
		"cache":       into(&f.Cache, readCaches),
		"plan":        into(&f.Plan, readPlan),
		"constraints": f.readConstraints,
	})
}

func readObjective(n node) (string, error) {
	text, err := n.text()
	return strings.Join(strings.Fields(text), " "), err
}

func readLifetime(n node) (time.Duration, error) {
	text, err := n.text()
	if err != nil || fold(text) == "never" {
		return 0, err
	}
	lifetime, ok := refine.ParseDuration(text)
	if !ok || lifetime == 0 || lifetime > MaxLifetime {
		return 0, n.errorf("expires takes a length of time, above zero and up to %d days, such as 90m or 2 hours, not %q",
			MaxLifetime/day, text)
	}
	return lifetime, nil
}

func readPresets(n node) (names []Name, err error) {
	err = n.eachText(func(text string, item node) error {
		if strings.ContainsAny(text, ", ") {
			return joinedError(text)
		}
		names = append(names, Name{Text: fold(text), Line: item.line})
		return nil
	})
	return names, err
}

func (f *File) readConstraints(n node) error {
	return n.eachText(func(text string, _ node) error {
		if fold(text) != fold(InternalOnly) {
			return unknown("constraint", text, []string{InternalOnly})
		}
		f.InternalOnly, f.Lines.Constraints = true, n.keyLine
		return nil
	})
}
