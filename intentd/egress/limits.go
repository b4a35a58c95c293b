package egress

import "time"

const (
	dialTimeout = 30 * time.Second
	// nextAddressDelay is how long one address has before the next is tried beside it.
	nextAddressDelay = 250 * time.Millisecond
	maxAddresses     = 16

	// headTimeout bounds the wait for a stream's header, a TLS handshake, or a request's head.
	headTimeout = 2 * time.Minute
	// lingerTimeout bounds the wait for a guest to close its half of a finished connection.
	lingerTimeout = 30 * time.Second
	// maxHead bounds a TLS hello or a request's head, and maxRequestLine what can be taken for the start of one.
	maxHead        = 128 << 10
	maxRequestLine = 64 << 10
	maxFrame       = 64 << 10

	// Each request in flight holds a head, and can hold a descriptor. So of the inspected HTTP/2 connections, only
	// maxBusy at once carry maxStreams requests each. The others carry fewStreams, and their clients queue the rest.
	maxBusy    = 16
	maxStreams = 100
	fewStreams = 4

	// minMasked is the length of the shortest secret that is masked in responses. A shorter one could be any text.
	minMasked = 8

	certificateLife = 365 * 24 * time.Hour
	// clockSlack lets a certificate be valid in a guest whose clock is a little behind.
	clockSlack = time.Hour
)
