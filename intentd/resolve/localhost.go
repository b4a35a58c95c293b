package resolve

import (
	"net/netip"

	"github.com/intentd/intentd/refine"
)

// localhost is what the guest turns that name into, so its kernel never sees the name.
var localhost = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// onLocalhost returns the rules that a deny on that name comes to.
func onLocalhost(rule refine.Rule) (rules []refine.Rule) {
	if !refine.IsLocalhost(rule.Endpoint.Name) {
		return nil
	}
	for _, addr := range localhost {
		rule.Endpoint.Name, rule.Endpoint.Prefix = "", netip.PrefixFrom(addr, addr.BitLen())
		rules = append(rules, rule)
	}
	return rules
}
