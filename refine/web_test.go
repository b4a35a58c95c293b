package refine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

func webLayer(t *testing.T, kind refine.LayerKind, text string) refine.Layer {
	t.Helper()
	file, err := intentfile.Read(string(kind)+".yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return refine.Layer{Kind: kind, File: file.Name, Allow: file.Allow, Web: file.Web, Lines: file.Lines}
}

func TestEveryLayerHasASayInRequestsAndSecrets(t *testing.T) {
	parent := webLayer(t, refine.KindAncestor, "http:\n  '*.example.com': [GET]\nsecrets:\n  A: '*.example.com'\n  B: api.example.com")
	child := webLayer(t, refine.KindIntent, "http:\n  api.example.com: [/v1/**]\nsecrets:\n  A: api.example.com")
	policy, err := refine.Compile(refine.Authority{Layers: []refine.Layer{parent, child}})
	if err != nil {
		t.Fatal(err)
	}
	api := refine.Peer{Protocol: refine.TCP, Name: "api.example.com", Port: 443}
	for request, want := range map[string]string{
		"GET /v1/a": "<nil>", "HEAD /v1": "<nil>", "POST /v1/a": "ancestor.yaml:2: refused POST api.example.com:443/v1/a",
		"GET /v2": "to allow it, add to http.api.example.com: GET /v2",
	} {
		method, path, _ := strings.Cut(request, " ")
		if got := fmt.Sprint(policy.RefineRequest(refine.Request{Peer: api, Method: method, Path: path})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
	other := refine.Peer{Protocol: refine.TCP, Name: "www.example.com", Port: 443}
	if got := fmt.Sprint(policy.SecretsFor(api), policy.SecretsFor(other)); got != "[A] []" {
		t.Errorf("the secrets are %s", got)
	}

	if excess, err := refine.Narrows(child, parent); excess != nil || err != nil {
		t.Errorf("the child doesn't narrow its parent: %v, %v", excess, err)
	}
	if _, err := refine.Narrows(parent, child); !strings.Contains(fmt.Sprint(err), "ancestor.yaml:4: intent.yaml doesn't let the secret A go to") {
		t.Errorf("the parent narrows its child: %v", err)
	}
}

func TestAWildcardLimitsDeeperNamesButGivesThemNoSecret(t *testing.T) {
	layer := webLayer(t, refine.KindIntent, "http:\n  '*.example.com': GET\nsecrets:\n  A: ['*.example.com', '*.internal']")
	policy, err := refine.Compile(refine.Authority{Layers: []refine.Layer{layer}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"a.example.com": "limited true, secrets [A]", "a.b.example.com": "limited true, secrets []", "example.com": "limited false, secrets []",
		"a.internal": "limited false, secrets [A]", refine.HostLoopback: "limited false, secrets []",
	} {
		peer := refine.Peer{Protocol: refine.TCP, Name: name, Port: 443}
		limited := policy.RefineRequest(refine.Request{Peer: peer, Method: "POST", Path: "/"}) != nil
		if got := fmt.Sprintf("limited %t, secrets %v", limited, policy.SecretsFor(peer)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestMistakesInLimitsAndSecretsNameTheirLine(t *testing.T) {
	var many strings.Builder
	for host := range intentfile.MaxWebHosts + 1 {
		fmt.Fprintf(&many, "\n  h%d.example: GET", host)
	}
	for text, want := range map[string]string{
		"http:\n  a.example:":                       ":2: list the requests",
		"http:\n  a.example: GET repos":             ":2: \"GET repos\": write a method and a path",
		"http:\n  a.example: GET /a?b=c":            "not the query",
		"http:\n  a.example: GET\n  A.example: PUT": ":3:",
		"http:" + many.String():                     "the limit is",
		"secrets: [TOKEN]":                          ":1:",
		"secrets:\n  TOKEN: '*'":                    ":2: TOKEN takes the hosts",
		"secrets:\n  TOKEN: a.example\nenv: TOKEN":  ":3: TOKEN is a secret",
	} {
		if _, err := intentfile.Read("intent.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRequestRulesRoundTrip(f *testing.F) {
	for _, seed := range []string{"GET", "/", "post /a/*/b/", "* /**", "GET /a%2fb/**", "GET /%zz"} {
		f.Add(seed, "/a/b")
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		rule, err := refine.ParseRequestRule(text)
		if err != nil {
			return
		}
		if again, err := refine.ParseRequestRule(rule.String()); again != rule || err != nil {
			t.Fatalf("%v came back as %v, %v", rule, again, err)
		}
		peer := refine.Peer{Protocol: refine.TCP, Name: "a.example", Port: 443}
		refuse := func(rules ...refine.RequestRule) *refine.Refusal {
			limits := []refine.HTTPLimit{{Host: peer.Endpoint(), Requests: rules}}
			policy, _ := refine.Compile(refine.Authority{Layers: []refine.Layer{{Kind: refine.KindIntent, Web: refine.Web{Limits: limits}}}})
			return policy.RefineRequest(refine.Request{Peer: peer, Method: "GET", Path: path})
		}
		if refusal := refuse(rule); refusal != nil && refusal.Fix != nil {
			if fix, err := refine.ParseRequestRule(refusal.Fix.Value); err != nil || refuse(rule, fix) != nil {
				t.Fatalf("the fix %q doesn't clear the refusal: %v", refusal.Fix.Value, err)
			}
		}
	})
}
