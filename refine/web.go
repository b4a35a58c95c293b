package refine

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Web is what a layer says of the traffic on connections that it allows. Only the host sees that, and decides it.
type Web struct {
	// Limits bind the layers within too, like denies.
	Limits  []HTTPLimit `json:"limits,omitempty"`
	Secrets []Secret    `json:"secrets,omitempty"`
}

// HTTPLimit lets nothing but the listed requests through to a host.
type HTTPLimit struct {
	Host     Endpoint      `json:"host"`
	Requests []RequestRule `json:"requests"`
	Text     string        `json:"text,omitempty"`
	Line     int           `json:"line,omitempty"`
}

// RequestRule is a method, or * for any, and a pattern for the whole path. A trailing /** covers its folder too.
type RequestRule struct {
	Method string `json:"method"`
	Path   string `json:"path"`
}

// Secret is a variable of the host's whose value goes to some hosts, and never to the guest.
type Secret struct {
	Name  string     `json:"name"`
	Hosts []Endpoint `json:"hosts"`
	Line  int        `json:"line,omitempty"`
}

const everyPath = "/**"

var requestRule = regexp.MustCompile(`^(?:([A-Za-z]+|\*)(?:\s+|$))?(/[^\s#]*)?$`)

// ParseRequestRule reads "METHOD /path", or either alone.
func ParseRequestRule(text string) (RequestRule, error) {
	parts := requestRule.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || parts[0] == "" {
		return RequestRule{}, fmt.Errorf("%q: write a method and a path, such as GET /repos/**", text)
	}
	rule := RequestRule{Method: "*", Path: everyPath}
	if parts[1] != "" {
		rule.Method = strings.ToUpper(parts[1])
	}
	if parts[2] != "" {
		rule.Path = path.Clean(parts[2])
	}
	if strings.Contains(rule.Path, "=") && strings.Contains(rule.Path, "?") {
		return RequestRule{}, fmt.Errorf("%q: a rule matches the path, not the query", text)
	}
	return rule, nil
}

func (r RequestRule) String() string { return r.Method + " " + r.Path }

func (r RequestRule) coversMethod(method string) bool {
	return r.Method == "*" || r.Method == method || r.Method+" "+method == "GET HEAD"
}

// ParseSecretHost reads a host that a secret may go to, spelled as in an allow rule.
func ParseSecretHost(text string) (Endpoint, error) {
	host, err := ParseEndpoint(Connect, text, false)
	if err == nil && !host.Prefix.IsValid() && strings.Trim(host.Name, "*.") == "" {
		err = errors.New("a secret can't go to every host: name the ones that need it")
	}
	return host, err
}

// Canonical returns the same meaning in a fixed order, with no lines.
func (w Web) Canonical() (texts []string) {
	for _, limit := range w.Limits {
		texts = append(texts, "limit "+limit.Host.String())
		for _, request := range limit.Requests {
			texts = append(texts, fmt.Sprintf("limit %s %s", limit.Host, request))
		}
	}
	for _, secret := range w.Secrets {
		for _, host := range secret.Hosts {
			texts = append(texts, fmt.Sprintf("secret %s %s", secret.Name, host))
		}
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// narrowsSecrets returns an error if the child sends a secret anywhere that the parent doesn't.
func narrowsSecrets(child, parent *Layer) error {
	hostsOf := func(layer *Layer, name string) Layer {
		var hosts Layer
		for _, secret := range layer.Web.Secrets {
			for _, host := range secret.Hosts {
				if secret.Name == name {
					hosts.Allow = append(hosts.Allow, Rule{Key: Connect, Endpoint: host})
				}
			}
		}
		return hosts
	}
	for _, secret := range child.Web.Secrets {
		excess, err := Narrows(hostsOf(child, secret.Name), hostsOf(parent, secret.Name))
		if err == nil && excess != nil {
			err = fmt.Errorf("%s doesn't let the secret %s go to %s", parent.File, secret.Name, excess.Access.Target())
		}
		if err != nil {
			return &RuleError{File: child.File, Line: secret.Line, Err: err}
		}
	}
	return nil
}
