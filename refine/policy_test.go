package refine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// layerOf reads rules such as "write ./out; deny read **/.env". They are on lines 11, 12 and so on, the workspace
// is /w, "allow:" is on line 3, and "write:" under it on line 5.
func layerOf(t *testing.T, kind LayerKind, rules string) Layer {
	t.Helper()
	layer := Layer{
		Kind: kind, File: string(kind) + ".yaml", Objective: "Analyze quarterly revenue and prepare a board-ready report",
		Lines: Lines{Allow: 3, Constraints: 2, Keys: map[Key]int{Write: 5}},
	}
	for index, text := range strings.Split(rules, "; ") {
		if text == "internal-only" {
			layer.InternalOnly = true
			continue
		}
		text, deny := strings.CutPrefix(text, "deny ")
		key, target, _ := strings.Cut(text, " ")
		rule := Rule{Text: target, Line: 11 + index}
		err := rule.Key.UnmarshalText([]byte(key))
		switch {
		case err != nil:
		case rule.Key.TakesEndpoint():
			rule.Endpoint, err = ParseEndpoint(rule.Key, target, deny)
		case strings.HasPrefix(target, "**/"):
			rule.Path = Path{Base: "/", Glob: target}
		case strings.Contains(target, "/"):
			rule.Path.Base = strings.TrimSuffix(strings.Replace(target, "./", "/w/", 1), "/.")
		default:
			rule.Word = target
		}
		if err != nil {
			t.Fatal(err)
		}
		if deny {
			layer.Deny = append(layer.Deny, rule)
		} else {
			layer.Allow = append(layer.Allow, rule)
		}
	}
	return layer
}

// accessOf reads "KEY TARGET", "rename FILE NEW", "move FOLDER NEW", "interpret FILE" or "connect NAME:PORT ADDRESS".
func accessOf(t *testing.T, text string) (access Access) {
	t.Helper()
	words := append(strings.Split(text, " "), "")
	switch words[0] {
	case "rename", "move":
		return Access{Key: Write, Path: words[1], To: words[2], Folder: words[0] == "move"}
	case "interpret":
		return Access{Key: Exec, Path: words[1], Interpreter: true}
	}
	err := access.Key.UnmarshalText([]byte(words[0]))
	switch {
	case access.Key.TakesPath():
		access.Path = words[1]
	case access.Key.TakesEndpoint():
		if access.Peer, err = ParsePeer(access.Key, words[1]); words[2] != "" {
			access.Peer.Addr = netip.MustParseAddr(words[2])
		}
	default:
		access.Word = words[1]
	}
	if err != nil {
		t.Fatal(err)
	}
	return access
}

