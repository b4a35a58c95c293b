package refine

import (
	"flag"
	"fmt"
	"math/rand"
	"reflect"
	"slices"
	"testing"

	fuzz "github.com/google/gofuzz"
)

// operationWorld is drawn from a small vocabulary, so that declarations and actions often meet.
type operationWorld struct {
	Outer, Middle, Inner []Intent
	Actions              [8]Action
}

func oneOf[T any](c fuzz.Continue, values ...T) T { return values[c.Intn(len(values))] }

func someOf(c fuzz.Continue, oneIn int, values ...string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(string) bool { return c.Intn(oneIn) != 0 })
}

func drawAmounts(c fuzz.Continue, names ...string) (amounts []Amount) {
	for _, name := range someOf(c, 4, names...) {
		amounts = put(amounts, Amount{name, int64(c.Intn(4))})
	}
	return amounts
}

func drawScopes(c fuzz.Continue) (scopes []ScopeSet) {
	for _, name := range someOf(c, 5, "cc", "to") {
		scopes = AddScope(scopes, name, someOf(c, 2, "a", "b", "c", "d", "e", "f")...)
	}
	return scopes
}

var operationDrawers = []any{
	func(object *Capability, c fuzz.Continue) {
		*object = Capability{Token: oneOf(c, "fs.write", "fs.write", "fs.write", "fs.writeall")}
		if c.RandBool() {
			*object = object.With(PathParam, oneOf(c, "/", "/a", "/a/b", "/ab", "/a/b/c", ".", "a"))
		}
		if c.Intn(4) == 0 {
			*object = object.With("table", oneOf(c, "t", "tt"))
		}
	},
	func(intent *Intent, c fuzz.Continue) {
		*intent = Intent{
			Name: fmt.Sprint("op", c.Intn(1000)), Line: 1 + c.Intn(99), Verbs: append(someOf(c, 2, "create", "delete"), "write"),
			Ceilings: drawAmounts(c, Calls, Size, "usd"), Scopes: drawScopes(c), Tenant: oneOf(c, "", "", "eu", "us"),
			Approval: c.Intn(6) == 0, Related: make([]Capability, c.Intn(2)),
		}
		c.Fuzz(&intent.Object)
		for at := range intent.Related {
			c.Fuzz(&intent.Related[at])
		}
		*intent = intent.Canonical()
	},
	func(action *Action, c fuzz.Continue) {
		*action = Action{
			Verb: oneOf(c, "write", "write", "create", "delete"), Amounts: drawAmounts(c, Size, "usd"), Calls: 1 + int64(c.Intn(4)),
			Scopes: drawScopes(c), Tenant: oneOf(c, "", "eu", "eu", "us"),
		}
		c.Fuzz(&action.Object)
	},
	func(world *operationWorld, c fuzz.Continue) {
		world.Outer, world.Middle, world.Inner = make([]Intent, 1+c.Intn(40)), make([]Intent, 1+c.Intn(6)), make([]Intent, 1)
		for _, layer := range [][]Intent{world.Outer, world.Middle, world.Inner} {
			for at := range layer {
				c.Fuzz(&layer[at])
			}
		}
		for at := range world.Actions {
			c.Fuzz(&world.Actions[at])
		}
	},
}

// fuzzOperations checks a law on 400 seeded worlds in an ordinary test run, and on the fuzzer's own under -fuzz.
func fuzzOperations(f *testing.F, law func(t *testing.T, world operationWorld)) {
	seeds, count := rand.New(rand.NewSource(1)), 400
	if flag.Lookup("test.fuzz").Value.String() != "" {
		count = 4 // The fuzzer would spend its time replaying them.
	}
	for range count {
		seed := make([]byte, 16)
		seeds.Read(seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var world operationWorld
		fuzz.NewFromGoFuzz(data).NilChance(0).Funcs(operationDrawers...).Fuzz(&world)
		law(t, world)
	})
}

func fuzzPairs(f *testing.F, law func(t *testing.T, intent Intent, action Action)) {
	fuzzOperations(f, func(t *testing.T, world operationWorld) {
		for _, intent := range world.Outer {
			for _, action := range world.Actions {
				law(t, intent, action)
			}
		}
	})
}

