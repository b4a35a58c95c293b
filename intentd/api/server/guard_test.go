package server

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/intentd/intentd/intentd/api/client"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/token"
	"github.com/intentd/intentd/internal/must"
)

// methods comes from the schema, so that no endpoint escapes these tests.
func methods() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("intentd.v1", func(file protoreflect.FileDescriptor) bool {
		for s := range file.Services().Len() {
			service := file.Services().Get(s).Methods()
			for i := range service.Len() {
				all = append(all, service.Get(i))
			}
		}
		return true
	})
	if len(all) != len(endpoints)-1 { // Metrics are the one other.
		panic("the schema and the endpoints differ")
	}
	return all
}

func procedure(method protoreflect.MethodDescriptor) string {
	return "/" + string(method.Parent().FullName()) + "/" + string(method.Name())
}

// call sends an empty message by gRPC, and returns the code of the first answer.
func (r *replica) call(t *testing.T, path, secret string) connect.Code {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	web := &http.Client{Transport: &http.Transport{Protocols: &protocols}}
	defer web.CloseIdleConnections()
	request := connect.NewRequest(&apiv1.Told{})
	if secret != "" {
		request.Header().Set("Authorization", "Bearer "+secret)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stream := must.Get(connect.NewClient[apiv1.Told, apiv1.Told](web, r.url+path, connect.WithGRPC()).CallServerStream(ctx, request))
	defer stream.Close()
	defer cancel()
	if stream.Receive() || stream.Err() == nil {
		return 0
	}
	return connect.CodeOf(stream.Err())
}

func TestEachEndpointRefusesAMissingTokenAndAWrongRole(t *testing.T) {
	r := newFleet(t, "").start()
	secrets := map[string]string{}
	for _, role := range token.Roles {
		secrets[role] = r.token(role)
	}
	expired, revoked := must.Get(r.tokens.Create(t.Context(), "", token.Operator, 1)), must.Get(r.tokens.Create(t.Context(), "gone", token.Operator, 0))
	must.Do(r.tokens.Revoke(t.Context(), "gone"))
	reads := []protoreflect.Name{
		"List", "Watch", "Describe", "Log", "Verify", "Export", "GetKey", "ListWaiting", "ListMinted",
		"GetCaller", "Browse", "Inspect", "Follow",
	}

	for _, method := range methods() {
		for _, secret := range []string{"", "guess", secrets[token.Operator] + "x", expired, revoked} {
			if code := r.call(t, procedure(method), secret); code != connect.CodeUnauthenticated {
				t.Errorf("%s with the token %q: %v", method.Name(), secret, code)
			}
		}
		for role, allowed := range map[string]bool{
			token.Operator: true,
			token.Viewer:   slices.Contains(reads, method.Name()),
			token.Node:     method.Parent().Name() == "NodeService",
		} {
			code := r.call(t, procedure(method), secrets[role])
			if allowed == (code == connect.CodePermissionDenied) || code == connect.CodeUnauthenticated || code == connect.CodeUnimplemented {
				t.Errorf("%s as %s: %v", method.Name(), role, code)
			}
		}
	}
}

func (r *replica) request(method, path, secret string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, path, body)
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return response
}

func TestEachEndpointRefusesAnOversizedBody(t *testing.T) {
	r := newFleet(t, "").start()
	secret := r.token(token.Operator)
	padded := append([]byte("{}"), bytes.Repeat([]byte(" "), maxLargeBody)...)
	refused := func(response *httptest.ResponseRecorder) bool {
		return strings.Contains(response.Body.String(), "resource_exhausted")
	}
	for _, method := range methods() {
		path := procedure(method)
		if !refused(r.request("POST", path, secret, bytes.NewReader(padded[:endpoints[path].maxBody+1]))) {
			t.Errorf("%s took a body past its limit", method.Name())
		}
	}

	var bomb bytes.Buffer
	squeeze := gzip.NewWriter(&bomb)
	must.Get(squeeze.Write(padded[:maxSmallBody+1]))
	must.Do(squeeze.Close())
	const small, large = apiv1.ContainerServicePruneProcedure, apiv1.ContainerServiceCreateProcedure
	switch {
	case r.request("POST", small, secret, bytes.NewReader(padded[:maxSmallBody])).Code != http.StatusOK,
		refused(r.request("POST", large, secret, bytes.NewReader(padded[:maxLargeBody]))):
		t.Error("a body at the limit was refused")
	case !refused(r.request("POST", small, secret, io.MultiReader(bytes.NewReader(padded)))):
		t.Error("a body that doesn't state its length was taken")
	case !refused(r.request("POST", small, secret, &bomb, "Content-Encoding", "gzip")):
		t.Error("a compressed body was taken")
	}
}

