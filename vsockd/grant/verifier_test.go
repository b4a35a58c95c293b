package grant

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

var (
	hostKey   = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	otherKey  = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
	pin       = Pin{Key: hostKey.Public().(ed25519.PublicKey), Container: strings.Repeat("a", IDLength)}
	payload   = Sum([]byte("tables"))
	authority = refine.Authority{Workspace: "/caf\xe9", Layers: []refine.Layer{{
		Kind: refine.KindIntent, File: "intent.yaml", Expires: time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC),
		Lines: refine.Lines{Allow: 2, Keys: map[refine.Key]int{refine.Read: 3, refine.Connect: 4}},
		Allow: []refine.Rule{
			{Key: refine.Read, Path: refine.Path{Base: "/caf\xe9", Glob: "*.\xff"}, Line: 3},
			{Key: refine.Connect, Endpoint: refine.Endpoint{Protocols: refine.TCP, Prefix: netip.MustParsePrefix("10.0.0.0/8")}},
		},
	}}}
)

// after returns the grant whose history has one transition for each letter.
func after(history string) Grant {
	g := Grant{Claims: Claims{Container: pin.Container, Epoch: uint64(len(history))}, Authority: authority}
	for i := range history {
		g.Chain = append(g.Chain, Sum([]byte(history[:i+1])))
	}
	return g
}

func ticketFor(v *Verifier, signed []byte, key ed25519.PrivateKey) []byte {
	return must.Get(Ticket{Nonce: v.Challenge(), Grant: Sum(signed), Payload: payload}.Sign(key))
}

func bind(v *Verifier, g Grant) error {
	signed := must.Get(g.Sign(hostKey))
	_, err := v.Accept(signed, ticketFor(v, signed, hostKey), payload)
	return err
}

