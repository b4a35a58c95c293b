package refine

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// ParseCapability reads token(name=value,…) as a declaration, and returns its ceilings apart.
//
// calls, size and time are always quantities. Under any other name a bare number is a quantity, as in usd=5, and
// everything else is a parameter, as in id="5".
func ParseCapability(text string) (Capability, []Amount, error) {
	capability, ceilings, err := parseCapability(strings.TrimSpace(text))
	if err != nil {
		return Capability{}, nil, fmt.Errorf("capability %.80q: %w", text, err)
	}
	return capability, ceilings, nil
}

func parseCapability(text string) (capability Capability, ceilings []Amount, err error) {
	if len(text) > MaxCapability {
		return capability, nil, fmt.Errorf("longer than %d bytes", MaxCapability)
	}
	token, rest, hasParams := strings.Cut(text, "(")
	capability.Token = strings.TrimSpace(token)
	if !ValidName(capability.Token) {
		return capability, nil, errors.New(`write a token and any parameters, such as fs.write(path="/tmp/out")`)
	}
	rest, closed := strings.CutSuffix(rest, ")")
	if hasParams && !closed {
		return capability, nil, errors.New("it must end with )")
	}

	seen := map[string]bool{}
	for rest = strings.TrimSpace(rest); rest != ""; {
		var param spelledParam
		if param, rest, err = cutParam(rest); err != nil {
			return capability, nil, err
		}
		if seen[param.Name] {
			return capability, nil, fmt.Errorf("%s is given twice", param.Name)
		}
		if seen[param.Name] = true; len(seen) > MaxParams {
			return capability, nil, fmt.Errorf("more than %d parameters", MaxParams)
		}

		switch {
		case IsQuantity(param.Name, !param.quoted && strings.Trim(param.Value, "-0123456789.") == ""):
			ceiling, err := ParseCeiling(param.Name, param.Value)
			if err != nil {
				return capability, nil, err
			}
			ceilings = put(ceilings, ceiling)
		case param.Name == PathParam && param.Value == "":
			return capability, nil, errors.New("the path is empty")
		case param.Name == PathParam:
			capability = capability.With(PathParam, path.Clean(param.Value))
		default:
			capability = capability.With(param.Name, param.Value)
		}
	}
	return capability, ceilings, nil
}

type spelledParam struct {
	Param
	quoted bool
}

// IsQuantity reports whether name=value is a ceiling or an amount, and not a parameter.
func IsQuantity(name string, isBareNumber bool) bool {
	switch name {
	case Calls, Size, Time:
		return true
	case PathParam, HostParam, "table":
		return false
	}
	return isBareNumber
}

// cutParam reads one name=value and the comma after it.
func cutParam(text string) (param spelledParam, rest string, err error) {
	name, rest, found := strings.Cut(text, "=")
	param.Name = strings.ToLower(strings.TrimSpace(name))
	if !found || !ValidName(param.Name) {
		return param, "", fmt.Errorf("expected name=value at %.40q", text)
	}

	rest = strings.TrimSpace(rest)
	if param.quoted = strings.HasPrefix(rest, `"`); !param.quoted {
		param.Value, rest, _ = strings.Cut(rest, ",")
		param.Value = strings.TrimSpace(param.Value)
		if param.Value == "" || strings.ContainsAny(param.Value, "\"'`()=“”") {
			return param, "", fmt.Errorf(`put the value of %s in "double quotes"`, param.Name)
		}
		return param, strings.TrimSpace(rest), nil
	}

	literal, err := strconv.QuotedPrefix(rest)
	if err == nil {
		param.Value, err = strconv.Unquote(literal)
	}
	if err != nil {
		return param, "", fmt.Errorf("the value of %s has no closing quote, or a bad escape", param.Name)
	}
	rest, separated := strings.CutPrefix(strings.TrimSpace(rest[len(literal):]), ",")
	if !separated && rest != "" {
		return param, "", fmt.Errorf("expected a comma after the value of %s", param.Name)
	}
	return param, strings.TrimSpace(rest), nil
}

// ValidName reports whether text can be a token, or the name of a parameter, a ceiling or a scope.
func ValidName(text string) bool {
	for at, char := range text {
		letter := char == '_' || 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z'
		if !letter && (at == 0 || !strings.ContainsRune("0123456789.-", char)) {
			return false
		}
	}
	return text != ""
}
