// Package client talks to `intentd serve`. A Client does to a server's containers what a container.Service does to this
// machine's, with the same errors, and lets an actor here hold a grant from there.
package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"connectrpc.com/connect"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
)

// Client is safe for concurrent use.
type Client struct {
	web        *http.Client
	containers apiv1.ContainerServiceClient
	nodes      apiv1.NodeServiceClient
	approvals  apiv1.ApprovalServiceClient
}

// ErrBadURL marks what can't name a server.
var ErrBadURL = errors.New("is not a server's URL")

// New prepares to talk to a server. It trusts the system's certificate authorities, or those in $SSL_CERT_FILE.
func New(server, token string) (*Client, error) {
	address, err := url.Parse(server)
	token = strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF"))
	switch {
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, fmt.Errorf("%q %w: write https://HOST:PORT, or http://%s", server, ErrBadURL, api.DefaultAddress)
	case address.Scheme == "http" && !api.Loopback(address.Hostname()):
		return nil, fmt.Errorf("the token would cross the network to %s in the clear: use https", address.Host)
	case token == "":
		return nil, errors.New("a server needs a token: set INTENTD_TOKEN to one from \"intentd token create\"")
	}
	// This is HTTP/1, where a call that times out takes its connection with it, and no other call.
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialPatience}).DialContext, TLSHandshakeTimeout: dialPatience,
	}
	web := &http.Client{
		Transport: bearer{transport, token},
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return errors.New("a redirect is not followed with a token")
		},
	}
	limit := connect.WithReadMaxBytes(maxResponse)
	return &Client{
		web: web, containers: apiv1.NewContainerServiceClient(web, server, limit),
		nodes: apiv1.NewNodeServiceClient(web, server, limit), approvals: apiv1.NewApprovalServiceClient(web, server, limit),
	}, nil
}

// Close drops the idle connections.
func (c *Client) Close() error {
	c.web.CloseIdleConnections()
	return nil
}

type bearer struct {
	*http.Transport
	token string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.Transport.RoundTrip(request)
}
