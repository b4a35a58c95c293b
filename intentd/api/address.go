package api

import (
	"net/netip"
	"strings"
)

// DefaultAddress is where a server listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7420"

// Loopback reports whether a host is this machine, the only one that a token may travel to without TLS.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
