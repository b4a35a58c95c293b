package main

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/bench/syscall/job"
	"github.com/intentd/intentd/internal/must"
)

const fastBatch = 200

var atCWD = unix.AT_FDCWD

// pinned keeps what the timed loops point at. The collector is off, and the heap doesn't move.
var pinned []any

func pointer[T any](value *T) uintptr {
	pinned = append(pinned, value)
	return uintptr(unsafe.Pointer(value))
}

func text(name string) uintptr { return pointer(must.Get(unix.BytePtrFromString(name))) }

func openClose(name uintptr, flags uintptr) error {
	fd, _, errno := unix.RawSyscall6(unix.SYS_OPENAT, uintptr(atCWD), name, flags, 0o644, 0, 0)
	if errno != 0 {
		return errno
	}
	return raw(unix.SYS_CLOSE, fd, 0, 0, 0)
}

func fileCases(asked job.Work) []benchmark {
	var cases []benchmark
	for _, depth := range job.Depths {
		cases = append(cases, casesIn(job.Folder("/tmp", depth), fmt.Sprint("/depth=", depth))...)
		if depth > strings.Count(asked.Workspace, "/") {
			cases = append(cases, casesIn(job.Folder(asked.Workspace, depth), fmt.Sprint("/depth=", depth, "/fs=share"))...)
		}
	}
	if asked.Confined {
		cases = append(cases, benchmark{name: "RefusedOpen", batch: fastBatch, setUp: func() func(int) error {
			name := text(asked.Forbidden)
			return func(int) error { return expect(unix.EACCES, openClose(name, unix.O_RDONLY)) }
		}})
	}
	return cases
}

func expect(wanted unix.Errno, got error) error {
	if errno, _ := got.(unix.Errno); errno != wanted { //nolint:errorlint // errors.Is would be timed too.
		return fmt.Errorf("wanted %w, got %w", wanted, got)
	}
	return nil
}

func casesIn(folder, where string) []benchmark {
	fresh := func(name string) string {
		must.Do(os.RemoveAll(folder + name))
		must.Do(os.WriteFile(folder+name, make([]byte, 4096), 0o644))
		return folder + name
	}
	opened := func() uintptr { return uintptr(must.Get(unix.Open(fresh("/file.txt"), unix.O_RDWR, 0))) }
	// What goes to the host each time is slow, and the same for every LSM.
	batch := fastBatch
	if strings.HasSuffix(where, "share") {
		batch = 20
	}
	swap := func(one, other string) func(int) error {
		names := [2]uintptr{text(one), text(other)}
		return func(number int) error { return raw(unix.SYS_RENAME, names[number&1], names[1-number&1], 0, 0) }
	}

	return []benchmark{
		{name: "Open" + where, batch: fastBatch, setUp: func() func(int) error {
			name := text(fresh("/file.txt"))
			return func(int) error { return openClose(name, unix.O_RDONLY) }
		}},
		{name: "FirstOpen" + where, batch: job.FirstOpens / 5, limit: job.FirstOpens, setUp: func() func(int) error {
			must.Get(os.ReadFile(fresh("/file.txt")))
			names := make([]uintptr, job.FirstOpens)
			for number := range names {
				must.Get(os.Stat(job.Untouched(folder, number))) // The lookup is no LSM's work.
				names[number] = text(job.Untouched(folder, number))
			}
			return func(number int) error { return openClose(names[number], unix.O_RDONLY) }
		}},
		{name: "Create" + where, batch: batch, limit: 5 * batch, setUp: func() func(int) error {
			names, unique := make([]uintptr, 5*batch), wallTime()
			for number := range names {
				names[number] = text(fmt.Sprintf("%s/new-%x-%03d.txt", folder, uint16(unique>>10), number))
			}
			return func(number int) error { return openClose(names[number], unix.O_WRONLY|unix.O_CREAT) }
		}},
		{name: "Read" + where, batch: fastBatch, setUp: func() func(int) error {
			fd, buffer := opened(), pointer(new([64]byte))
			return func(int) error { return raw(unix.SYS_PREAD64, fd, buffer, 64, 0) }
		}},
		{name: "Write" + where, batch: batch, setUp: func() func(int) error {
			fd, buffer := opened(), pointer(new([64]byte))
			return func(int) error { return raw(unix.SYS_PWRITE64, fd, buffer, 64, 0) }
		}},
		{name: "Stat" + where, batch: fastBatch, setUp: func() func(int) error {
			name, status := text(fresh("/file.txt")), pointer(new(unix.Stat_t))
			return func(int) error { return raw(unix.SYS_NEWFSTATAT, uintptr(atCWD), name, status, 0) }
		}},
		{name: "Rename" + where, batch: batch, setUp: func() func(int) error {
			return swap(fresh("/before.txt"), folder+"/after.txt")
		}},
		{name: "RenameFolder" + where, batch: batch, setUp: func() func(int) error {
			must.Do(os.MkdirAll(folder+"/before", 0o755))
			return swap(folder+"/before", folder+"/after")
		}},
		{name: "Mmap" + where, batch: fastBatch, setUp: func() func(int) error {
			fd := opened()
			return func(int) error {
				at, _, errno := unix.RawSyscall6(unix.SYS_MMAP, 0, 4096, unix.PROT_READ, unix.MAP_PRIVATE, fd, 0)
				if errno != 0 {
					return errno
				}
				return raw(unix.SYS_MUNMAP, at, 4096, 0, 0)
			}
		}},
	}
}
