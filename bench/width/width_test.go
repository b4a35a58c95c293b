// Package width times each command and API call as one of its inputs grows: at a usual size, and at 10 and 100 times that.
//
//	go test -run '^$' -bench Rules -benchtime 5x ./bench/width
package width

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A job is what a user waits for. The report shows its name, which has no slash.
type job struct {
	name string
	// prepare, if set, runs before each round and is not timed.
	prepare func()
	run     func()
}

// command is the job of running intentd, which must succeed.
func command(u *harness.User, name string, args ...string) job {
	return job{name: name, run: func() {
		if output, err := u.Command(args...).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("intentd %q: %v\n%.2000s", args, err, output))
		}
	}}
}

// grow times the jobs that setUp returns for each size of an input. The benchmark's name says which input.
func grow(b *testing.B, usual int, setUp func(b *testing.B, size int) []job) {
	growThrough(b, []int{usual, 10 * usual, 100 * usual}, setUp)
}

// growThrough is grow for an input of which a hundred times the usual won't fit a laptop. The last step is tenfold.
func growThrough(b *testing.B, sizes []int, setUp func(b *testing.B, size int) []job) {
	for _, size := range sizes {
		b.Run(fmt.Sprint("size=", size), func(b *testing.B) {
			for _, job := range setUp(b, size) {
				b.Run(job.name, job.measure)
			}
		})
	}
}

// measure reports the median wall time, and the processor time of this process and of the commands that it waited for.
func (j job) measure(b *testing.B) {
	var wall, cpu []time.Duration
	for b.Loop() {
		if j.prepare != nil {
			j.prepare()
		}
		used, start := cpuTime(), time.Now()
		j.run()
		wall, cpu = append(wall, time.Since(start)), append(cpu, cpuTime()-used)
	}
	b.ReportMetric(float64(median(wall)), "ns/op")
	b.ReportMetric(median(cpu).Seconds()*1000, "cpu-ms")
}

func cpuTime() (total time.Duration) {
	for _, whose := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must.Do(syscall.Getrusage(whose, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
