package wire

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/grant"
)

// A suspended actor keeps the guest that it started with, so a later intentd meets guests of every released version.
func TestTheContractWithAGuestChangesOnlyWithItsVersion(t *testing.T) {
	var contract strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(blanks)) {
		fmt.Fprintln(&contract, "message", kind, shape(reflect.TypeOf(blanks[kind]())))
	}
	fmt.Fprintln(&contract, "payload", shape(reflect.TypeFor[Payload]()))
	fmt.Fprintln(&contract, "grant", grant.Version, shape(reflect.TypeFor[grant.Claims]()))
	fmt.Fprintln(&contract, "ticket", grant.Version, shape(reflect.TypeFor[grant.Ticket]()))
	fmt.Fprintln(&contract, "streams", Port, MaxChunk, Window)
	layout := regexp.MustCompile(`//.*|\s`).ReplaceAll(must.Get(os.ReadFile("../../kernel/bpf/abi.h")), nil)
	fmt.Fprintf(&contract, "tables %.8x\n", sha256.Sum256(layout))

	file := fmt.Sprintf("testdata/contract-%d.txt", Version)
	if recorded, _ := os.ReadFile(file); string(recorded) != contract.String() {
		t.Errorf("%s doesn't match; see \"Formats\" in docs/contributing.md. The contract is now:\n%s", file, &contract)
	}
}

// shape spells a type as the codec sees it.
func shape(of reflect.Type) string {
	switch of.Kind() {
	case reflect.Pointer:
		return shape(of.Elem())
	case reflect.Slice, reflect.Array:
		return "[]" + shape(of.Elem())
	case reflect.Struct:
		var fields []string
		for field := range of.Fields() {
			if !field.IsExported() {
				return of.String() // it encodes itself
			}
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" {
				name = field.Name
			}
			fields = append(fields, name+" "+shape(field.Type))
		}
		return "{" + strings.Join(fields, ", ") + "}"
	default:
		return of.Kind().String()
	}
}
