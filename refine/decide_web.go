package refine

import (
	"slices"
	"strings"
	"sync"
)

// Request is the action of one HTTP request. Path is as it is sent, still escaped, with no query.
type Request struct {
	Peer         Peer
	Method, Path string
}

// webIndex finds the limits and secrets that cover a peer. Each of their hosts is a rule with its place for a layer.
type webIndex struct {
	limitHosts, secretHosts peerIndex
	limits                  []placedLimit
	secrets                 []placedSecret
}

type placedLimit struct {
	*HTTPLimit
	layer *Layer
	// requests is built at the first request, since most policies decide none.
	requests func() requestIndex
}

type placedSecret struct {
	name  string
	layer int
}

func indexWeb(layers []Layer) *webIndex {
	index := &webIndex{}
	var limitHosts, secretHosts []placed
	// A wildcard covers as much for a limit as in a deny, and as little for a secret as in an allow.
	const asDeny, asAllow = true, false
	host := func(endpoint Endpoint, at int, deny bool) placed {
		return placed{&Rule{Key: Connect, Endpoint: endpoint}, at, deny}
	}
	for depth := range layers {
		layer := &layers[depth]
		for _, limit := range layer.Web.Limits {
			limitHosts = append(limitHosts, host(limit.Host, len(index.limits), asDeny))
			index.limits = append(index.limits, placedLimit{&limit, layer, sync.OnceValue(func() requestIndex { return indexRequests(limit.Requests...) })})
		}
		for _, secret := range layer.Web.Secrets {
			for _, endpoint := range secret.Hosts {
				secretHosts = append(secretHosts, host(endpoint, len(index.secrets), asAllow))
			}
			index.secrets = append(index.secrets, placedSecret{secret.Name, depth})
		}
	}
	index.limitHosts.build(limitHosts)
	index.secretHosts.build(secretHosts)
	return index
}

// covering returns, in order, the entries whose hosts cover a peer. A name never covers an address, nor the reverse.
func covering[Entry any](entries []Entry, hosts *peerIndex, peer Peer) (found []Entry) {
	var places []int
	peer, _ = normalPeer(Connect, peer)
	for _, group := range hosts.forHost(Connect, peer) {
		if group.ruleFor(peer.Port) != nil {
			places = append(places, group.layer)
		}
	}
	slices.Sort(places)
	for _, at := range slices.Compact(places) {
		found = append(found, entries[at])
	}
	return found
}

func (p *Policy) limitsOn(peer Peer) []placedLimit {
	return covering(p.web().limits, &p.web().limitHosts, peer)
}

// RefineRequest decides a request on a connection that Refine has admitted. Each limit on its host must admit it.
func (p *Policy) RefineRequest(request Request) *Refusal {
	for _, limit := range p.limitsOn(request.Peer) {
		if refusal := limit.refine(request); refusal != nil {
			return limit.layer.PlaceRefusal(refusal)
		}
	}
	return nil
}

func (l placedLimit) refine(request Request) *Refusal {
	violation := Object
	for _, at := range l.requests().covering(request.Path) {
		if violation = Verb; l.Requests[at].coversMethod(request.Method) {
			return nil
		}
	}
	target := request.Peer.Endpoint().String() + clip(request.Path)
	refusal := &Refusal{Violation: violation, Line: l.Line, Action: clip(request.Method), Target: target, Requested: target, Declared: l.declared()}
	if len(request.Method)+len(request.Path) > maxQuoted {
		return refusal
	}
	exact, err := ParseRequestRule(request.Method + " " + request.Path)
	if err == nil && request.Path != "" && len(indexRequests(exact).covering(request.Path)) > 0 {
		refusal.Fix = &Fix{Key: "http." + l.Text, Value: exact.String()}
	}
	return refusal
}

func clip(text string) string {
	if len(text) > maxQuoted {
		return text[:maxQuoted] + "…"
	}
	return text
}

func (l placedLimit) declared() string {
	var shown []string
	for _, rule := range l.Requests[:min(len(l.Requests), maxRulesShown)] {
		shown = append(shown, rule.String())
	}
	if len(l.Requests) > maxRulesShown {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}

// SecretsFor names the secrets that every layer lets go to a peer.
func (p *Policy) SecretsFor(peer Peer) []string {
	return p.inEveryLayer(covering(p.web().secrets, &p.web().secretHosts, peer))
}

// Secrets names those that every layer has.
func (p *Policy) Secrets() []string { return p.inEveryLayer(p.web().secrets) }

// inEveryLayer takes secrets in the order of their layers.
func (p *Policy) inEveryLayer(secrets []placedSecret) (names []string) {
	reached := map[string]int{}
	for _, secret := range secrets {
		if reached[secret.name] == secret.layer {
			if reached[secret.name]++; secret.layer == len(p.authority.Layers)-1 {
				names = append(names, secret.name)
			}
		}
	}
	return names
}

// Inspects reports whether the host must read the requests to a peer, which means opening its TLS.
func (p *Policy) Inspects(peer Peer) bool {
	return len(p.limitsOn(peer)) > 0 || len(p.SecretsFor(peer)) > 0
}
