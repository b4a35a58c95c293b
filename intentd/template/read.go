package template

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is an Actor resource, of which only the spec is needed.
type document struct {
	APIVersion string    `yaml:"apiVersion"`
	Kind       string    `yaml:"kind"`
	Metadata   yaml.Node `yaml:"metadata"`
	Spec       Spec      `yaml:"spec"`
	Status     yaml.Node `yaml:"status"`
}

// Read reads one Actor, in YAML or JSON. As in a cluster, keys have one spelling and an unknown one is an error.
// The spec is yet to be checked.
func Read(from io.Reader) (Spec, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxFile+1))
	if err != nil {
		return Spec{}, err
	}
	if len(text) > maxFile {
		return Spec{}, fmt.Errorf("a template is at most %d KB", maxFile>>10)
	}
	actor, err := onlyDocument(text)
	switch {
	case err != nil:
		return Spec{}, err
	case actor.Kind != "" && actor.Kind != Kind:
		return Spec{}, fmt.Errorf("kind is %.40q, and a template's is %s", actor.Kind, Kind)
	case actor.APIVersion != "" && actor.APIVersion != Group+"/"+Version:
		return Spec{}, fmt.Errorf("apiVersion is %.40q, and this intentd reads %s/%s", actor.APIVersion, Group, Version)
	}
	return actor.Spec, nil
}

func onlyDocument(text []byte) (*document, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var only *document
	for {
		var next *document
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, errors.New("the template is empty")
		case errors.Is(err, io.EOF):
			return only, nil
		case only != nil && next != nil:
			return nil, errors.New("the file has several documents: give the Actor a file of its own")
		case err != nil:
			return nil, reword(err, text)
		case next != nil:
			only = next
		}
	}
}

var rewordings = []struct {
	theirs *regexp.Regexp
	ours   string
}{
	{regexp.MustCompile(`found character that cannot start any token`), "this isn't YAML: indent with spaces, not tabs, and remove any ``` line"},
	{regexp.MustCompile(`mapping values are not allowed in this context`), `put a plain space after each key's colon, and quotes around a value that holds ": "`},
	{regexp.MustCompile(`field (.*) not found in type \S+$`), `unknown key "$1": check its spelling, letter case and indentation`},
	{regexp.MustCompile(`cannot unmarshal .* into \[\]\S+$`), "this takes a list, as in [a, b]"},
	{regexp.MustCompile(`cannot unmarshal .* into template\.\S+$`), `this takes "key: value" lines`},
	{regexp.MustCompile(`cannot unmarshal .* into bool$`), "this takes true or false, without quotes"},
	{regexp.MustCompile(`cannot unmarshal .* into int$`), "this takes a whole number, without quotes or a unit"},
	{regexp.MustCompile(`cannot unmarshal .* into string$`), "this takes text: put it in quotes"},
}

// noBreakSpace comes with text that is copied from a web page. The decoder stumbles only on a later line.
var noBreakSpace = regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`)

// reword keeps Go's types out of the first of the decoder's complaints.
func reword(err error, template []byte) error {
	if at := noBreakSpace.FindIndex(template); at != nil {
		return fmt.Errorf("line %d: this has a no-break space where YAML needs a plain one: retype it", 1+bytes.Count(template[:at[0]], []byte("\n")))
	}
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatches, ok := errors.AsType[*yaml.TypeError](err); ok {
		text = mismatches.Errors[0]
	}
	for _, r := range rewordings {
		text = r.theirs.ReplaceAllString(text, r.ours)
	}
	return errors.New(text)
}
