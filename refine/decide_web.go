package refine

import (
	"slices"
	"strings"
)

// Request is the action of one HTTP request. Path is as it is sent, still escaped, with no query.
type Request struct {
	Peer         Peer
	Method, Path string
}

// RefineRequest decides a request on a connection that Refine has admitted. Each limit on its host must admit it.
func (p *Policy) RefineRequest(request Request) *Refusal {
	for _, layer := range p.authority.Layers {
		for _, limit := range layer.Web.Limits {
			if !limit.Host.covers(request.Peer) {
				continue
			}
			if refusal := limit.refine(request); refusal != nil {
				return layer.PlaceRefusal(refusal)
			}
		}
	}
	return nil
}

func (l HTTPLimit) refine(request Request) *Refusal {
	violation := Object
	declared := make([]string, len(l.Requests))
	for index, rule := range l.Requests {
		if declared[index] = rule.String(); rule.coversPath(request.Path) {
			if violation = Verb; rule.coversMethod(request.Method) {
				return nil
			}
		}
	}
	target := request.Peer.Endpoint().String() + request.Path
	refusal := &Refusal{
		Violation: violation, Line: l.Line, Action: request.Method, Target: target, Requested: target,
		Declared: strings.Join(declared, ", "),
	}
	if exact, err := ParseRequestRule(request.Method + " " + request.Path); err == nil && request.Path != "" && exact.coversPath(request.Path) {
		refusal.Fix = &Fix{Key: "http." + l.Text, Value: exact.String()}
	}
	return refusal
}

// SecretsFor names the secrets that every layer lets go to a peer.
func (p *Policy) SecretsFor(peer Peer) []string {
	return p.secrets(func(secret Secret) bool {
		return slices.ContainsFunc(secret.Hosts, func(host Endpoint) bool { return host.covers(peer) })
	})
}

// Secrets names those that every layer has.
func (p *Policy) Secrets() []string { return p.secrets(func(Secret) bool { return true }) }

func (p *Policy) secrets(applies func(Secret) bool) (names []string) {
	for index, layer := range p.authority.Layers {
		var kept []string
		for _, secret := range layer.Web.Secrets {
			if (index == 0 || slices.Contains(names, secret.Name)) && applies(secret) {
				kept = append(kept, secret.Name)
			}
		}
		names = kept
	}
	return names
}

// Inspects reports whether the host must read the requests to a peer, which means opening its TLS.
func (p *Policy) Inspects(peer Peer) bool {
	for _, layer := range p.authority.Layers {
		if slices.ContainsFunc(layer.Web.Limits, func(limit HTTPLimit) bool { return limit.Host.covers(peer) }) {
			return true
		}
	}
	return len(p.SecretsFor(peer)) > 0
}

// RefineHostName decides the host that a client names once it is connected: a TLS server name, or an HTTP Host.
// A server behind one allowed name often serves others, so it must be the name that was dialled.
func (p *Policy) RefineHostName(dialled Peer, named string) *Refusal {
	if dialled.Name == "" || strings.EqualFold(strings.TrimSuffix(named, "."), dialled.Name) {
		return nil
	}
	if named == "" {
		named = "no name"
	}
	access := Access{Key: Connect, Peer: dialled}
	refusal := &Refusal{
		Violation: Object, Layer: KindBaseline, Action: Connect.String(), Target: access.Target(), Declared: dialled.Name, Requested: named,
		Note: "the TLS server name or HTTP Host must be the name that was dialled",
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
