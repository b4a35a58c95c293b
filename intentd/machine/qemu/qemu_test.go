package qemu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
)

// standIn makes a shell script the QEMU program.
func standIn(t *testing.T, script string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "qemu")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv(ProgramVariable, path)
	t.Setenv(AcceleratorVariable, "TCG")
}

func newMachine(t *testing.T, config machine.Config) machine.Machine {
	t.Helper()
	m, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestABadSettingGivesOneClearError(t *testing.T) {
	standIn(t, "")
	newMachine(t, machine.Config{CPUs: machine.MaxCPUs, MemoryMiB: machine.MinMemoryMiB})
	_, err := New(machine.Config{CPUs: machine.MaxCPUs + 1})
	expectError(t, err, "1 to 64 CPUs")
	_, err = New(machine.Config{MemoryMiB: machine.MinMemoryMiB - 1})
	expectError(t, err, "MiB of memory")
	t.Setenv(AcceleratorVariable, "xen")
	_, err = New(machine.Config{})
	expectError(t, err, "make it kvm or tcg")
	t.Setenv(ProgramVariable, "")
	t.Setenv("PATH", t.TempDir())
	_, err = New(machine.Config{})
	expectError(t, err, "apt-get install qemu-system-x86")
}

func TestKVMNeedsTheProcessorsSupport(t *testing.T) {
	for cpuinfo, want := range map[string]bool{
		"processor\t: 0\nflags\t\t: fpu vmx sse\n": true,
		"flags\t\t: svm\n":                         true,
		"flags\t\t: fpu svm_lock hypervisor\n":     false,
		"Features\t: fp asimd\n":                   false,
	} {
		if _, err := virtualizingFlags(strings.NewReader(cpuinfo)); (err == nil) != want {
			t.Errorf("%q: %v", cpuinfo, err)
		}
	}
}

func TestAQEMUThatFailsToStartIsQuoted(t *testing.T) {
	standIn(t, "echo unsupported machine type >&2; exit 1")
	m := newMachine(t, machine.Config{})
	expectError(t, m.Boot(t.Context()), "(exit status 1): unsupported machine type")
	expectError(t, m.Wait(), "unsupported machine type")
	_, err := m.Dial(t.Context(), 1)
	expectError(t, err, "unsupported machine type")
	expectError(t, m.Boot(t.Context()), "only once")
}

func TestAMachineThatNeverStartedStillEnds(t *testing.T) {
	standIn(t, "")
	m := newMachine(t, machine.Config{})
	_, err := m.Save(t.Context(), filepath.Join(t.TempDir(), "saved"))
	expectError(t, err, "hasn't started")
	if err := errors.Join(m.Close(), m.Wait(), m.Close()); err != nil {
		t.Error(err)
	}
	m = newMachine(t, machine.Config{})
	if err := m.Restore(t.Context(), machine.Snapshot{Path: "absent"}); !errors.Is(err, machine.ErrBadSnapshot) || !errors.Is(m.Wait(), err) {
		t.Error(err, m.Wait())
	}
}

func TestTheFingerprintFollowsAllThatASnapshotDependsOn(t *testing.T) {
	standIn(t, "")
	pin := func(content string) machine.Config {
		return machine.Config{Files: map[string][]byte{"opt/pin": []byte(content)}}
	}
	seen := map[string]bool{}
	for _, config := range []machine.Config{
		{}, {CPUs: 2}, {MemoryMiB: 512}, {Guest: guest.Image{ID: "another"}}, {KernelArgs: []string{"debug"}}, pin("a"), pin("aa"),
	} {
		fingerprint := newMachine(t, config).Fingerprint()
		if seen[fingerprint] {
			t.Errorf("%+v has another machine's fingerprint", config)
		}
		seen[fingerprint] = true
	}
	if !seen[newMachine(t, pin("b")).Fingerprint()] {
		t.Error("a file's content changed the fingerprint")
	}
	if err := os.WriteFile(os.Getenv(ProgramVariable), []byte("#!/bin/sh\n# upgraded\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	if seen[newMachine(t, machine.Config{}).Fingerprint()] {
		t.Error("an upgrade of QEMU didn't change the fingerprint")
	}
}

func TestATailKeepsOnlyTheEnd(t *testing.T) {
	var all strings.Builder
	console := tail{copyTo: &all}
	for _, text := range []string{"a", strings.Repeat("b", tailSize-1), "c"} {
		_, _ = console.Write([]byte(text))
	}
	if console.String() != all.String()[1:] {
		t.Errorf("it kept %d bytes of %d", len(console.String()), all.Len())
	}
}

// A snapshot is restored only on the platform whose digest it holds.
func TestStoredSnapshotsKeepTheirPlatform(t *testing.T) {
	for kvm, want := range map[bool]string{false: "1379f5920624e986", true: "20660f87c0ae7094"} {
		if got := fmt.Sprintf("%.8x", (&vm{host: Host{KVM: kvm}}).configuredShape().Platform); got != want {
			t.Errorf("with KVM %t the platform is %s: actors suspended on %s would no longer resume", kvm, got, want)
		}
	}
}
