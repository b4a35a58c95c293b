package crossing

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/intentd/intentd/refine"
)

// Signature is a boundary function's capability: the action that it performs, with blanks for its arguments.
type Signature struct {
	Fixed  refine.Action
	Blanks []Blank
}

// Blank is a part of an action that an argument fills.
type Blank struct {
	// Part is RoleParam, RoleAmount, RoleScope or RoleTenant, and Name says which one.
	Part refine.Role
	Name string
	// Argument counts from 0. A method's receiver is its argument 0.
	Argument int
	Fields   []string
	// Length takes the argument's len.
	Length bool
}

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(len\()?\$([0-9]{1,2})((?:\.\w+)*)(\))?$`) })
	blankPair = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w.-]+)\s*=\s*(?:"(\$[0-9][\w.]*)"|(len\(\$[\w.]+\)|\$[\w.]+))\s*,?`)
	})
)

// ParseSignature reads a capability in which a value can be $1, $1.Field or len($1). As elsewhere, a quoted value is
// a parameter and a bare one an amount. A scope's values and the tenant can be such references too.
func ParseSignature(verb, capability string, terms Terms) (Signature, error) {
	if verb == "" || len(terms.Verbs)+len(terms.Related) > 0 {
		return Signature{}, errors.New("a boundary has one verb and one object")
	}
	signature := Signature{Fixed: refine.Action{Verb: verb}}
	var err error
	for _, pair := range blankPair().FindAllStringSubmatch(capability, -1) {
		name, part := strings.ToLower(pair[1]), refine.RoleParam
		if refine.IsQuantity(name, pair[2] == "") {
			part = refine.RoleAmount
		}
		err = cmp.Or(err, signature.addBlank(part, name, pair[2]+pair[3]))
	}
	for _, scope := range terms.Scopes {
		signature.Fixed.Scopes = refine.AddScope(signature.Fixed.Scopes, scope.Name)
		for _, value := range scope.Values {
			if strings.HasPrefix(value, "$") {
				err = cmp.Or(err, signature.addBlank(refine.RoleScope, scope.Name, value))
			} else {
				signature.Fixed.Scopes = refine.AddScope(signature.Fixed.Scopes, scope.Name, value)
			}
		}
	}
	if strings.HasPrefix(terms.Tenant, "$") {
		err = cmp.Or(err, signature.addBlank(refine.RoleTenant, "", terms.Tenant))
	} else {
		signature.Fixed.Tenant = terms.Tenant
	}
	if err == nil {
		signature.Fixed.Object, signature.Fixed.Amounts, err = refine.ParseCapability(blankPair().ReplaceAllString(capability, ""))
	}
	return signature, err
}

func (s *Signature) addBlank(part refine.Role, name, spelled string) error {
	match := reference().FindStringSubmatch(spelled)
	if match == nil || (match[1] == "") != (match[4] == "") {
		return fmt.Errorf("%q is not $1, $1.Field or len($1)", spelled)
	}
	argument, _ := strconv.Atoi(match[2])
	s.Blanks = append(s.Blanks, Blank{part, name, argument, strings.Split(match[3], ".")[1:], match[1] != ""})
	return nil
}

// Action fills in the blanks, and adds the scopes and the tenant that the caller states. The callee's word wins.
// value returns a string, a []string or a time.Duration, or nil for a blank that it can't know, which is returned.
func (s Signature) Action(stated Terms, value func(Blank) any) (action refine.Action, unknown []Blank, err error) {
	action = s.Fixed
	action.Tenant = cmp.Or(action.Tenant, stated.Tenant)
	for _, scope := range stated.Scopes {
		action.Scopes = refine.AddScope(action.Scopes, scope.Name, scope.Values...)
	}
	for _, blank := range s.Blanks {
		switch found := value(blank).(type) {
		case nil:
			unknown = append(unknown, blank)
		case []string:
			if blank.Part != refine.RoleScope {
				return action, nil, fmt.Errorf("argument %d is a list, which only a scope can take", blank.Argument)
			}
			action.Scopes = refine.AddScope(action.Scopes, blank.Name, found...)
		case time.Duration:
			err = cmp.Or(err, blank.fill(&action, found.String()))
		case string:
			err = cmp.Or(err, blank.fill(&action, found))
		}
	}
	return action, unknown, err
}

func (b Blank) fill(action *refine.Action, text string) error {
	switch {
	case b.Part == refine.RoleAmount:
		amount, err := refine.ParseAmount(b.Name, text)
		if err != nil {
			return err
		}
		action.Amounts = refine.AddAmount(action.Amounts, amount)
	case b.Part == refine.RoleScope:
		action.Scopes = refine.AddScope(action.Scopes, b.Name, text)
	case b.Part == refine.RoleTenant:
		action.Tenant = text
	case b.Name == refine.HostParam:
		action.Object = action.Object.With(b.Name, hostOf(text))
	default:
		action.Object = action.Object.With(b.Name, text)
	}
	return nil
}

// hostOf takes a URL, host:port or a bare host.
func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed.Hostname()
	}
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}
