package wire

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/internal/must"
)

// A frame is a kind, a big-endian length and a body. The body of a Data is its stream and its bytes; any other is CBOR.
const headerSize = 5

// ErrProtocol is wrapped by every error that the peer's bytes cause.
var ErrProtocol = errors.New("broken protocol")

var (
	encoding = must.Get(cbor.EncOptions{String: cbor.StringToByteString}.EncMode())
	decoding = must.Get(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		DupMapKey:          cbor.DupMapKeyEnforcedAPF,
		ExtraReturnErrors:  cbor.ExtraDecErrorUnknownField,
		IndefLength:        cbor.IndefLengthForbidden,
		TagsMd:             cbor.TagsForbidden,
		MaxNestedLevels:    maxNesting,
		MaxArrayElements:   maxItems,
	}.DecMode())
)

// Warm builds the codec's reflection caches, so that a snapshot taken afterwards holds them.
func Warm() error {
	values := []any{&Payload{Launch: new(Launch), Mounts: mounts.Plan{Mounts: make([]mounts.Mount, 1)}}}
	for _, blank := range blanks {
		values = append(values, blank())
	}
	for _, value := range values {
		body, err := encoding.Marshal(value)
		if err != nil {
			return err
		}
		if err := decoding.Unmarshal(body, value); err != nil {
			return err
		}
	}
	return nil
}

func appendFrame(frame []byte, message Message) ([]byte, error) {
	if data, ok := message.(*Data); ok {
		frame = appendHeader(frame, kindData, 1+len(data.Bytes))
		return append(append(frame, byte(data.Stream)), data.Bytes...), nil
	}
	body, err := encoding.Marshal(message)
	return append(appendHeader(frame, message.kind(), len(body)), body...), err
}

func appendHeader(frame []byte, k kind, size int) []byte {
	return binary.BigEndian.AppendUint32(append(frame, byte(k)), uint32(size))
}

func decodeBody(k kind, body []byte) (Message, error) {
	blank, known := blanks[k]
	if !known {
		return nil, fmt.Errorf("unknown message %d", k)
	}
	message := blank()
	if data, ok := message.(*Data); ok {
		if len(body) == 0 {
			return nil, errors.New("data of no stream")
		}
		data.Stream, data.Bytes = Stream(body[0]), body[1:]
	} else if err := decoding.Unmarshal(body, message); err != nil {
		return nil, err
	}
	return message, checkBounds(message)
}

func checkBounds(message Message) error {
	within := true
	switch m := message.(type) {
	case *Data:
		within = m.Stream < numStreams && len(m.Bytes) <= MaxChunk
	case *Credit:
		within = m.Stream < numStreams && m.Bytes <= Window
	case *Unwanted:
		within = m.Stream < numStreams
	case *Bound:
		within = len(m.Killed) <= MaxKilled
	case *Refused:
		within = len(m.Access.Path)+len(m.Access.To)+len(m.Access.Word)+len(m.Access.Peer.Name) <= maxAccessText
	case *Failed:
		within = m.Cause <= CommandNotFound
	}
	if !within {
		return fmt.Errorf("%T is out of bounds", message)
	}
	return nil
}
