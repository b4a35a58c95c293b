package network

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/intentd/intentd/refine"
)

// stub answers every name itself. It asks no one, so no query can carry anything out.
type stub struct {
	names    Names
	lookedUp func(string)
	given    map[string]netip.Addr
	last     netip.Addr
}

func newStub(names Names, lookedUp func(string)) *stub {
	return &stub{names: names, lookedUp: lookedUp, given: map[string]netip.Addr{}, last: refine.NamedPrefix.Addr()}
}

func (s *stub) serve(socket *net.UDPConn) error {
	query := make([]byte, maxQuery)
	for {
		size, from, err := socket.ReadFromUDPAddrPort(query)
		if err != nil {
			return err
		}
		if reply, err := s.answer(query[:size]); err == nil {
			_, _ = socket.WriteToUDPAddrPort(reply, from) // The client asks again.
		}
	}
}

func (s *stub) answer(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil || header.Response {
		return nil, dnsmessage.ErrSectionDone
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}

	var addr netip.Addr
	if addr, reply.RCode = s.addressOf(question.Name.String()); addr.IsValid() && question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: answerSeconds},
			Body:   &dnsmessage.AResource{A: addr.As4()},
		}}
	}
	return reply.Pack()
}

func (s *stub) addressOf(name string) (netip.Addr, dnsmessage.RCode) {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	switch {
	case refine.IsLocalhost(name):
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), dnsmessage.RCodeSuccess
	case strings.HasSuffix(name, ".in-addr.arpa"), strings.HasSuffix(name, ".ip6.arpa"), !refine.IsHostName(name):
		return netip.Addr{}, dnsmessage.RCodeNameError
	}
	if _, known := s.given[name]; !known {
		if s.names.SetName(s.last.Next(), name) != nil {
			return netip.Addr{}, dnsmessage.RCodeServerFailure
		}
		s.last = s.last.Next()
		s.given[name] = s.last
		s.lookedUp(name)
	}
	return s.given[name], dnsmessage.RCodeSuccess
}
