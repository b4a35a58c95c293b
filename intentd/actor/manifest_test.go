package actor

import (
	"encoding/hex"
	"reflect"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/egress"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

const storedManifest = "" +
	"a565496e70757458200200000000000000000000000000000000000000000000000000000000000000655365747570a46453697a65a264" +
	"4350557302694d656d6f72794d69421902006455736572a364486f6d65472f686f6d652f61644e616d6541616547726f75704167675075" +
	"626c69736881a264486f7374191f906547756573741850685465726d696e616cf566536861726573582001000000000000000000000000" +
	"000000000000000000000000000000000000006756657273696f6e0168536e617073686f7446646967657374"

func TestAStoredManifestStillOpens(t *testing.T) {
	want := manifest{Version: 1, Snapshot: "digest", Shares: grant.Digest{1}, Input: grant.Digest{2}, Setup: setup{
		Size: Size{CPUs: 2, MemoryMiB: 512}, User: share.User{Name: "a", Group: "g", Home: "/home/a"}, Terminal: true,
		Publish: []egress.Published{must.Get(egress.ParsePublished("8080:80"))},
	}}
	if got, err := decodeManifest(must.Get(hex.DecodeString(storedManifest))); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	want.Version = wire.Version + 1
	if _, err := decodeManifest(must.Get(grant.Marshal(want))); err == nil || !strings.Contains(err.Error(), "later version") {
		t.Errorf("a later version: %v", err)
	}
}
