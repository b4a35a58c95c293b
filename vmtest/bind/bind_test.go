// Package bind boots kap-bind under hugelgupf/vmtest, and offers it what an honest host never would.
package bind

import (
	"os"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
	"github.com/intentd/intentd/vsockd/grant"
)

var image guest.Image

func TestMain(m *testing.M) {
	image = must.Get(harness.FindGuest())
	scratch := must.Get(os.MkdirTemp("", "intentd-test-"))
	defer os.RemoveAll(scratch)
	os.Setenv("INTENTD_HOME", scratch)
	os.Setenv("XDG_CONFIG_HOME", scratch)
	m.Run()
}

// This is the control of the tests that spoil a first bind: they differ from it in one thing each.
func TestHonestBindRunsTheCommandUntilTheHostIsLost(t *testing.T) {
	h := boot(t)
	h.accepted(h.sign(h.honest(1)))
	h.conn.Close()
	h.awaitPowerOff("lost the host")
}

func TestHostThatVanishesBeforeTheBind(t *testing.T) {
	h := boot(t)
	h.conn.Close()
	if h.awaitPowerOff("lost the host"); h.pulse() >= 0 {
		t.Error("the command ran")
	}
}

func TestNoGrant(t *testing.T) {
	h := boot(t)
	bind := h.sign(h.honest(1))
	bind.Grant = nil
	h.refused(bind, "refused the bind")
}

func TestDamagedGrant(t *testing.T) {
	h := boot(t)
	bind := h.sign(h.honest(1))
	bind.Grant[len(bind.Grant)/2] ^= 1
	h.refused(bind, grant.ErrSignature.Error())
}

func TestDamagedTables(t *testing.T) {
	h := boot(t)
	bind := h.sign(h.honest(1))
	bind.Payload[len(bind.Payload)/2] ^= 1
	h.refused(bind, grant.ErrMismatch.Error())
}

func TestGrantSignedByAnotherKey(t *testing.T) {
	h := boot(t)
	forged := h.honest(1)
	forged.key = newKey()
	h.refused(h.sign(forged), grant.ErrSignature.Error())
}

func TestGrantOfAnotherContainer(t *testing.T) {
	h := boot(t)
	other := h.honest(1)
	other.Container = strings.Repeat("d", len(h.container))
	h.refused(h.sign(other), grant.ErrContainer.Error())
}

func TestReplayedBindThawsNothing(t *testing.T) {
	h := boot(t)
	h.accepted(h.sign(h.honest(1)))
	h.freeze()
	again := h.sign(h.honest(1))
	h.accepted(again)
	h.freeze()
	h.refused(again, grant.ErrReplay.Error())
}

func TestLowerEpochThawsNothing(t *testing.T) {
	h := boot(t)
	h.accepted(h.sign(h.honest(1)))
	h.freeze()
	h.accepted(h.sign(h.honest(3)))
	h.freeze()
	h.refused(h.sign(h.honest(2)), grant.ErrStale.Error())
}
