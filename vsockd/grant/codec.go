package grant

import (
	"errors"
	"sync"

	"github.com/fxamacker/cbor/v2"
)

// Strings are encoded as bytes, since a path need not be UTF-8. Fields take their names from their json tags.
var (
	encoding = sync.OnceValues(cbor.EncOptions{
		Sort:          cbor.SortCoreDeterministic,
		ShortestFloat: cbor.ShortestFloat16,
		IndefLength:   cbor.IndefLengthForbidden,
		NilContainers: cbor.NilContainerAsEmpty,
		String:        cbor.StringToByteString,
		Time:          cbor.TimeRFC3339NanoUTC,
		TextMarshaler: cbor.TextMarshalerTextString,
	}.EncMode)
	decoding = sync.OnceValues(cbor.DecOptions{
		DupMapKey:          cbor.DupMapKeyEnforcedAPF,
		IndefLength:        cbor.IndefLengthForbidden,
		TagsMd:             cbor.TagsForbidden,
		MaxNestedLevels:    maxNesting,
		MaxArrayElements:   maxElements,
		MaxMapPairs:        maxElements,
		ByteStringToString: cbor.ByteStringToStringAllowed,
		ByteStringToTime:   cbor.ByteStringToTimeAllowed,
		FieldNameMatching:  cbor.FieldNameMatchingCaseSensitive,
		TextUnmarshaler:    cbor.TextUnmarshalerTextString,
		UTF8:               cbor.UTF8DecodeInvalid,
		// A field that this version doesn't know might be a restriction.
		ExtraReturnErrors: cbor.ExtraDecErrorUnknownField,
	}.DecMode)
)

// Marshal encodes a value as deterministic CBOR: equal values give equal bytes.
func Marshal(value any) ([]byte, error) {
	mode, err := encoding()
	if err != nil {
		return nil, err
	}
	return mode.Marshal(value)
}

// Unmarshal decodes what Marshal wrote. It refuses unknown fields, repeated keys and trailing bytes.
func Unmarshal(data []byte, value any) error {
	mode, err := decoding()
	if err != nil {
		return err
	}
	err = mode.Unmarshal(data, value)
	if _, unknown := errors.AsType[*cbor.UnknownFieldError](err); unknown {
		return ErrVersion
	}
	return err
}
