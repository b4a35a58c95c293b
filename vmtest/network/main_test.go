// Package network tests the real intentd's network, in namespaces that hold nothing but the tests' own servers.
package network

import (
	"errors"
	"fmt"
	"log"
	"net"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/intentd/intentd/vmtest/harness"
)

const (
	// The addresses are lo's. The first is reserved for documentation, so it counts as public.
	publicAddress  = "203.0.113.10"
	privateAddress = "10.1.2.3"

	hostsFile = publicAddress + " api.example.com us-api.example.com a.b-api.example.com other.example.com git.example.com" +
		" pypi.example.com npm.example.com go.example.com dual.example.com\n" +
		"2001:db8::1 dual.example.com\n" + privateAddress + " intranet.example.com\n127.0.0.1 localhost rebound.example.com\n"
)

func TestMain(m *testing.M) {
	harness.Isolate()
	if err := furnish(); err != nil {
		log.Fatal(err)
	}
	harness.Main(m)
}

// furnish gives the namespaces their addresses, names and servers.
func furnish() error {
	var err error
	for _, address := range []string{publicAddress, privateAddress} {
		err = errors.Join(err, netlink.AddrAdd(harness.Loopback, &netlink.Addr{IPNet: netlink.NewIPNet(net.ParseIP(address))}))
	}
	if err != nil {
		return fmt.Errorf("set up the namespaces: %w", err)
	}
	return errors.Join(harness.ReplaceInEtc("hosts", hostsFile), harness.ReplaceInEtc("resolv.conf", "nameserver 127.0.0.1\n"), startServers())
}
