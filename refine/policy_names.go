package refine

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// RefineHostName decides the host that a client names once it is connected: a TLS server name, or an HTTP Host.
// A server behind one allowed name often serves others, so it must be the name that was dialled.
func (p *Policy) RefineHostName(dialled Peer, named string) *Refusal {
	named = strings.TrimSuffix(named, ".")
	if dialled.Name == "" {
		return p.refineNameAtAddress(dialled, named)
	}
	if len(named) == len(dialled.Name) && strings.EqualFold(named, dialled.Name) { // Some longer letters fold to ASCII.
		return nil
	}
	return p.refuseName(dialled, named, dialled.Name, "the TLS server name or HTTP Host must be the name that was dialled")
}

// refineNameAtAddress keeps an address from being a way round what the rules say of a name.
func (p *Policy) refineNameAtAddress(dialled Peer, named string) *Refusal {
	if _, err := netip.ParseAddr(named); err == nil {
		return nil
	}
	peer := Peer{Protocol: dialled.Protocol, Name: strings.ToLower(named), Port: dialled.Port}
	if !IsHostName(peer.Name) {
		if !p.restrictsNames(dialled.Port) || named == "" && p.namesAddress(dialled) {
			return nil
		}
		return p.refuseName(dialled, named, "a host's name",
			"some names are denied or limited, so a connection by address must name its server, or have a rule of its own")
	}

	access := Access{Key: Connect, Peer: peer}
	for _, group := range p.peers.forHost(Connect, peer) {
		if rule := group.ruleFor(peer.Port); rule != nil && group.deny {
			refusal := p.explain(outcome{denied, access, group.layer, rule})
			refusal.Note = "a connection to " + dialled.Endpoint().String() + " named this host"
			return refusal
		}
	}
	for _, limit := range p.limitsOn(peer) {
		if limit.Host.Name != "" { // One on every host covers the address too.
			return limit.layer.PlaceRefusal(&Refusal{
				Violation: Object, Line: limit.Line, Action: Connect.String(), Target: dialled.Endpoint().String(),
				Declared: limit.declared(), Requested: peer.Name, Note: "the requests to " + peer.Name + " are limited, so connect to it by name",
			})
		}
	}
	return nil
}

// restrictsNames reports whether any name is denied or limited on a port.
func (p *Policy) restrictsNames(port uint16) bool {
	for _, hosts := range []*peerIndex{&p.peers, &p.web().limitHosts} {
		for _, groups := range hosts.byName {
			if slices.ContainsFunc(groups, func(group *hostRules) bool {
				return group.deny && group.protocol == TCP && group.ruleFor(port) != nil
			}) {
				return true
			}
		}
	}
	return false
}

// namesAddress reports whether some rule allows an address other than by *.
func (p *Policy) namesAddress(peer Peer) bool {
	return slices.ContainsFunc(p.peers.forHost(Connect, peer), func(group *hostRules) bool {
		return !group.deny && group.Endpoint.Prefix.IsValid() && group.ruleFor(peer.Port) != nil
	})
}

func (p *Policy) refuseName(dialled Peer, named, declared, note string) *Refusal {
	access := Access{Key: Connect, Peer: dialled}
	refusal := &Refusal{
		Violation: Object, Layer: KindBaseline, Action: Connect.String(), Target: access.Target(), Declared: declared,
		Requested: cmp.Or(clip(named), "no name"), Note: note,
	}
	if rule, layer := p.AllowedBy(access); layer != nil {
		refusal.Line = rule.Line
		return layer.PlaceRefusal(refusal)
	}
	return refusal
}

// RefineLookup decides a name that was looked up with no connect after it. It is admitted if any of its ports is.
func (p *Policy) RefineLookup(name string) *Refusal {
	for access := range p.PortClasses(Peer{Name: name}) {
		if p.Admits(access) {
			return nil
		}
	}
	refusal := p.Refine(Access{Key: Connect, Peer: Peer{Protocol: TCP, Name: name, Port: defaultPort}})
	refusal.Action, refusal.Target, refusal.Requested, refusal.Note = "lookup", name, name, "no query left the guest"
	return refusal
}