func TestAPageOnAnotherOriginCanDoNothing(t *testing.T) {
	r := newFleet(t, "").start()
	secret := r.token(token.Operator)
	post := func(headers ...string) int {
		return r.request("POST", apiv1.ContainerServicePruneProcedure, secret, strings.NewReader("{}"), headers...).Code
	}
	if own, modern, old := post("Sec-Fetch-Site", "same-origin"), post("Sec-Fetch-Site", "cross-site"), post("Origin", "https://other.example"); own != 200 || modern != 403 || old != 403 {
		t.Errorf("from its own origin %d, from another %d and %d", own, modern, old)
	}
	preflight := r.request("OPTIONS", apiv1.ContainerServicePruneProcedure, "", nil, "Origin", "https://other.example")
	if preflight.Code == http.StatusOK || preflight.Header().Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("a preflight got %d %v", preflight.Code, preflight.Header())
	}
}

func TestHealthAndMetrics(t *testing.T) {
	onEachStore(t, func(t *testing.T, f *fleet) {
		r := f.start()
		must.Get(r.client(token.Operator).Create(f.ctx, "top", f.propose(wide)))
		for secret, want := range map[string]int{"": 401, r.token(token.Node): 403} {
			if got := r.request("GET", metricsPath, secret, nil).Code; got != want {
				t.Errorf("metrics gave %d, want %d", got, want)
			}
		}
		text := r.request("GET", metricsPath, r.token(token.Viewer), nil).Body.String()
		for _, want := range []string{`intentd_containers{state="active"} 1`, `intentd_calls_total{code="ok",method="Create"} 1`, `{code="permission_denied"} 1`} {
			if !strings.Contains(text, want) {
				t.Errorf("no %s in\n%s", want, text)
			}
		}

		ready := r.request("GET", "/readyz", "", nil).Code
		must.Do(r.containers.Close())
		if alive, broken := r.request("GET", "/healthz", "", nil).Code, r.request("GET", "/readyz", "", nil).Code; ready != 200 || alive != 200 || broken != 503 {
			t.Errorf("ready %d; without a store, alive %d and ready %d", ready, alive, broken)
		}
	})
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	t.Parallel()
	r := newFleet(t, "").start()
	viewer := must.Get(client.New(r.url, must.Get(r.tokens.Create(t.Context(), "viewer", token.Viewer, 0))))
	fails(t, viewer.Watch(t.Context(), func(container.Change) error {
		_ = r.tokens.Revoke(t.Context(), "viewer") // Only the first time finds it.
		return nil
	}), container.ErrUnreachable)
	fails(t, failure(viewer.List(t.Context())), "the token is missing, unknown or expired")
}

func TestTokensNeverTravelInTheClear(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, _, err := Listen(address, "", "")
		fails(t, err, "pass --tls-cert")
	}
	fails(t, failure(client.New("http://intentd.example:7420", "secret")), "use https")

	// Borrow the certificate for 127.0.0.1 that httptest has.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	pair, file := donor.TLS.Certificates[0], filepath.Join(t.TempDir(), "pair.pem")
	must.Do(os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}),
	), 0o600))
	listener, url, err := Listen("127.0.0.1:0", file, file)
	must.Do(err)
	r := newFleet(t, "").serve(listener, url)
	response, err := donor.Client().Get(url + "/readyz")
	must.Do(err)
	if must.Do(response.Body.Close()); response.StatusCode != http.StatusOK || response.TLS == nil {
		t.Errorf("got %+v", response)
	}
	fails(t, failure(r.client(token.Viewer).List(t.Context())), "certificate signed by unknown authority")
}
