package refine

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine/automaton"
)

// hostRules is all that one layer allows, or denies, for one key, protocol and spelling of a host.
type hostRules struct {
	placed   // The first of them.
	protocol Protocol
	// ports is sorted and disjoint. Each range keeps a rule that covers all of it.
	ports []portRange
}

type portRange struct {
	first, last uint16
	rule        *Rule
}

type peerIndex struct {
	anyHost    []*hostRules
	byPrefix   map[netip.Prefix][]*hostRules
	prefixBits []int
	// names matches host names as paths, a label to a folder. Its patterns line up with byName.
	names  *automaton.Matcher
	byName [][]*hostRules
	// listenDenies all bear on the wildcard address, which listens on every other.
	listenDenies []*hostRules
}

func (x *peerIndex) build(rules []placed) {
	x.byPrefix = map[netip.Prefix][]*hostRules{}
	// The host's loopback is a class of its own, whether or not a rule names it.
	nameIndex := map[string]int{NameAsPath(HostLoopback)[1:]: 0}
	patterns := []automaton.Pattern{{Base: NameAsPath(HostLoopback), Exact: true}}
	x.byName = make([][]*hostRules, 1)
	for _, group := range groupByHost(rules) {
		switch host := group.Endpoint; {
		case host.Name != "":
			glob := group.nameGlob()
			index, known := nameIndex[glob]
			if !known {
				index, nameIndex[glob] = len(patterns), len(patterns)
				patterns = append(patterns, automaton.Pattern{Base: "/", Glob: glob, Exact: true, Tag: index})
				x.byName = append(x.byName, nil)
			}
			x.byName[index] = append(x.byName[index], group)
		case host.Prefix.IsValid():
			x.byPrefix[host.Prefix.Masked()] = append(x.byPrefix[host.Prefix.Masked()], group)
			if !slices.Contains(x.prefixBits, host.Prefix.Bits()) {
				x.prefixBits = append(x.prefixBits, host.Prefix.Bits())
			}
		default:
			x.anyHost = append(x.anyHost, group)
		}
		if group.Key == Listen && group.deny {
			x.listenDenies = append(x.listenDenies, group)
		}
	}
	x.names = automaton.New(patterns)
}

// nameGlob reads a deny on *.example.com the safe way, as every name beneath that one.
func (h *hostRules) nameGlob() string {
	glob := NameAsPath(h.Endpoint.Name)[1:]
	if domain, found := strings.CutPrefix(glob, "*/"); found && h.deny {
		return "*/**/" + domain
	}
	return glob
}

// NameAsPath spells a host name the way that the automaton of names reads it.
func NameAsPath(name string) string { return "/" + strings.ReplaceAll(name, ".", "/") }

// PathAsName undoes NameAsPath.
func PathAsName(path string) string {
	return strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", ".")
}

func groupByHost(rules []placed) []*hostRules {
	type identity struct {
		layer int
		deny  bool
		key   Key
		host  Endpoint
	}
	known := map[identity]*hostRules{}
	var groups []*hostRules
	for _, rule := range rules {
		for _, protocol := range protocols {
			if rule.Endpoint.Protocols&protocol == 0 {
				continue
			}
			at := identity{rule.layer, rule.deny, rule.Key, Endpoint{Protocols: protocol, Name: rule.Endpoint.Name, Prefix: rule.Endpoint.Prefix}}
			if known[at] == nil {
				known[at] = &hostRules{placed: rule, protocol: protocol}
				groups = append(groups, known[at])
			}
			known[at].ports = append(known[at].ports, portRange{rule.Endpoint.FirstPort, rule.Endpoint.LastPort, rule.Rule})
		}
	}
	for _, group := range groups {
		group.ports = disjoint(group.ports)
	}
	return groups
}

func disjoint(ranges []portRange) []portRange {
	slices.SortStableFunc(ranges, func(a, b portRange) int { return cmp.Compare(a.first, b.first) })
	kept := ranges[:1]
	for _, next := range ranges[1:] {
		if reach := kept[len(kept)-1].last; next.last > reach {
			next.first = max(next.first, reach+1)
			kept = append(kept, next)
		}
	}
	return kept
}

func (h *hostRules) ruleFor(port uint16) *Rule {
	at, _ := slices.BinarySearchFunc(h.ports, port, func(r portRange, port uint16) int { return cmp.Compare(r.last, port) })
	if at < len(h.ports) && h.ports[at].first <= port {
		return h.ports[at].rule
	}
	return nil
}

// forHost returns the groups of rules that cover a peer's name or, if it has none, its address.
func (x *peerIndex) forHost(key Key, peer Peer) []*hostRules {
	var groups []*hostRules
	for _, group := range x.anyHost {
		if group.deny || key == Listen || peer.Name != "" || !Internal(peer.Addr) {
			groups = append(groups, group)
		}
	}
	if peer.Name != "" {
		for _, index := range x.names.Match(NameAsPath(peer.Name), nil) {
			groups = append(groups, x.byName[index]...)
		}
	} else {
		for _, bits := range x.prefixBits {
			if prefix, err := peer.Addr.Prefix(bits); err == nil {
				groups = append(groups, x.byPrefix[prefix]...)
			}
		}
	}
	if key == Listen && peer.Addr.IsUnspecified() {
		groups = append(groups, x.listenDenies...)
	}
	return slices.DeleteFunc(groups, func(group *hostRules) bool {
		byWildcard := peer.Name == HostLoopback && !group.deny && group.Endpoint.Name != HostLoopback
		return group.Key != key || group.protocol != peer.Protocol || byWildcard
	})
}