// exceededOneByOne judges each dimension alone, in the plainest way.
func exceededOneByOne(intent Intent, action Action) map[Violation]bool {
	exceeded := map[Violation]bool{
		ExtraCapability: true, Object: true,
		Verb:   !slices.Contains(intent.Verbs, action.Verb),
		Tenant: intent.Tenant != "" && intent.Tenant != action.Tenant,
	}
	for _, object := range intent.Objects() {
		if object.Token != action.Object.Token {
			continue
		}
		exceeded[ExtraCapability] = false
		beyond := slices.ContainsFunc(object.Params, func(declared Param) bool {
			value, stated := action.Object.Param(declared.Name)
			folders := map[string][]string{
				"/a": {"/"}, "/ab": {"/"}, "/a/b": {"/", "/a"}, "/a/b/c": {"/", "/a", "/a/b"}, "a": {"."},
			}[value]
			return !stated || value != declared.Value && !slices.Contains(folders, declared.Value)
		})
		exceeded[Object] = exceeded[Object] && beyond
	}
	for _, name := range []string{Calls, Size, "usd"} {
		ceiling, declared := AmountOf(intent.Ceilings, name)
		amount, stated := AmountOf(action.Amounts, name)
		if name == Calls && declared {
			amount, stated = action.Calls, action.Calls > 0
		}
		exceeded[Ceiling] = exceeded[Ceiling] || declared != stated || amount > ceiling
	}
	for _, name := range []string{"cc", "to"} {
		declared, requested := scopeOf(intent.Scopes, name), scopeOf(action.Scopes, name)
		if requested == nil {
			exceeded[Scope] = exceeded[Scope] || declared != nil
			continue
		}
		for _, value := range requested.Values {
			exceeded[Scope] = exceeded[Scope] || declared == nil || !slices.Contains(declared.Values, value)
		}
	}
	return exceeded
}

func FuzzFirstExceededDimensionIsTheAnswer(f *testing.F) {
	fuzzPairs(f, func(t *testing.T, intent Intent, action Action) {
		var want, got Violation
		exceeded := exceededOneByOne(intent, action)
		for _, violation := range []Violation{Tenant, Scope, Ceiling, Verb, Object, ExtraCapability} {
			if exceeded[violation] {
				want = violation
			}
		}
		if refusal := Refine(&intent, &action); refusal != nil {
			got = refusal.Violation
		}
		if got != want {
			t.Fatalf("%s against %s: got %q, want %q", action, intent, got, want)
		}
	})
}

func FuzzOmittingWhatIsDeclaredNeverPermits(f *testing.F) {
	fuzzPairs(f, func(t *testing.T, intent Intent, action Action) {
		var omissions []Action
		for _, ceiling := range intent.Ceilings {
			silent := action
			silent.Amounts = slices.DeleteFunc(slices.Clone(action.Amounts), func(a Amount) bool { return a.Name == ceiling.Name })
			if ceiling.Name == Calls {
				silent.Calls = 0
			}
			omissions = append(omissions, silent)
		}
		for _, scope := range intent.Scopes {
			silent := action
			silent.Scopes = slices.DeleteFunc(slices.Clone(action.Scopes), func(s ScopeSet) bool { return s.Name == scope.Name })
			omissions = append(omissions, silent)
		}
		if silent := action; intent.Tenant != "" {
			silent.Tenant = ""
			omissions = append(omissions, silent)
		}
		for _, silent := range omissions {
			if Refine(&intent, &silent) == nil {
				t.Fatalf("%s admits %s", intent, silent)
			}
		}
	})
}

func admittedByAny(declared []Intent, action *Action) (admitted, freely bool) {
	for at := range declared {
		if Refine(&declared[at], action) == nil {
			admitted, freely = true, freely || !declared[at].Approval
		}
	}
	return admitted, freely
}

func FuzzIndexAgreesWithTryingEachDeclaration(f *testing.F) {
	fuzzOperations(f, func(t *testing.T, world operationWorld) {
		indexed := NewOperations(world.Outer)
		for _, action := range world.Actions {
			admitted, freely := admittedByAny(world.Outer, &action)
			declaration, refusal := indexed.Refine(&action, nil)
			if admitted != (refusal == nil) || admitted && (declaration.Approval == freely || Refine(declaration, &action) != nil) {
				t.Fatalf("%s: index gave %v, %v; each in turn gave admitted=%t freely=%t", action, declaration, refusal, admitted, freely)
			}
		}
	})
}

