package width

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const anyWork = "objective: Do ordinary work\nallow:\n  write: [.]\n  exec: [readable]\n"

// newWorker returns a user who has had their first run, which makes the warm snapshot.
func newWorker(b *testing.B) *harness.User {
	u := harness.NewUser(b, anyWork)
	u.Must("run", "--rm", "--", "true")
	return u
}

func BenchmarkActorsAtOnce(b *testing.B) {
	growThrough(b, []int{1, 2, 20}, func(b *testing.B, actors int) []job {
		u := newWorker(b)
		run := command(u, "run", "run", "--rm", "--", "true")
		return []job{{name: "run", run: func() {
			var all sync.WaitGroup
			for range actors {
				all.Go(run.run)
			}
			all.Wait()
		}}}
	})
}

func BenchmarkActorsInAContainer(b *testing.B) {
	growThrough(b, []int{1, 2, 20}, func(b *testing.B, actors int) []job {
		u := newWorker(b)
		u.Must("create", "--name", "job")
		for range actors {
			u.Must("run", "-d", "--in", "job", "--", "sleep", "infinity")
		}
		return []job{command(u, "ps", "ps", "job"), command(u, "narrow", "narrow", "job", "-f", "intent.yaml")}
	})
}

func BenchmarkArguments(b *testing.B) {
	grow(b, 100, func(b *testing.B, arguments int) []job {
		args := append([]string{"run", "--rm", "--", "true"}, slices.Repeat([]string{"src/package/file.go"}, arguments)...)
		return []job{command(newWorker(b), "run", args...)}
	})
}

func BenchmarkRefusedCalls(b *testing.B) {
	grow(b, 30, func(b *testing.B, refusals int) []job {
		script := fmt.Sprintf("i=0; while [ $((i+=1)) -le %d ]; do true > /etc/f$i; done 2>/dev/null; true", refusals)
		return []job{command(newWorker(b), "run", "run", "--rm", "--", "sh", "-c", script)}
	})
}

func BenchmarkMegabytesInTheGuest(b *testing.B) {
	grow(b, 2, func(b *testing.B, megabytes int) []job {
		u := newWorker(b)
		u.Write("chunk", strings.Repeat("some output\n", 1<<20/12))
		script := fmt.Sprintf("for i in $(seq %d); do echo chunk; done | xargs cat | tee /tmp/own; touch full; sleep infinity", megabytes)
		u.Must("run", "-d", "--name", "job", "--", "sh", "-c", script)
		harness.Eventually(b, "the guest to fill", func() bool {
			_, err := os.Stat(u.Path("full"))
			return err == nil
		})

		output := job{name: "output", run: func() { must.Do(u.Command("output", "job").Run()) }}
		suspend, resume := command(u, "suspend", "suspend", "job"), command(u, "resume", "resume", "-d", "job")
		suspend.prepare = func() { u.Intentd("resume", "-d", "job") } // the first round finds it running
		resume.prepare = func() { u.Intentd("suspend", "job") }
		return []job{output, suspend, resume}
	})
}
