package encode_test

import (
	"errors"
	"fmt"
	"net/netip"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
)

const (
	manyRules   = 10_000
	tablesLimit = 64 << 20
)

func TestTenThousandRulesFitTheTables(t *testing.T) {
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			text, targets := s.intent(manyRules)
			authority := load(t, text)
			policy, tables, err := compile(authority)
			if err != nil || len(tables) >= tablesLimit {
				t.Fatalf("%d bytes of tables, %v", len(tables), err)
			}
			for _, target := range targets {
				access := refine.Access{Key: s.key}
				if s.key.TakesPath() {
					access.Path = path.Join(authority.Workspace, target)
				} else if access.Peer, err = refine.ParsePeer(s.key, target); err != nil {
					t.Fatal(err)
				}
				if policy.Admits(access) == s.deny {
					t.Fatalf("the rule for %s has no effect", target)
				}
			}
		})
	}
}

func TestOrdinaryIntentsHaveSmallTables(t *testing.T) {
	for text, limit := range map[string]int{smallIntent: 512 << 10, carefulIntent(): 8 << 20} {
		if _, tables, err := compile(load(t, text)); err != nil || len(tables) > limit {
			t.Errorf("%d bytes of tables, %v, for\n%s", len(tables), err, text)
		}
	}
}

func TestFitsRefusesTablesThatAreTooLarge(t *testing.T) {
	// A prefix that ends in the middle of a byte has 128 edges in a row, so its states overlap badly.
	for hosts, fits := range map[int]bool{100: true, 65_000: false} {
		var layer refine.Layer
		for n := range hosts {
			address := netip.AddrFrom16([16]byte{0x20, 1, byte(n >> 8), byte(n)})
			layer.Allow = append(layer.Allow, refine.Rule{Key: refine.Connect, Endpoint: refine.Endpoint{
				Protocols: refine.TCP, Prefix: netip.PrefixFrom(address, 33), FirstPort: 1, LastPort: 1,
			}})
		}
		policy, err := refine.Compile(refine.Authority{Layers: []refine.Layer{layer}})
		if err != nil {
			t.Fatal(err)
		}
		_, encoded := encode.Encode(policy)
		if fitted := encode.Fits(policy); (fitted == nil) != fits || (encoded == nil) != fits {
			t.Errorf("%d hosts: Fits says %v, and Encode %v", hosts, fitted, encoded)
		}
	}
}

// stacked puts the careful intent under a ceiling with denies of its own, and narrows it so many times.
func stacked(tb testing.TB, narrowings int) refine.Authority {
	ceiling := load(tb, `objective: The company's limits
allow: {write: [.]}
deny: {read: ["**/*.kubeconfig", "**/*password*", "**/.vault-token"], write: ["**/*.tf", "**/.gitlab-ci.yml"]}
`).Layers[0]
	authority := load(tb, carefulIntent())
	intent := authority.Layers[0]
	authority.Layers = []refine.Layer{ceiling, intent}
	for n := range narrowings {
		denied := refine.Rule{Key: refine.Key(n % 2), Path: refine.Path{Base: "/", Glob: fmt.Sprint("**/private", n)}}
		intent.Deny = append(slices.Clip(intent.Deny), denied)
		authority.Layers = append(authority.Layers, intent)
	}
	return authority
}

func TestACarefulIntentCanBeNarrowedUnderACeiling(t *testing.T) {
	for _, narrowings := range []int{0, 10} {
		_, _, err := compile(stacked(t, narrowings))
		if err != nil {
			t.Errorf("narrowed %d times: %v", narrowings, err)
		}
	}
}

// Each of these must remember where it saw an "a" among many bytes or names.
var blowUps = []struct{ name, glob string }{
	{"bytes", "**/*a" + strings.Repeat("?", 30)},
	{"names", "**/a" + strings.Repeat("/*", 30) + "/b"},
	{"long", "**/*a" + strings.Repeat("?", 2000)},
}

const blowUpLine = 1000

// withBlowUp puts the pattern in the middle of the careful intent's denies.
func withBlowUp(tb testing.TB, glob string) refine.Authority {
	authority := load(tb, carefulIntent())
	denies := authority.Layers[0].Deny
	denies[len(denies)/2] = refine.Rule{Key: refine.Read, Path: refine.Path{Base: "/", Glob: glob}, Text: glob, Line: blowUpLine}
	return authority
}

func TestBlowUpIsRefusedWithItsLineInBoundedMemory(t *testing.T) {
	for _, explosive := range blowUps {
		t.Run(explosive.name, func(t *testing.T) {
			authority := withBlowUp(t, explosive.glob)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, _, err := compile(authority)
			runtime.ReadMemStats(&after)
			if blamed, is := errors.AsType[*refine.RuleError](err); !is || blamed.Line != blowUpLine {
				t.Errorf("got %.200v, want an error at line %d", err, blowUpLine)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 256<<20 {
				t.Errorf("allocated %d MiB in all", allocated>>20)
			}
		})
	}
}

func TestAdmittingAFileAllocatesNothing(t *testing.T) {
	authority := load(t, carefulIntent())
	policy, _, err := compile(authority)
	if err != nil {
		t.Fatal(err)
	}
	file := path.Join(authority.Workspace, "src/server/keys.test.go")
	for _, access := range []refine.Access{
		{Key: refine.Read, Path: "/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"},
		{Key: refine.Write, Path: file},
		{Key: refine.Write, Path: file, To: file + "~"},
		{Key: refine.Write, Path: path.Dir(file), To: path.Dir(file) + "2", Folder: true},
	} {
		var refusal *refine.Refusal
		if allocations := testing.AllocsPerRun(10, func() { refusal = policy.Refine(access) }); allocations != 0 || refusal != nil {
			t.Errorf("%+v: %v allocations, %v", access, allocations, refusal)
		}
	}
}
