package grant

import (
	"crypto/ed25519"
	"errors"
	"fmt"
)

// Domain says what a signature is for, so that one kind of signed value never passes as another.
type Domain string

const (
	grantDomain  Domain = "grant"
	ticketDomain Domain = "ticket"
)

// Why a sealed value doesn't open.
var (
	ErrSignature = errors.New("it is damaged, or signed by another key")
	ErrVersion   = errors.New("it is damaged, or a newer intentd wrote it: use that version")
	ErrTooLarge  = fmt.Errorf("it is larger than %d MB", MaxSealed>>20)
)

// Seal signs a value. The result is a version byte, the value in CBOR, and an Ed25519 signature.
func Seal(key ed25519.PrivateKey, domain Domain, value any) ([]byte, error) {
	body, err := Marshal(value)
	if err != nil {
		return nil, err
	}
	if 1+len(body)+ed25519.SignatureSize > MaxSealed {
		return nil, fmt.Errorf("%s: %w", domain, ErrTooLarge)
	}
	sealed := append([]byte{Version}, body...)
	return append(sealed, ed25519.Sign(key, domain.message(sealed))...), nil
}

// Unseal checks the signature, and only then decodes the value.
func Unseal(key ed25519.PublicKey, domain Domain, sealed []byte, value any) error {
	signed, signature, err := split(sealed)
	if err == nil && (len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, domain.message(signed), signature)) {
		err = ErrSignature
	}
	if err == nil {
		err = Unmarshal(signed[1:], value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", domain, err)
	}
	return nil
}

// Peek decodes a sealed value without checking its signature. The caller must have another reason to trust it.
func Peek(sealed []byte, value any) error {
	signed, _, err := split(sealed)
	if err != nil {
		return err
	}
	return Unmarshal(signed[1:], value)
}

func split(sealed []byte) (signed, signature []byte, err error) {
	end := len(sealed) - ed25519.SignatureSize
	switch {
	case len(sealed) > MaxSealed:
		return nil, nil, ErrTooLarge
	case end < 1:
		return nil, nil, ErrSignature
	case sealed[0] != Version:
		return nil, nil, ErrVersion
	}
	return sealed[:end], sealed[end:], nil
}

func (d Domain) message(signed []byte) []byte {
	digest := Sum(signed)
	return append([]byte("intentd "+d+"\x00"), digest[:]...)
}
