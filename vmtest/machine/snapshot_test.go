package machine_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/internal/must"
)

func restore(tb testing.TB, config machine.Config, saved machine.Snapshot) machine.Machine {
	tb.Helper()
	m := prepare(tb, config)
	must.Pass(tb, m.Restore(tb.Context(), saved))
	return m
}

func TestSnapshots(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("a, b ", 30))
	must.Pass(t, os.Mkdir(dir, 0o700))
	config := pinned("zero")
	config.MemoryMiB = 256
	original := boot(t, config)
	ask(original, "swap saved")

	broken := open(original, "echo")
	if _, err := original.Save(t.Context(), filepath.Join(dir, "absent", "saved")); !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(broken); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("a connection from before the save gave %v", err)
	}
	if note := ask(original, "swap saved"); note != "saved" {
		t.Fatalf("after a failed save the guest says %q", note)
	}
	saved := must.Get(original.Save(t.Context(), filepath.Join(dir, "saved")))
	must.Pass(t, original.Wait())

	t.Run("give each machine its own memory and files", func(t *testing.T) {
		for _, pin := range []string{"left", "rite"} {
			m := restore(t, pinned(pin), saved)
			if note := ask(m, "swap "+pin); note != "saved" {
				t.Errorf("%s starts with the note %q", pin, note)
			}
			if got := ask(m, "read /sys/firmware/qemu_fw_cfg/by_name/"+pinName+"/raw"); got != pin {
				t.Errorf("%s reads the pin %q", pin, got)
			}
		}
	})

	t.Run("can follow each other at once", func(t *testing.T) {
		last, note := saved, "saved"
		for range 3 {
			m := restore(t, config, last)
			if got := ask(m, "swap "+note+"+"); got != note {
				t.Fatalf("the note is %q, not %q", got, note)
			}
			last, note = must.Get(m.Save(t.Context(), filepath.Join(dir, "next"))), note+"+"
			last = must.Get(restore(t, config, last).Save(t.Context(), last.Path)) // before the guest has seen its device
		}
	})

	t.Run("are refused when damaged", func(t *testing.T) {
		good := must.Get(os.ReadFile(saved.Path))
		for name, at := range map[string]int{"the platform": 30, "the device state": 64, "the memory": len(good) - 100} {
			good[at]++
			must.Pass(t, os.WriteFile(saved.Path, good, 0o600))
			good[at]--
			if err := prepare(t, config).Restore(t.Context(), machine.Snapshot{Path: saved.Path}); !errors.Is(err, machine.ErrBadSnapshot) {
				t.Errorf("with a byte of %s changed: %v", name, err)
			}
		}
	})
}

func BenchmarkStart(b *testing.B) {
	saved := must.Get(boot(b, machine.Config{}).Save(b.Context(), filepath.Join(b.TempDir(), "saved")))
	for name, start := range map[string]func(*testing.B) machine.Machine{
		"boot":    func(b *testing.B) machine.Machine { return boot(b, machine.Config{}) },
		"restore": func(b *testing.B) machine.Machine { return restore(b, machine.Config{}, saved) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m := start(b)
				ask(m, "swap")
				must.Pass(b, m.Close())
			}
		})
	}
}