func FuzzIndexFindsEachDeclarationThatConcernsAnAction(f *testing.F) {
	fuzzOperations(f, func(t *testing.T, world operationWorld) {
		indexed, name := NewOperations(world.Outer), world.Outer[0].Name
		for _, action := range world.Actions {
			times := map[*Intent]int{}
			for declaration := range indexed.Concerning(&action, name) {
				times[declaration]++
			}
			for at := range world.Outer {
				if declaration := &world.Outer[at]; times[declaration] > 1 || (times[declaration] == 1) != (declaration.Concerns(&action) || declaration.Name == name) {
					t.Fatalf("%s: %s was found %d times", action, declaration, times[declaration])
				}
			}
		}
	})
}

func FuzzSelectingByTokenAgreesWithTryingEachDeclaration(f *testing.F) {
	fuzzOperations(f, func(t *testing.T, world operationWorld) {
		for _, action := range world.Actions {
			indexed, plain := NewOperations(world.Middle), &Operations{declared: world.Middle}
			for at := range world.Middle {
				world.Middle[at].Name, plain.short.all = fmt.Sprint("op", at), append(plain.short.all, &world.Middle[at])
			}
			plain.byName = indexed.byName
			got, gotErr := indexed.Select(action.Object, nil)
			if want, wantErr := plain.Select(action.Object, nil); (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s among %v: got %s, %v; want %s, %v", action.Object, world.Middle, got, gotErr, want, wantErr)
			}
		}
	})
}

func FuzzOperationsNarrowExactly(f *testing.F) {
	fuzzOperations(f, func(t *testing.T, world operationWorld) {
		layers := [][]Intent{world.Inner, world.Middle, world.Outer, slices.Concat(world.Middle, world.Outer)}
		for _, child := range layers {
			if excess := narrowsOperations(child, child); excess != nil {
				t.Fatalf("%v doesn't narrow itself: %s", child, excess.Witness)
			}
			for _, parent := range layers {
				checkNarrowing(t, child, parent, world.Actions[:])
				for _, grandparent := range layers {
					if narrowsOperations(child, parent) == nil && narrowsOperations(parent, grandparent) == nil &&
						narrowsOperations(child, grandparent) != nil {
						t.Fatalf("not transitive: %v, %v, %v", child, parent, grandparent)
					}
				}
			}
		}
	})
}

func checkNarrowing(t *testing.T, child, parent []Intent, actions []Action) {
	t.Helper()
	if excess := narrowsOperations(child, parent); excess != nil {
		if byParent, _ := admittedByAny(parent, &excess.Witness); byParent || Refine(excess.Declaration, &excess.Witness) != nil {
			t.Fatalf("%s is no witness between %v and %v", excess.Witness, child, parent)
		}
		return
	}
	for _, action := range actions {
		byChild, _ := admittedByAny(child, &action)
		if byParent, _ := admittedByAny(parent, &action); byChild && !byParent {
			t.Fatalf("%v narrows %v, yet only it admits %s", child, parent, action)
		}
	}
}

func FuzzCapabilityPrintsWhatItParses(f *testing.F) {
	for _, seed := range []string{
		`fs.write(path="/tmp/out",size="1MB")`, `pay( usd = 0.10, id="5" ,)`, `x(time=1h30m,calls=3,host=API.Example.com.)`,
		`t(a="\x00\"),=\xff")`, `mail.send`, `t()`, `t(size=1.5k,path=a/../b)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		capability, ceilings, err := ParseCapability(text)
		if err != nil || len(capability.Spell(ceilings)) > MaxCapability {
			return
		}
		checkRoundTrip(t, capability, ceilings)
	})
}

func FuzzCapabilityParsesWhatItPrints(f *testing.F) {
	f.Add([]byte("any bytes choose the values"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var drawn struct {
			Table, Label string
			Quantities   [4]uint64
		}
		fuzz.NewFromGoFuzz(data).Fuzz(&drawn)
		var ceilings []Amount
		for at, name := range []string{Calls, Size, Time, "usd"} {
			ceilings = put(ceilings, Amount{name, int64(drawn.Quantities[at] % (MaxQuantity + 1))})
		}
		checkRoundTrip(t, Capability{Token: "db.query"}.With("table", drawn.Table).With("label", drawn.Label), ceilings)
	})
}

func checkRoundTrip(t *testing.T, capability Capability, ceilings []Amount) {
	t.Helper()
	printed := capability.Spell(ceilings)
	again, ceilingsAgain, err := ParseCapability(printed)
	if err != nil || !reflect.DeepEqual(again, capability) || !slices.Equal(ceilingsAgain, ceilings) {
		t.Fatalf("%s came back as %s (%v)", printed, again.Spell(ceilingsAgain), err)
	}
}
