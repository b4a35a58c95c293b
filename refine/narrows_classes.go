package refine

import (
	"iter"
	"net/netip"
	"slices"
)

// representatives yields one access from each class that the policy's rules can't tell apart.
// The policy holds the rules of both inner and outer.
func (p *Policy) representatives(inner, outer *Policy) (iter.Seq[Access], error) {
	paths, err := p.determinizePaths(true)
	if err != nil {
		return nil, err
	}
	names, err := p.Names()
	if err != nil {
		return nil, err
	}
	var hosts []Peer
	for _, name := range names.Witnesses {
		hosts = append(hosts, Peer{Name: name})
	}
	addresses := p.AddressBoundaries()
	for _, addr := range addresses {
		hosts = append(hosts, Peer{Addr: addr})
	}
	// Loopback needs no rule, so a rule for it shows only when a name leads there.
	for _, addr := range addresses {
		if addr.IsLoopback() && p.onlyInnerDeclares(addr, inner, outer) {
			for _, name := range names.Witnesses[1:] {
				hosts = append(hosts, Peer{Name: name, Addr: addr})
			}
		}
	}

	return func(yield func(Access) bool) {
		for _, access := range pathAccesses(paths.Witnesses()) {
			if !yield(access) {
				return
			}
		}
		for _, host := range hosts {
			for access := range p.PortClasses(host) {
				if !yield(access) {
					return
				}
			}
		}
		for _, access := range wordAccesses() {
			if !yield(access) {
				return
			}
		}
	}, nil
}

func (p *Policy) onlyInnerDeclares(addr netip.Addr, inner, outer *Policy) bool {
	declares := func(policy *Policy, access Access) bool {
		return policy.judgePeer(access, policy.peers.forHost(access.Key, access.Peer), false).cause == admitted
	}
	return slices.ContainsFunc(slices.Collect(p.PortClasses(Peer{Addr: addr})), func(access Access) bool {
		return access.Key == Connect && declares(inner, access) && !declares(outer, access)
	})
}

func pathAccesses(paths []string) (accesses []Access) {
	for _, access := range pathKinds {
		for _, access.Path = range paths {
			accesses = append(accesses, access)
		}
	}
	return accesses
}

func wordAccesses() (accesses []Access) {
	for key := range NumKeys {
		for _, word := range key.Words() {
			accesses = append(accesses, Access{Key: key, Word: word})
		}
	}
	return accesses
}
