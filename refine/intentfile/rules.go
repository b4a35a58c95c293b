package intentfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

func (r *Rules) readers() readers {
	return readers{
		"allow": func(n node) error {
			r.Lines.Allow, r.Lines.Keys = n.keyLine, map[refine.Key]int{}
			return readRules(n, &r.Allow, r.Lines.Keys, false)
		},
		"deny":    func(n node) error { return readRules(n, &r.Deny, map[refine.Key]int{}, true) },
		"http":    into(&r.Web.Limits, readLimits),
		"secrets": into(&r.Web.Secrets, readSecrets),
		"operations": func(n node) error {
			r.Lines.Operations = n.keyLine
			return into(&r.Operations, readOperations)(n)
		},
	}
}

func readRules(section node, rules *[]refine.Rule, lines map[refine.Key]int, deny bool) error {
	known := readers{}
	for key := range refine.NumKeys {
		known[key.String()] = func(n node) error {
			lines[key] = n.keyLine
			return n.eachText(func(text string, item node) error {
				if looksJoined(key, item, deny) {
					return joinedError(text)
				}
				rule, err := ParseRule(key, text, deny)
				if err == nil && !item.quoted && strings.Contains(text, `\`) {
					err = fmt.Errorf("%q: %s (or put it in quotes, if a name really has one)", text, noBackslash)
				}
				rule.Line, rule.Verbatim = item.line, item.verbatim
				*rules = append(*rules, rule)
				return err
			})
		}
	}
	return section.fields(known)
}

// ParseRule reads one target of a key.
func ParseRule(key refine.Key, text string, deny bool) (refine.Rule, error) {
	rule := refine.Rule{Key: key, Text: text}
	var err error
	switch {
	case key == refine.Exec && strings.EqualFold(text, refine.Readable):
		rule.Word = refine.Readable
		if deny {
			err = errors.New(`"readable" can only be allowed: to run fewer programs, name them under allow`)
		}
	case key.TakesPath():
		err = checkPath(text)
	case key.TakesEndpoint():
		rule.Endpoint, err = refine.ParseEndpoint(key, text, deny)
	default:
		if rule.Word = fold(text); !slices.Contains(key.Words(), rule.Word) {
			err = unknown(key.String()+" word", text, key.Words())
		}
	}
	return rule, err
}

// ParseKey reads the name of a key under allow and deny.
func ParseKey(text string) (refine.Key, error) {
	var key refine.Key
	if key.UnmarshalText([]byte(fold(text))) != nil {
		return key, unknown("key", text, refine.KeyNames())
	}
	return key, nil
}
