package main

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/bench/syscall/job"
	"github.com/intentd/intentd/internal/must"
)

// benchmark is one case. Its set-up returns the operation, which is handed its own number, counting from 0.
type benchmark struct {
	name string
	// batch is how many operations are timed together, and limit, if set, how many there can be in all.
	batch, limit int
	setUp        func() (operation func(number int) error)
}

const (
	// The fewest instructions of a few batches is the count with no timer tick in it.
	countedBatches = 5
	// Wall time needs more, and takes their median.
	timedBatches = 41
)

func work() error {
	runtime.LockOSThread()
	var asked job.Work
	if err := gob.NewDecoder(os.Stdin).Decode(&asked); err != nil {
		return err
	}
	if _, err := os.ReadFile(asked.Forbidden); errors.Is(err, unix.EACCES) != asked.Confined {
		return fmt.Errorf("the control: confined is %v, yet reading the forbidden file gave %w", asked.Confined, err)
	}

	var results []job.Result
	for _, bench := range slices.Concat(processCases(), netCases(), fileCases(asked), jobCases(asked.Workspace)) {
		if slices.ContainsFunc(asked.Match, func(wanted string) bool { return !regexp.MustCompile(wanted).MatchString(bench.name) }) {
			continue
		}
		result, err := bench.run(asked.Counting)
		if err != nil {
			return fmt.Errorf("%s: %w", bench.name, err)
		}
		results = append(results, result)
	}
	return gob.NewEncoder(os.Stdout).Encode(results)
}

func (b benchmark) run(counting bool) (job.Result, error) {
	batches, clock := timedBatches, wallTime
	if counting {
		batches, clock = countedBatches, cpuTime
	}
	if b.limit > 0 {
		batches = min(batches, b.limit/b.batch)
	}
	operation := b.setUp()
	costs := make([]float64, batches)
	for batch := range costs {
		start := clock()
		for number := batch * b.batch; number < (batch+1)*b.batch; number++ {
			if err := operation(number); err != nil {
				return job.Result{}, err
			}
		}
		costs[batch] = float64(clock()-start) / float64(b.batch)
	}

	slices.Sort(costs)
	result := job.Result{Case: b.name, Operations: batches * b.batch, Each: costs[len(costs)/2]}
	if counting {
		result.Each = costs[0]
	}
	return result, nil
}

func wallTime() int64 { return now(unix.CLOCK_MONOTONIC) }

// cpuTime leaves out the waits for the host, during which a clock that counts instructions runs on.
func cpuTime() int64 {
	var children unix.Rusage
	must.Do(unix.Getrusage(unix.RUSAGE_CHILDREN, &children))
	return now(unix.CLOCK_THREAD_CPUTIME_ID) + children.Utime.Nano() + children.Stime.Nano()
}

func now(clock int32) int64 {
	var time unix.Timespec
	must.Do(unix.ClockGettime(clock, &time))
	return time.Nano()
}

// call is a syscall with none of the Go scheduler's work around it.
//
//go:uintptrescapes
func call(number uintptr, args ...uintptr) (uintptr, error) {
	var all [6]uintptr
	copy(all[:], args)
	result, _, errno := unix.RawSyscall6(number, all[0], all[1], all[2], all[3], all[4], all[5])
	if errno != 0 {
		return 0, errno
	}
	return result, nil
}

// raw is call for the timed loops, where each added instruction would count in every total.
func raw(number, a, b, c, d uintptr) error {
	if _, _, errno := unix.RawSyscall6(number, a, b, c, d, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
