package egress

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/intentd/intentd/internal/must"
)

func TestAnEncodedResponseWithNoBodyPasses(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		reply.Header().Set("Content-Encoding", "gzip")
		var status int
		_, _ = fmt.Sscanf(request.URL.Path, "/%d", &status)
		reply.WriteHeader(status)
	})
	for method, status := range map[string]int{"HEAD": http.StatusOK, "DELETE": http.StatusNoContent, "GET": http.StatusNotModified, "PUT": http.StatusCreated} {
		if response, body := call(s, true, method, fmt.Sprint("/", status), "Accept-Encoding", "gzip"); response.StatusCode != status { //nolint:bodyclose // call has.
			t.Errorf("%s: got %s %q", method, response.Status, body)
		}
	}
}

func TestNoPartOfAResponseEscapesTheMask(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		if offer := request.Header.Get("Sec-Websocket-Extensions"); offer != "" {
			t.Errorf("the server was offered %s", offer)
		}
		reply.Header().Set("Link", request.Header.Get("X-Token"))
		reply.WriteHeader(http.StatusEarlyHints)
		reply.Header().Set("Content-Encoding", request.URL.Path[1:])
		compressed := gzip.NewWriter(reply)
		fmt.Fprint(compressed, request.Header.Get("X-Token"))
		compressed.Close()
	})
	masked := strings.Repeat("*", len(secretValue))
	for _, encoding := range []string{"gzip", "GZIP", "x-gzip"} {
		var hint string
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
			hint = header.Get("Link")
			return nil
		}})
		request := must.Get(http.NewRequestWithContext(ctx, http.MethodGet, "https://api.example.com/"+encoding, nil))
		request.Header = http.Header{"X-Token": {Placeholder("TOKEN")}, "Sec-Websocket-Extensions": {"permessage-deflate"}}
		response := must.Get(s.client(false).Do(request)) //nolint:bodyclose // It is closed below.
		if body := string(must.Get(io.ReadAll(response.Body))); body != masked || hint != masked {
			t.Errorf("%s: the guest got the hint %q and the body %q", encoding, hint, body)
		}
		response.Body.Close()
	}
}

func TestAServerThatRepeatsASecretIsMasked(t *testing.T) {
	s := newWebSite(t, withSecret, func(reply http.ResponseWriter, request *http.Request) {
		sent := request.Header.Get("Authorization")
		if _, password, _ := request.BasicAuth(); password != secretValue && sent != "Bearer "+secretValue {
			t.Errorf("the server got %q", sent)
		}
		reply.Header().Set("X-Echo", sent)
		reply.Header().Set("Trailer", "X-Last")
		reply.Header().Set("Content-Encoding", "gzip")
		compressed := gzip.NewWriter(reply)
		fmt.Fprint(compressed, "you sent ", sent)
		compressed.Close()
		reply.Header().Set("X-Last", sent)
	})
	for _, authorization := range []string{"Bearer " + Placeholder("TOKEN"), basicPrefix + encodeBasic("x:"+Placeholder("TOKEN"))} {
		response, body := call(s, true, "GET", "/", "Authorization", authorization) //nolint:bodyclose // call has.
		for _, echo := range []string{strings.TrimPrefix(body, "you sent "), response.Header.Get("X-Echo"), response.Trailer.Get("X-Last")} {
			if _, credential, _ := strings.Cut(echo, " "); credential == "" || strings.Trim(credential, "*=") != "" {
				t.Errorf("the guest got %q", echo)
			}
		}
	}
}

func FuzzMaskingIgnoresHowAStreamIsCut(f *testing.F) {
	f.Add("aabaabaa", "xaabaabaabaabaax")
	f.Add(secretValue, "a-real-"+secretValue+"a-")
	f.Fuzz(func(t *testing.T, secret, stream string) {
		if len(secret) < minMasked || strings.Contains(secret, "*") {
			return
		}
		s := &secrets{spellings: []string{secret}}
		got := string(must.Get(io.ReadAll(&masker{from: iotest.OneByteReader(strings.NewReader(stream)), secrets: s})))
		if want := strings.ReplaceAll(stream, secret, strings.Repeat("*", len(secret))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
