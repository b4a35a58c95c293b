package refine

import (
	"net/netip"
	"slices"
	"strings"
)

var protocols = [...]Protocol{TCP, UDP}

// noRuleNeeded stands among the covering rules for the guest's loopback, and for where an allowed name leads.
var noRuleNeeded = placed{Rule: &Rule{Key: Connect, Text: "the guest's own loopback"}, layer: baselineLayer}

func (p *Policy) decidePeer(access Access) outcome {
	peer, valid := normalPeer(access.Key, access.Peer)
	if access.Peer = peer; !valid {
		return cannotDecide(access)
	}
	if peer.Name == "" || !peer.Addr.IsValid() {
		return p.judgePeer(access, p.peers.forHost(access.Key, peer), peer.Addr.IsLoopback())
	}

	// An allowed name carries the public addresses that it resolves to. Any other needs a rule of its own.
	name, address := access, access
	name.Peer.Addr, address.Peer.Name = netip.Addr{}, ""
	if result := p.decidePeer(name); result.cause != admitted {
		return result
	}
	return p.judgePeer(address, p.peers.forHost(access.Key, address.Peer), !Internal(peer.Addr))
}

// normalPeer gives a peer the one spelling that the index knows.
func normalPeer(key Key, peer Peer) (normal Peer, valid bool) {
	peer.Name = strings.ToLower(strings.TrimSuffix(peer.Name, "."))
	if peer.Addr = peer.Addr.Unmap().WithZone(""); key == Connect {
		peer.Addr = reached(peer.Addr)
	}
	if peer.Name == "" {
		valid = peer.Addr.IsValid() && !NamedPrefix.Contains(peer.Addr)
	} else {
		valid = key == Connect && len(peer.Name) <= MaxName && !strings.Contains(peer.Name, "/") && resolved(NameAsPath(peer.Name))
	}
	return peer, valid && slices.Contains(protocols[:], peer.Protocol)
}

// judgePeer decides a name or an address. A layer's internal-only comes before that layer's rules.
func (p *Policy) judgePeer(access Access, groups []*hostRules, needsNoRule bool) outcome {
	var rules [usualMatches]placed
	covering := rules[:0]
	if needsNoRule {
		covering = append(covering, noRuleNeeded)
	}
	for _, group := range groups {
		if rule := group.ruleFor(access.Peer.Port); rule != nil {
			covering = append(covering, placed{rule, group.layer, group.deny})
		}
	}
	result := p.judge(access, covering)
	if access.Key == Connect && access.Peer.Name == "" && !Internal(access.Peer.Addr) {
		layer := slices.IndexFunc(p.authority.Layers, func(layer Layer) bool { return layer.InternalOnly })
		if layer >= 0 && (result.cause == admitted || layer <= result.layer) {
			return outcome{notInternal, access, layer, nil}
		}
	}
	return result
}
