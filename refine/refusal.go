package refine

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Violation is the first dimension that an action exceeded.
type Violation string

// The six violations, in the order that they are checked.
const (
	ExtraCapability Violation = "extra_capability"
	Object          Violation = "object"
	Verb            Violation = "verb"
	Ceiling         Violation = "ceiling"
	Scope           Violation = "scope"
	Tenant          Violation = "tenant"
)

// Refusal says which declaration an action exceeded, and how.
type Refusal struct {
	Violation Violation `json:"violation"`
	Layer     LayerKind `json:"layer"`
	File      string    `json:"file,omitempty"`
	Line      int       `json:"line,omitempty"`
	// Source is that of the layer whose file this is.
	Source string `cbor:"source,omitempty" json:"-"`
	// Intent is the objective, or the name of the operation.
	Intent string `json:"intent,omitempty"`

	// Action is the key or the verb, and Target what it was aimed at.
	Action string `json:"action"`
	Target string `json:"target"`

	// Denied is set when Declared is a deny rule that matched.
	Denied    bool   `json:"denied,omitempty"`
	Declared  string `json:"declared"`
	Requested string `json:"requested"`
	// Note explains a refusal whose cause the values above don't show.
	Note string `json:"note,omitempty"`
	// Fix is the edit that would clear this dimension. The baseline and outer layers suggest none.
	Fix *Fix `json:"fix,omitempty"`
}

// Fix is an edit to an intent file: add Value under Key, such as "allow.write".
type Fix struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Replace is set when Value takes the place of what Key holds.
	Replace bool `json:"replace,omitempty"`
}

// Error renders the refusal for a terminal, on two lines, or three with a note.
func (r *Refusal) Error() string {
	var text strings.Builder
	place := "intentd"
	if r.File != "" {
		place = fmt.Sprintf("%s:%d", Printable(r.File), r.Line)
	}
	fmt.Fprintf(&text, "%s: refused %s %s: exceeds %s (%s)\n  ",
		place, Printable(r.Action), Printable(r.Target), r.exceeded(), r.Violation)

	if r.Denied {
		text.WriteString("denied: ")
	} else {
		text.WriteString("declared: ")
	}
	text.WriteString(Printable(r.Declared))
	if r.Requested != r.Target {
		text.WriteString("    requested: " + Printable(r.Requested))
	}
	if r.Fix != nil {
		edit := "add to"
		if r.Fix.Replace {
			edit = "set"
		}
		fmt.Fprintf(&text, "    to allow it, %s %s: %s", edit, Printable(r.Fix.Key), r.Fix.spelled())
	}
	if r.Note != "" {
		text.WriteString("\n  " + Printable(r.Note))
	}
	return text.String()
}

// spelled quotes a rule that YAML would take apart, such as ./app/[id]. Other keys' values are YAML already.
func (f *Fix) spelled() string {
	shown := Printable(f.Value)
	if strings.HasPrefix(f.Key, "allow.") && (strings.ContainsAny(f.Value, `,;[]{}#?\`) || strings.Contains(shown+" ", ": ") || strings.HasSuffix(shown, " ")) {
		return scalar(shown)
	}
	return shown
}

func (r *Refusal) exceeded() string {
	intent := `"` + Printable(shorten(r.Intent)) + `"`
	switch r.Layer {
	case KindBaseline:
		return "the baseline"
	case KindCeiling, KindAncestor, KindStep:
		return fmt.Sprintf("the %s %s", r.Layer, intent)
	default:
		return intent
	}
}

// shorten cuts an objective at a word, so that a refusal's first line stays readable.
func shorten(objective string) string {
	words := strings.Fields(objective)
	for kept := range words {
		if kept > 0 && utf8.RuneCountInString(strings.Join(words[:kept+1], " ")) > maxObjectiveShown {
			return strings.Join(words[:kept], " ") + "…"
		}
	}
	return strings.Join(words, " ")
}

// Printable escapes whatever a terminal would act on or hide: control and format characters, and invalid bytes.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(char rune) bool { return char < ' ' || char > '~' }) {
		return text
	}
	var shown strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		if unicode.IsPrint(char) && (char != utf8.RuneError || size > 1) {
			shown.WriteString(text[:size])
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			shown.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return shown.String()
}
