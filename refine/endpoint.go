package refine

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// Protocol is a set of transport protocols. The numbers are shared with the BPF programs.
type Protocol uint8

// The protocols that a rule can name.
const (
	TCP Protocol = 1 << iota
	UDP
)

const defaultPort = 443

// Endpoint is the target of a connect or listen rule: a Name or a Prefix, or neither for *.
// In a connect allow, * stands for every name and every public address; elsewhere, for every host.
type Endpoint struct {
	Protocols Protocol `json:"protocols"`
	// Name is in lower case. Each * in it matches within one label, but a deny that starts with "*." covers any depth.
	Name      string       `json:"name,omitempty"`
	Prefix    netip.Prefix `json:"prefix,omitzero"`
	FirstPort uint16       `json:"first_port"`
	LastPort  uint16       `json:"last_port"`
}

var hostName = regexp.MustCompile(`^([a-z0-9_*-]{1,63}\.)*[a-z0-9_*-]{0,62}[a-z_*-][0-9]*$`)

// IsHostName reports whether text is one host's name, in lower case.
func IsHostName(text string) bool {
	return len(text) <= MaxName && hostName.MatchString(text) && !strings.Contains(text, "*")
}

// IsLocalhost reports whether the guest takes a name, in lower case, for its own loopback.
func IsLocalhost(name string) bool { return strings.HasSuffix("."+name, ".localhost") }

// ParseEndpoint reads [tcp://|udp://]HOST[:PORT[-PORT]], where HOST is a name, an address, a CIDR or *.
// A listen rule may be ports alone. What a rule leaves out is read the safe way: TCP and port 443 in an allow,
// both protocols and every port in a deny.
func ParseEndpoint(key Key, text string, deny bool) (Endpoint, error) {
	endpoint := Endpoint{Protocols: TCP, FirstPort: defaultPort, LastPort: defaultPort}
	if deny {
		endpoint = Endpoint{Protocols: TCP | UDP, LastPort: math.MaxUint16}
	}
	rest := strings.ToLower(strings.TrimSpace(text))
	if scheme, after, found := strings.Cut(rest, "://"); found {
		protocol, known := map[string]Protocol{"tcp": TCP, "udp": UDP}[scheme]
		if !known {
			return Endpoint{}, fmt.Errorf("%q is a URL: write a host and a port, such as example.com:443", text)
		}
		endpoint.Protocols, rest = protocol, after
	}

	host, ports, hasPorts := splitHostPorts(rest)
	if key == Listen && !hasPorts && strings.Trim(host, "0123456789-") == "" {
		host, ports, hasPorts = "*", host, true
	}
	var err error
	switch {
	case hasPorts:
		endpoint.FirstPort, endpoint.LastPort, err = parsePorts(ports)
	case key == Listen && !deny:
		err = errors.New("a listen rule needs a port")
	}
	if err == nil {
		endpoint.Name, endpoint.Prefix, err = parseHost(host)
	}
	if err == nil && key == Listen && endpoint.Name != "" {
		err = errors.New("a listen rule takes a port or an address, not a name")
	}
	if err != nil {
		return Endpoint{}, fmt.Errorf("%q: %w", text, err)
	}
	return endpoint, nil
}

// ParsePeer reads one host and one port, spelled as in an allow rule.
func ParsePeer(key Key, text string) (Peer, error) {
	endpoint, err := ParseEndpoint(key, text, false)
	if err != nil {
		return Peer{}, err
	}
	if key == Listen && !endpoint.Prefix.IsValid() {
		endpoint.Prefix = netip.PrefixFrom(netip.IPv4Unspecified(), 32)
	}
	oneHost := endpoint.Prefix.IsSingleIP() || endpoint.Name != "" && !strings.Contains(endpoint.Name, "*")
	if !oneHost || endpoint.FirstPort != endpoint.LastPort {
		return Peer{}, fmt.Errorf("%q: name one host and one port", text)
	}
	return Peer{Protocol: endpoint.Protocols, Name: endpoint.Name, Addr: endpoint.Prefix.Addr(), Port: endpoint.FirstPort}, nil
}

func splitHostPorts(text string) (host, ports string, found bool) {
	if inside, bracketed := strings.CutPrefix(text, "["); bracketed {
		if host, ports, found = strings.Cut(inside, "]:"); found {
			return host, ports, true
		}
		return strings.TrimSuffix(inside, "]"), "", false
	}
	if strings.Count(text, ":") > 1 {
		return text, "", false // A bare IPv6 address.
	}
	return strings.Cut(text, ":")
}

func parsePorts(text string) (first, last uint16, err error) {
	if text == "*" {
		return 0, math.MaxUint16, nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	low, lowErr := strconv.ParseUint(from, 10, 16)
	high, highErr := strconv.ParseUint(to, 10, 16)
	if lowErr != nil || highErr != nil || low > high {
		return 0, 0, errors.New("a port is a number up to 65535, a range such as 8000-8999, or *")
	}
	return uint16(low), uint16(high), nil
}

func parseHost(host string) (string, netip.Prefix, error) {
	if host == "*" {
		return "", netip.Prefix{}, nil
	}
	prefix, err := netip.ParsePrefix(host)
	if addr, addrErr := netip.ParseAddr(host); addrErr == nil && addr.Zone() == "" {
		prefix, err = netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	if err == nil {
		if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		return "", prefix.Masked(), nil
	}
	name := strings.TrimSuffix(host, ".")
	if len(name) > MaxName || !hostName.MatchString(name) || name == "*" || strings.Contains(name, "**") {
		return "", netip.Prefix{}, errors.New("not a host name, an address or a CIDR")
	}
	return name, netip.Prefix{}, nil
}

func (e Endpoint) String() string {
	host := "*"
	switch {
	case e.Name != "":
		host = e.Name
	case e.Prefix.IsSingleIP():
		host = e.Prefix.Addr().String()
	case e.Prefix.IsValid():
		host = e.Prefix.String()
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if e.Protocols == UDP {
		host = "udp://" + host
	}
	switch {
	case e.FirstPort == e.LastPort:
		return fmt.Sprintf("%s:%d", host, e.FirstPort)
	case e.FirstPort == 0 && e.LastPort == math.MaxUint16:
		return host + ":*"
	default:
		return fmt.Sprintf("%s:%d-%d", host, e.FirstPort, e.LastPort)
	}
}
