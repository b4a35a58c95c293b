package encode

import (
	"encoding/binary"
	"errors"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/automaton"
)

var errTooManyPorts = errors.New("too many port ranges apply to too many hosts: merge the rules that name * or a wide CIDR")

type hostEncoder struct {
	*graph
	policy  *refine.Policy
	allowed vertexID
	// known has the ports automaton of each set of answers, since most hosts share one.
	known map[string]vertexID
	asked int
}

func (g *graph) addHosts(policy *refine.Policy) error {
	encoder := hostEncoder{graph: g, policy: policy, allowed: g.addFinal(vertex{verdict: 1}), known: map[string]vertexID{}}
	if err := encoder.addNames(); err != nil {
		return err
	}
	return encoder.addAddresses()
}

func (e *hostEncoder) addNames() error {
	names, err := e.policy.Names()
	if err != nil {
		return err
	}
	ports := make([]vertexID, len(names.Witnesses))
	for label, name := range names.Witnesses {
		if ports[label], err = e.portsOf(refine.Peer{Name: name}); err != nil {
			return err
		}
	}
	e.roots[RootNames] = automaton.Root + e.addDFA(names.DFA, func(label automaton.Label) vertex {
		return vertex{ports: ports[label]}
	})
	return nil
}

func (e *hostEncoder) addAddresses() error {
	hosts := map[vertexID]vertexID{}
	var ipv4, ipv6 intervals
	for _, addr := range e.policy.AddressBoundaries() {
		ports, err := e.portsOf(refine.Peer{Addr: addr})
		if err != nil {
			return err
		}
		if _, known := hosts[ports]; !known {
			hosts[ports] = e.addFinal(vertex{ports: ports})
		}
		if addr.Is4() {
			ipv4 = ipv4.with(addr.AsSlice(), hosts[ports])
		} else {
			ipv6 = ipv6.with(addr.AsSlice(), hosts[ports])
		}
	}
	e.roots[RootIPv4], e.roots[RootIPv6] = e.addIntervals(ipv4, 0), e.addIntervals(ipv6, 0)
	return nil
}

// portsOf returns the automaton that reads a key and protocol, then a port, for one host.
func (e *hostEncoder) portsOf(host refine.Peer) (vertexID, error) {
	answers := intervals{{start: []byte{0, 0, 0}}}
	for access := range e.policy.PortClasses(host) {
		if e.asked++; e.asked > maxPortQuestions {
			return 0, errTooManyPorts
		}
		var answer vertexID
		if e.policy.Admits(access) {
			answer = e.allowed
		}
		symbol := PortSymbol(access.Key, access.Peer.Protocol)
		answers = answers.with(binary.BigEndian.AppendUint16([]byte{symbol}, access.Peer.Port), answer)
	}

	// The answers alternate, so their starts say it all.
	var identity []byte
	for _, answer := range answers {
		identity = append(identity, answer.start...)
	}
	if _, known := e.known[string(identity)]; !known {
		e.known[string(identity)] = e.addIntervals(answers, 0)
	}
	return e.known[string(identity)], nil
}