func TestGrantKeepsEveryByteOfItsAuthority(t *testing.T) {
	want := after("ab")
	got := must.Get(Open(pin.Key, must.Get(want.Sign(hostKey))))
	want.Expires = authority.Layers[0].Expires
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEpochsOnlyGoForwardInOneHistory(t *testing.T) {
	stranger, step := after("abc"), after("abc")
	stranger.Container, step.Step = strings.Repeat("b", IDLength), "other"
	for name, test := range map[string]struct {
		next Grant
		want error
	}{
		"the same epoch":               {after("ab"), nil},
		"the next epoch":               {after("abc"), nil},
		"skipped epochs":               {after("abcde"), nil},
		"a lower epoch":                {after("a"), ErrStale},
		"a fork at the same epoch":     {after("aX"), ErrForked},
		"a fork behind skipped epochs": {after("aXcde"), ErrForked},
		"another container":            {stranger, ErrContainer},
		"another step":                 {step, ErrForked},
	} {
		v := NewVerifier(pin)
		if err := bind(v, after("ab")); err != nil {
			t.Fatal(err)
		}
		if err := bind(v, test.next); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
		if err := bind(v, after("abcde")); err != nil {
			t.Errorf("after %s, the true history: %v", name, err)
		}
	}
	if err := bind(NewVerifier(pin), stranger); !errors.Is(err, ErrContainer) {
		t.Errorf("another container at the first bind: %v", err)
	}
}

func TestTicketIsGoodForOneBind(t *testing.T) {
	v, signed := NewVerifier(pin), must.Get(after("a").Sign(hostKey))
	expect := func(name string, grant, ticket []byte, payload Digest, want error) {
		t.Helper()
		if _, err := v.Accept(grant, ticket, payload); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	expect("no challenge", signed, must.Get(Ticket{Grant: Sum(signed), Payload: payload}.Sign(hostKey)), payload, ErrReplay)
	ticket := ticketFor(v, signed, hostKey)
	expect("first use", signed, ticket, payload, nil)
	expect("second use", signed, ticket, payload, ErrReplay)
	v.Challenge()
	expect("after a new challenge", signed, ticket, payload, ErrReplay)
	expect("another payload", signed, ticketFor(v, signed, hostKey), Digest{}, ErrMismatch)
	expect("another grant", must.Get(after("ab").Sign(hostKey)), ticketFor(v, signed, hostKey), payload, ErrMismatch)
	expect("a ticket by another key", signed, ticketFor(v, signed, otherKey), payload, ErrSignature)
	forged := must.Get(after("a").Sign(otherKey))
	expect("a grant by another key", forged, ticketFor(v, forged, hostKey), payload, ErrSignature)
	expect("no grant", nil, ticketFor(v, nil, hostKey), payload, ErrSignature)
	expect("a grant as a ticket", signed, signed, payload, ErrSignature)
}

func TestAnyChangedByteIsRefused(t *testing.T) {
	v, signed := NewVerifier(pin), must.Get(after("ab").Sign(hostKey))
	for i := range signed {
		damaged := bytes.Clone(signed)
		damaged[i] ^= 1
		if _, err := Open(pin.Key, damaged); err == nil {
			t.Fatalf("byte %d of a grant was changed unnoticed", i)
		}
	}
	for i := range ticketFor(v, signed, hostKey) {
		damaged := ticketFor(v, signed, hostKey)
		damaged[i] ^= 1
		if _, err := v.Accept(signed, damaged, payload); err == nil {
			t.Fatalf("byte %d of a ticket was changed unnoticed", i)
		}
	}
}

func TestLimits(t *testing.T) {
	g := Grant{Claims: Claims{Epoch: MaxEpoch, Chain: make([]Digest, MaxEpoch)}}
	if _, err := Open(pin.Key, must.Get(g.Sign(hostKey))); err != nil {
		t.Errorf("the last epoch: %v", err)
	}
	for _, claims := range []Claims{{}, {Epoch: 2, Chain: make([]Digest, 1)}, {Epoch: MaxEpoch + 1, Chain: make([]Digest, MaxEpoch+1)}} {
		if _, err := Open(pin.Key, must.Get(Seal(hostKey, grantDomain, packed{Claims: claims}))); !errors.Is(err, ErrMalformed) {
			t.Errorf("epoch %d with %d hashes: %v", claims.Epoch, len(claims.Chain), err)
		}
	}
	const framing = 1 + 5 + ed25519.SignatureSize
	largest := must.Get(Seal(hostKey, "test", make([]byte, MaxSealed-framing)))
	if err := Unseal(pin.Key, "test", largest, new([]byte)); err != nil || len(largest) != MaxSealed {
		t.Errorf("%d bytes: %v", len(largest), err)
	}
	if _, err := Seal(hostKey, "test", make([]byte, MaxSealed-framing+1)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("sealing one byte more: %v", err)
	}
	if err := Unseal(pin.Key, "test", append(largest, 0), new([]byte)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("opening one byte more: %v", err)
	}
}

func TestPin(t *testing.T) {
	if got, err := ParsePin(pin.Bytes()); err != nil || !reflect.DeepEqual(got, pin) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range [][]byte{nil, make([]byte, PinSize), pin.Bytes()[:PinSize-1], append(pin.Bytes(), 0)} {
		if _, err := ParsePin(bad); err == nil {
			t.Errorf("%x was pinned", bad)
		}
	}
}

// FuzzDecode gets past the signature, as a host with a bug would: what decodes must mean the same when signed again.
func FuzzDecode(f *testing.F) {
	f.Add(must.Get(Marshal(after("abc").Claims)), must.Get(Marshal(authority)))
	f.Fuzz(func(t *testing.T, claims, rules []byte) {
		if _, err := Open(pin.Key, claims); err == nil {
			t.Fatal("unsigned bytes were accepted")
		}
		body := packed{Authority: rules}
		if Unmarshal(claims, &body.Claims) != nil {
			return
		}
		sealed, err := Seal(hostKey, grantDomain, body)
		if err != nil {
			return
		}
		first, err := Open(pin.Key, sealed)
		if err != nil {
			return
		}
		if err := first.Continues(first.Claims); err != nil {
			t.Fatal(err)
		}
		signed := must.Get(first.Sign(hostKey))
		if again := must.Get(must.Get(Open(pin.Key, signed)).Sign(hostKey)); !bytes.Equal(signed, again) {
			t.Fatalf("one grant has two forms:\n%x\n%x", signed, again)
		}
	})
}
