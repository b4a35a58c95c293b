package refine

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine/automaton"
)

// requestIndex finds the rules that cover a path. Servers differ in what they decode, so it holds the patterns in two
// readings, with an escaped slash kept and decoded, and both must match.
type requestIndex struct {
	readings  [2]*automaton.Matcher
	everyPath []int32
}

var (
	escapedSlash = regexp.MustCompile(`%2[fF]`)
	// mayClimb matches a dot segment in any spelling that some server resolves, and what a second decoding would make one.
	mayClimb = regexp.MustCompile(`(?i)[/\\](\.|%2e){1,2}([/\\;?#\x00]|%2f|%5c|$)`)
)

func indexRequests(rules ...RequestRule) (index requestIndex) {
	var kept, decoded []automaton.Pattern
	for at, rule := range rules {
		if rule.Path == everyPath {
			index.everyPath = append(index.everyPath, int32(at))
		}
		pattern, beneath := strings.CutSuffix(rule.Path, everyPath)
		glob, err := unescapeButSlashes(pattern)
		if err != nil {
			glob = pattern
		}
		glob = strings.TrimPrefix(glob, "/")
		kept = append(kept, automaton.Pattern{Base: "/", Glob: glob, Exact: !beneath})
		decoded = append(decoded, automaton.Pattern{Base: "/", Glob: strings.ReplaceAll(glob, "%2f", "/"), Exact: !beneath})
	}
	index.readings = [...]*automaton.Matcher{automaton.New(kept), automaton.New(decoded)}
	return index
}

// covering takes a path as it is sent, and returns places in the list of rules.
func (x requestIndex) covering(escaped string) []int32 {
	decoded, err := url.PathUnescape(escaped)
	if err != nil || !path.IsAbs(decoded) || mayClimb.MatchString(decoded) {
		return x.everyPath
	}
	kept, _ := unescapeButSlashes(escaped) // It is as well formed as the whole.
	first := x.readings[0].Match(path.Clean(kept), nil)
	slices.Sort(first)
	both := slices.DeleteFunc(x.readings[1].Match(path.Clean(strings.ReplaceAll(decoded, `\`, "/")), nil), func(at int32) bool {
		_, found := slices.BinarySearch(first, at)
		return !found
	})
	return append(both, x.everyPath...)
}

func unescapeButSlashes(escaped string) (string, error) {
	return url.PathUnescape(escapedSlash.ReplaceAllString(escaped, "%252f"))
}