func policyOf(t *testing.T, layers ...Layer) *Policy {
	t.Helper()
	baseline := SystemOnly
	baseline.Deny = []Rule{{Key: Read, Path: Path{Base: "/state"}, Text: "intentd's state and keys"}}
	policy, err := Compile(Authority{Workspace: "/w", Baseline: baseline, Layers: layers})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestWhatRulesAdmit(t *testing.T) {
	longest := "/w/" + strings.Repeat("a", MaxPath-3)
	for _, test := range []struct{ rules, admitted, refused string }{
		{"write ./a", "write /w/a/b, read /w/a, read /usr/lib", "write /w/ab, exec /w/a, read /w"},
		{"exec ./a", "exec /w/a, read /w/a", "write /w/a, exec /usr/bin/id"},
		{"read ./.", "read " + longest, "read " + longest + "a, read /w/../w, read /w/, read w"},
		{"deny read ./a; write ./.; exec ./.", "write /w/b", "read /w/a, write /w/a/b, exec /w/a, rename /w/a /w/b"},
		{"write ./.; deny write ./a", "read /w/a", "write /w/a, rename /w/b /w/a"},
		{"write ./.; deny read **/.env", "move /w/a /w/b/c", "move /w/a /w/.env, move /w/a /x"},
		{"write ./.; deny read ./a/key", "rename /w/a/other /w/b", "move /w/a /w/b, move /w/b /w/a"},
		{"read ./a; exec readable", "exec /w/a, exec /usr/bin/id", "exec /w/b, exec /usr/lib/ld.so"},
		{"exec /usr", "read /usr/lib/ld.so", "exec /usr/lib/ld.so, interpret /usr/lib/ld.so"},
		{"exec /usr/lib/ld.so", "exec /usr/lib/ld.so, interpret /usr/bin/sh", "exec /usr/bin/sh, interpret /w/sh"},
		{"write /proc; procfs /proc/kallsyms", "read /proc/kallsyms", "write /proc/kallsyms, read /proc/keys"},
		{"connect *-api.example.com", "connect us-api.example.com:443", "connect a.b-api.example.com:443, connect us-api.example.com:80"},
		{"connect *.a.test", "connect b.a.test", "connect c.b.a.test, connect a.test"},
		{"connect *; deny connect *.a.test", "connect a.test, connect b.ba.test", "connect b.a.test, connect c.b.a.test, connect d.c.b.a.test"},
		{"connect *", "connect example.com, connect 203.0.113.1, connect 127.0.0.1:1", "connect 10.0.0.1, connect udp://example.com"},
		{"connect a.test; connect 10.0.0.1", "connect a.test 203.0.113.1, connect a.test 10.0.0.1", "connect a.test 10.0.0.2, connect a.test ::1"},
		{"connect *; deny connect 203.0.113.0/24", "connect 203.0.114.0", "connect ::ffff:203.0.113.1, connect a.test 203.0.113.1"},
		{"connect *; connect 10.0.0.0/8; internal-only", "connect 10.0.0.1, connect a.test 10.0.0.1", "connect 203.0.113.1, connect a.test 203.0.113.1"},
		{"listen 80-82; deny listen 10.0.0.1:81", "listen 80, listen 10.0.0.2:81", "listen 83, listen 81, listen udp://80"},
		{"namespace user", "namespace user", "namespace net, ipc user, namespace vsock"},
	} {
		policy := policyOf(t, layerOf(t, KindIntent, test.rules))
		for want, accesses := range map[bool]string{true: test.admitted, false: test.refused} {
			for text := range strings.SplitSeq(accesses, ", ") {
				if policy.Admits(accessOf(t, text)) != want {
					t.Errorf("under %q, %.60q is admitted: %t", test.rules, text, !want)
				}
			}
		}
	}
}

func TestRefusalText(t *testing.T) {
	const exceeds = `: exceeds "Analyze quarterly revenue…" `
	for _, test := range []struct{ ceiling, rules, access, want string }{
		{"", "write ./reports", "write /w/notes.txt", "intent.yaml:5: refused write /w/notes.txt" + exceeds + `(object)
  declared: ./reports    to allow it, add to allow.write: ./notes.txt`},
		{"", "write ./reports", "write /w/[id]", "intent.yaml:5: refused write /w/[id]" + exceeds + `(object)
  declared: ./reports    to allow it, add to allow.write: './[id]'`},
		{"", "write ./reports", "connect example.com", "intent.yaml:3: refused connect example.com:443" + exceeds + `(extra_capability)
  declared: nothing    to allow it, add to allow.connect: example.com:443`},
		{"", "write ./.; deny read **/.env", "write /w/\x1b[2J/.env", `intent.yaml:12: refused write /w/\x1b[2J/.env` + exceeds + `(object)
  denied: **/.env`},
		{"", "write ./.; deny read ./a/key", "move /w/a /w/b", "intent.yaml:12: refused write /w/a" + exceeds + `(object)
  denied: ./a/key
  moving this folder to /w/b would change what that rule covers`},
		{"", "connect *; internal-only", "connect 203.0.113.1", "intent.yaml:2: refused connect 203.0.113.1:443" + exceeds + `(object)
  declared: internal-only
  this address is public`},
		{"", "read ./\u00e9", "read /w/e\u0301", "intent.yaml:3: refused read /w/e\u0301" + exceeds + "(object)\n" +
			"  declared: ./\u00e9    to allow it, add to allow.read: ./e\u0301\n" +
			`  names match as bytes: line 11 spells "/w/\u00e9", and the path is "/w/e\u0301"`},
		{"write ./a", "write ./c", "write /w/b", `ceiling.yaml:5: refused write /w/b: exceeds the ceiling "Analyze quarterly revenue…" (object)
  declared: ./a`},
		{"", "read /state", "read /state/key", `intentd: refused read /state/key: exceeds the baseline (object)
  denied: intentd's state and keys`},
	} {
		layers := []Layer{layerOf(t, KindIntent, test.rules)}
		if test.ceiling != "" {
			layers = slices.Insert(layers, 0, layerOf(t, KindCeiling, test.ceiling))
		}
		if got := fmt.Sprint(policyOf(t, layers...).Refine(accessOf(t, test.access))); got != test.want {
			t.Errorf("got\n%s\nwant\n%s", got, test.want)
		}
	}
}

func TestAnAuthorityHasFromOneLayerToMaxLayers(t *testing.T) {
	layers, access := slices.Repeat([]Layer{layerOf(t, KindIntent, "read ./.")}, MaxLayers+1), accessOf(t, "read /usr")
	if policyOf(t).Admits(access) || !policyOf(t, layers[1:]...).Admits(access) {
		t.Error("no layers must refuse everything, and MaxLayers must work")
	}
	if _, err := Compile(Authority{Layers: layers}); err == nil {
		t.Error("one layer too many compiled")
	}
}

func TestAnExceptionHoldsForALoaderThatIsNamedExactly(t *testing.T) {
	loader := Path{Base: "/lib/ld.so"}
	for want, except := range map[bool][]Path{true: nil, false: {loader}} {
		policy, err := Compile(Authority{Baseline: Baseline{Allow: []Rule{{Key: Exec, Path: loader, Except: except}}}, Layers: []Layer{{}}})
		if err != nil || policy.Admits(Access{Key: Exec, Path: loader.Base}) != want {
			t.Errorf("with the exceptions %v: want %t, %v", except, want, err)
		}
	}
}
