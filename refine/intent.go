package refine

import (
	"slices"
	"strings"
)

// Intent is one declared operation. Its lists are in the order that Canonical gives them.
type Intent struct {
	Name string `json:"name"`
	Line int    `json:"line,omitempty"`

	Object Capability `json:"object"`
	// Related are further objects that the operation may touch, under the same verbs and ceilings.
	Related  []Capability `json:"related,omitempty"`
	Verbs    []string     `json:"verbs,omitempty"`
	Ceilings []Amount     `json:"ceilings,omitempty"`
	Scopes   []ScopeSet   `json:"scopes,omitempty"`
	// Tenant is empty for an operation that isn't tied to one.
	Tenant string `json:"tenant,omitempty"`
	// Approval makes each admitted call wait for an operator, unless a minted grant admits it too.
	Approval bool `json:"approval,omitempty"`
}

// ScopeSet is a named set, such as the recipients of a mail.
type ScopeSet struct {
	Name   string   `json:"name"`
	Values []string `json:"values,omitempty"`
}

func (s ScopeSet) name() string { return s.Name }

// Canonical returns a copy with every list sorted and without repeats, so that one meaning has one form.
func (i Intent) Canonical() Intent {
	i.Related = slices.SortedFunc(slices.Values(i.Related), func(a, b Capability) int {
		return strings.Compare(a.String(), b.String())
	})
	i.Related = slices.CompactFunc(i.Related, func(a, b Capability) bool { return a.String() == b.String() })
	i.Verbs = sortedSet(i.Verbs)
	i.Ceilings = slices.SortedFunc(slices.Values(i.Ceilings), byName)
	i.Scopes = slices.SortedFunc(slices.Values(i.Scopes), byName)
	for at := range i.Scopes {
		i.Scopes[at].Values = sortedSet(i.Scopes[at].Values)
	}
	return i
}

// Objects lists the object, then the related ones.
func (i *Intent) Objects() []Capability { return append([]Capability{i.Object}, i.Related...) }

// restrict returns the operation aimed at one object, with some of its ceilings replaced.
func (i Intent) restrict(object Capability, ceilings []Amount) Intent {
	i.Object, i.Related = object, nil
	for _, ceiling := range ceilings {
		i.Ceilings = put(i.Ceilings, ceiling)
	}
	return i
}

// String spells the declaration as an intent file would, on one line.
func (i Intent) String() string {
	fields := []string{"object: " + scalar(i.Object.String())}
	if len(i.Related) > 0 {
		fields = append(fields, "related: "+flowList(spellEach(i.Related)))
	}
	fields = append(fields, "verbs: "+flowList(i.Verbs))
	if len(i.Ceilings) > 0 {
		fields = append(fields, "ceilings: "+flowMap(i.Ceilings))
	}
	if len(i.Scopes) > 0 {
		fields = append(fields, "scopes: "+flowMap(i.Scopes))
	}
	if i.Tenant != "" {
		fields = append(fields, "tenant: "+scalar(i.Tenant))
	}
	if i.Approval {
		fields = append(fields, "approval: required")
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func (s ScopeSet) String() string { return scalar(s.Name) + ": " + flowList(s.Values) }

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

func scopeOf(scopes []ScopeSet, name string) *ScopeSet {
	for i := range scopes {
		if scopes[i].Name == name {
			return &scopes[i]
		}
	}
	return nil
}

// AddScope returns a copy of a sorted list that mentions the named scope, with the values added to it.
func AddScope(scopes []ScopeSet, name string, values ...string) []ScopeSet {
	if present := scopeOf(scopes, name); present != nil {
		values = slices.Concat(present.Values, values)
	}
	return put(scopes, ScopeSet{name, sortedSet(values)})
}
