package pull

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/intentd/intentd/internal/must"
)

// unplugged notes what it is asked for, and dials nothing.
type unplugged struct{ schemes sync.Map }

func (u *unplugged) RoundTrip(request *http.Request) (*http.Response, error) {
	u.schemes.Store(request.URL.Scheme, true)
	return nil, errors.New("unplugged")
}

func TestOnlyLoopbackIsAskedWithoutTLS(t *testing.T) {
	defer func(usual http.RoundTripper) { remote.DefaultTransport = usual }(remote.DefaultTransport)
	for host, wantPlain := range map[string]bool{"10.0.0.1:5000": false, "192.168.0.1": false, "127.0.0.1:5000": true, "localhost:5000": true} {
		network := &unplugged{}
		remote.DefaultTransport = network
		_, _, err := must.Get(registrySource(host + "/tools")).open(t.Context())
		_, plain := network.schemes.Load("http")
		_, secure := network.schemes.Load("https")
		if err == nil || !secure || plain != wantPlain || strings.Contains(err.Error(), "without TLS") == wantPlain {
			t.Errorf("%s: asked in the clear %t, with TLS %t: %v", host, plain, secure, err)
		}
	}
}
