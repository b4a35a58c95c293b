package refine

import (
	"iter"
	"math"
	"net/netip"
	"slices"

	"github.com/intentd/intentd/refine/automaton"
)

// PortClasses yields, for one host, the first access of each run of ports that the rules can't tell apart:
// by key, then protocol, then port, each from its lowest.
func (p *Policy) PortClasses(host Peer) iter.Seq[Access] {
	return func(yield func(Access) bool) {
		for _, key := range [...]Key{Connect, Listen} {
			for _, host.Protocol = range protocols {
				for _, host.Port = range p.portBoundaries(key, host) {
					if !yield(Access{Key: key, Peer: host}) {
						return
					}
				}
			}
		}
	}
}

func (p *Policy) portBoundaries(key Key, peer Peer) []uint16 {
	boundaries := []uint16{0}
	peer, _ = normalPeer(key, peer)
	groups := p.peers.forHost(key, peer)
	if peer.Name != "" && peer.Addr.IsValid() {
		groups = append(groups, p.peers.forHost(key, Peer{Protocol: peer.Protocol, Addr: peer.Addr})...)
	}
	for _, group := range groups {
		for _, ports := range group.ports {
			if boundaries = append(boundaries, ports.first); ports.last < math.MaxUint16 {
				boundaries = append(boundaries, ports.last+1)
			}
		}
	}
	slices.Sort(boundaries)
	return slices.Compact(boundaries)
}

// AddressBoundaries returns, in order and IPv4 first, each address at which a decision can change.
func (p *Policy) AddressBoundaries() []netip.Addr {
	// 0.0.0.0 is the wildcard, unlike its neighbours, and ::ffff:0:0/96 is IPv4 under another spelling.
	edges := slices.Concat(internalPrefixes, prefixes("0.0.0.0/32", "::ffff:0:0/96"))
	for prefix := range p.peers.byPrefix {
		edges = append(edges, prefix)
	}
	var boundaries []netip.Addr
	for _, prefix := range edges {
		boundaries = append(boundaries, prefix.Addr())
		if after := lastAddress(prefix).Next(); after.IsValid() {
			boundaries = append(boundaries, after)
		}
	}
	slices.SortFunc(boundaries, netip.Addr.Compare)
	return slices.Compact(boundaries)
}

// NameAutomaton is a policy's host names with every state worked out. It reads [NameAsPath].
type NameAutomaton struct {
	*automaton.DFA
	// Witnesses has a name for each label. The first, that of no name at all, is empty.
	Witnesses []string
}

// Names returns the automaton of the host names. The error is a [*RuleError].
func (p *Policy) Names() (NameAutomaton, error) {
	dfa, err := p.peers.names.Determinize(nil)
	if err != nil {
		return NameAutomaton{}, p.blameComplexity(err, func(at int32) placed {
			if groups := p.peers.byName[at]; len(groups) > 0 {
				return groups[0].placed
			}
			return placed{layer: baselineLayer}
		})
	}
	names := dfa.Witnesses()
	for label, asPath := range names {
		names[label] = PathAsName(asPath)
	}
	return NameAutomaton{dfa, names}, nil
}
