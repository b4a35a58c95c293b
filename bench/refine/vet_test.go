// Package refine_test times intentd vet beside go vet. The decision's own benchmarks are in ./peers.
package refine_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkVet checks intentd's own module, with all of its dependencies. Packages are compiled beforehand, and
// neither tool has any of its results cached. Run it with -benchtime 1x.
func BenchmarkVet(b *testing.B) {
	run := func(words ...string) (wall, cpu time.Duration) {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = "../.."
		started := time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%q: %v\n%s", words, err, output)
		}
		return time.Since(started), command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	b.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -trimpath=false") // as intentd vet compiles them
	intentd := filepath.Join(b.TempDir(), "intentd")
	run("go", "build", "-o", intentd, "./intentd")
	// Package within is left out: its tests exceed their declarations on purpose.
	check := func(words ...string) (wall, cpu time.Duration) {
		return run(append(words, "./intentd/...", "./initramfs/...", "./kernel/...", "./vsockd/...", "./examples/...")...)
	}
	check("go", "list", "-export", "-test", "-deps")

	for b.Loop() {
		// go vet keys its cache by the tool's flags and by its bytes.
		program, err := os.ReadFile(intentd)
		if err == nil {
			err = os.WriteFile(intentd, append(program, rand.Text()...), 0o700)
		}
		if err != nil {
			b.Fatal(err)
		}
		stock, stockCPU := check("go", "vet", "-printf.funcs=f"+rand.Text())
		ours, ourCPU := check(intentd, "vet")
		b.ReportMetric(float64(ours), "ns/op")
		b.ReportMetric(float64(stock), "go-vet-ns/op")
		b.ReportMetric(float64(ours)/float64(stock), "times-go-vet")
		b.ReportMetric(float64(ourCPU)/float64(stockCPU), "times-go-vet-cpu")
	}
}
