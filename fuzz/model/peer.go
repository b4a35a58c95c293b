package model

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

const longestName = 253

func decidePeer(authority refine.Authority, access refine.Access) *Refusal {
	peer := access.Peer
	name, addr := strings.ToLower(strings.TrimSuffix(peer.Name, ".")), peer.Addr.Unmap().WithZone("")
	if access.Key == refine.Connect && addr.IsUnspecified() { // Linux sends these to loopback.
		if addr = netip.IPv6Loopback(); peer.Addr.Unmap().Is4() {
			addr = netip.MustParseAddr("127.0.0.1")
		}
	}
	byName := peerQuestion{Key: access.Key, Peer: refine.Peer{Protocol: peer.Protocol, Name: name, Port: peer.Port}}
	byAddr := peerQuestion{Key: access.Key, Peer: refine.Peer{Protocol: peer.Protocol, Addr: addr, Port: peer.Port}}

	switch {
	case peer.Protocol != refine.TCP && peer.Protocol != refine.UDP:
	case name == "":
		if addr.IsValid() && !refine.NamedPrefix.Contains(addr) {
			byAddr.needsNoRule = addr.IsLoopback()
			return ask(authority, byAddr)
		}
	case access.Key == refine.Connect && wellFormedName(name):
		if refusal := ask(authority, byName); refusal != nil || !addr.IsValid() {
			return refusal
		}
		// A name can't lead into the host's own networks unless a rule names the address too.
		byAddr.needsNoRule = public(addr)
		return ask(authority, byAddr)
	}
	return &Refusal{Layer: Baseline}
}

func wellFormedName(name string) bool {
	return len(name) <= longestName && !strings.ContainsAny(name, "/\x00") && !slices.Contains(strings.Split(name, "."), "")
}

func public(addr netip.Addr) bool { return !refine.Internal(addr) }

// peerQuestion has a name or an address, never both.
type peerQuestion struct {
	Key refine.Key
	refine.Peer
	needsNoRule bool
}

func (q peerQuestion) key() refine.Key { return q.Key }

func (q peerQuestion) reachesPublic() bool {
	return q.Key == refine.Connect && q.Name == "" && public(q.Addr)
}

func (q peerQuestion) sameService(rule refine.Rule) bool {
	target := rule.Endpoint
	return rule.Key == q.Key && target.Protocols&q.Protocol != 0 && target.FirstPort <= q.Port && q.Port <= target.LastPort
}

func (q peerQuestion) sameHost(target refine.Endpoint) bool {
	switch {
	case target.Name != "":
		return q.Name != "" && slices.EqualFunc(strings.Split(target.Name, "."), strings.Split(q.Name, "."),
			func(glob, label string) bool { return matches(glob, label, false) })
	case target.Prefix.IsValid():
		return target.Prefix.Contains(q.Addr)
	default:
		return true
	}
}

func (q peerQuestion) deniedBy(rule refine.Rule) bool {
	listensOnAll := q.Key == refine.Listen && q.Addr.IsUnspecified()
	return q.sameService(rule) && (listensOnAll || q.sameHost(rule.Endpoint) || q.beneathHost(rule.Endpoint))
}

// beneathHost reports whether a pattern that starts with "*." matches what is left of the name without some first labels.
func (q peerQuestion) beneathHost(target refine.Endpoint) bool {
	_, q.Name, _ = strings.Cut(q.Name, ".")
	return strings.HasPrefix(target.Name, "*.") && q.Name != "" && (q.sameHost(target) || q.beneathHost(target))
}

func (q peerQuestion) allowedBy(own, baseline []refine.Rule) bool {
	return q.needsNoRule || anyRule(own, baseline, func(rule refine.Rule) bool {
		star := rule.Endpoint.Name == "" && !rule.Endpoint.Prefix.IsValid()
		if star && q.Key == refine.Connect && q.Name == "" && !public(q.Addr) {
			return false
		}
		return q.sameService(rule) && q.sameHost(rule.Endpoint)
	})
}
