package lineage

import (
	"bytes"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/grant"
)

// canonicalLayer is what a layer means. It is made by blanking what doesn't matter, so that a field which is added to
// layers or rules counts from the start. Stored roots are checked against it, so no layer's encoding may ever change.
type canonicalLayer struct {
	Allow      [][]byte     `cbor:"allow"`
	Deny       [][]byte     `cbor:"deny"`
	Operations [][]byte     `cbor:"operations"`
	Web        []string     `cbor:"web"`
	Rest       refine.Layer `cbor:"rest"`
}

// plainRule is a rule that has nothing but a key and a path.
type plainRule struct {
	key  refine.Key
	path refine.Path
}

type canonicalStep struct {
	Name      string            `cbor:"name"`
	Needs     []string          `cbor:"needs"`
	Arguments map[string]string `cbor:"arguments"`
	Layer     grant.Digest      `cbor:"layer"`
}

// layerMeaning returns the same digest for layers that differ only in order, spelling, repetition or expiry.
func layerMeaning(layer refine.Layer) (meaning grant.Digest, err error) {
	rest := layer
	rest.Kind, rest.File, rest.Objective, rest.Expires, rest.Lines = "", "", "", time.Time{}, refine.Lines{}
	rest.Allow, rest.Deny, rest.Operations, rest.Gate = nil, nil, nil, layer.Gate.WithoutLines()
	rest.Web, rest.Source, rest.Text = refine.Web{}, "", ""
	canonical := canonicalLayer{Web: layer.Web.Canonical(), Rest: rest}
	if canonical.Allow, err = encodeSet(essential(layer.Allow, redundantAllow)); err != nil {
		return meaning, err
	}
	if canonical.Deny, err = encodeSet(essential(layer.Deny, redundantDeny)); err != nil {
		return meaning, err
	}
	operations := make([]refine.Intent, len(layer.Operations))
	for i, operation := range layer.Operations {
		operation.Line = 0
		operations[i] = operation.Canonical()
	}
	if canonical.Operations, err = encodeSet(operations); err != nil {
		return meaning, err
	}
	return digestOf(canonical)
}

func stepMeaning(step refine.Step) (grant.Digest, error) {
	layer, err := layerMeaning(step.Layer)
	if err != nil {
		return grant.Digest{}, err
	}
	return digestOf(canonicalStep{step.Name, sortedSet(step.Needs), step.Arguments, layer})
}

// planMeanings returns the meaning of each step, in order of name.
func planMeanings(plan refine.Plan) (meanings []grant.Digest, err error) {
	for _, step := range slices.SortedFunc(slices.Values(plan), func(a, b refine.Step) int { return strings.Compare(a.Name, b.Name) }) {
		meaning, err := stepMeaning(step)
		if err != nil {
			return nil, err
		}
		meanings = append(meanings, meaning)
	}
	return meanings, nil
}

func digestOf(value any) (grant.Digest, error) {
	encoded, err := grant.Marshal(value)
	return grant.Sum(encoded), err
}

// essential blanks how the rules were spelled, and drops those that another makes redundant.
func essential(rules []refine.Rule, redundant func(plainRule, map[plainRule]bool) bool) []refine.Rule {
	var kept []refine.Rule
	plain := make(map[plainRule]bool, len(rules))
	for _, rule := range rules {
		rule.Text, rule.Line, rule.Preset = "", 0, ""
		if rule.Path.Base != "" && reflect.DeepEqual(rule, refine.Rule{Key: rule.Key, Path: rule.Path}) {
			plain[plainRule{rule.Key, rule.Path}] = true
		} else {
			kept = append(kept, rule)
		}
	}
	for rule := range plain {
		if !redundant(rule, plain) {
			kept = append(kept, refine.Rule{Key: rule.key, Path: rule.path})
		}
	}
	return kept
}

// redundantDeny doesn't go by the folders above: a deny also covers the other names of what it matches, such as a link's
// target, and the machine that runs it may find some.
func redundantDeny(rule plainRule, stated map[plainRule]bool) bool {
	return (rule.key == refine.Write || rule.key == refine.Exec) && stated[plainRule{refine.Read, rule.path}]
}

func redundantAllow(rule plainRule, stated map[plainRule]bool) bool {
	keys := []refine.Key{rule.key}
	if rule.key == refine.Read {
		keys = append(keys, refine.Write, refine.Exec)
	}
	for _, key := range keys {
		if key != rule.key && stated[plainRule{key, rule.path}] {
			return true
		}
		if key == refine.Exec && rule.key == refine.Exec {
			continue // Naming a loader exactly allows more than naming its folder does.
		}
		for folder, below := rule.path.Base, ""; folder != below; folder, below = path.Dir(folder), folder {
			if cover := (plainRule{key, refine.Path{Base: folder}}); cover != rule && stated[cover] {
				return true
			}
		}
	}
	return false
}

func encodeSet[T any](values []T) ([][]byte, error) {
	set := make([][]byte, len(values))
	for i, value := range values {
		var err error
		if set[i], err = grant.Marshal(value); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(set, bytes.Compare)
	return slices.CompactFunc(set, bytes.Equal), nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// canonicalText undoes the ways in which YAML can fold a sentence.
func canonicalText(text string) string { return strings.Join(strings.Fields(text), " ") }
