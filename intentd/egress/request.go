package egress

import (
	"cmp"
	"errors"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

// methodOverrides are headers by which some servers let a request say that it is another method.
var methodOverrides = []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override"}

var errSecretWithdrawn = errors.New("a secret has been withdrawn")

func (i *inspection) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	methods := []string{request.Method}
	for _, header := range methodOverrides {
		for _, method := range request.Header.Values(header) {
			methods = append(methods, strings.ToUpper(method))
		}
	}
	var names []string
	var decided bool
	release, err := i.admit(i.guest, func(policy *refine.Policy) error {
		bound := policy.SecretsFor(i.peer)
		if !decided {
			names, decided = bound, true
		} else if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(bound, name) }) {
			return errSecretWithdrawn
		}
		refusal := policy.RefineHostName(i.peer, hostOf(request))
		for _, method := range methods {
			refusal = cmp.Or(refusal, policy.RefineRequest(refine.Request{Peer: i.peer, Method: method, Path: pathOf(request)}))
		}
		return refused(refusal)
	})
	defer release()
	switch {
	case err != nil:
		http.Error(reply, err.Error(), http.StatusForbidden)
	case request.Method == http.MethodConnect || request.URL.Opaque != "":
		http.Error(reply, "intentd: this host's requests are inspected, and a tunnel's can't be", http.StatusMethodNotAllowed)
	default:
		i.forward(reply, request, i.secretsNamed(names))
	}
}

func pathOf(request *http.Request) string { return cmp.Or(request.URL.EscapedPath(), "/") }

func (i *inspection) forward(reply http.ResponseWriter, request *http.Request, secrets *secrets) {
	// Any other upgrade, such as h2c, would carry requests that aren't seen.
	if !strings.EqualFold(request.Header.Get("Upgrade"), "websocket") {
		request.Header.Del("Upgrade")
	}
	_ = http.NewResponseController(reply).EnableFullDuplex() // HTTP/2 always is.
	(&httputil.ReverseProxy{
		Transport: secrets.through(i.transport), FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(proxied *httputil.ProxyRequest) {
			target := proxied.Out.URL
			target.Scheme, target.Host, target.RawQuery, target.User = "http", hostPort(i.peer), request.URL.RawQuery, nil
			if request.TLS != nil {
				target.Scheme = "https"
			}
		},
		ErrorHandler: func(reply http.ResponseWriter, _ *http.Request, err error) {
			status := http.StatusForbidden
			if _, isRefusal := errors.AsType[*refine.Refusal](err); !isRefusal {
				status, err = http.StatusBadGateway, errors.New(secrets.mask(err.Error()))
				i.failed(request.Context(), i.peer, err)
			}
			http.Error(reply, "intentd: "+err.Error(), status)
		},
	}).ServeHTTP(reply, request)
}
