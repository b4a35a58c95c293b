package main

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

// repeat makes a case of one syscall, whose set-up returns its number and arguments.
func repeat(name string, setUp func() [5]uintptr) benchmark {
	return benchmark{name: name, batch: fastBatch, setUp: func() func(int) error {
		with := setUp()
		return func(int) error { return raw(with[0], with[1], with[2], with[3], with[4]) }
	}}
}

// repeatClosing is repeat for a syscall that returns a descriptor.
func repeatClosing(name string, batch int, setUp func() [4]uintptr) benchmark {
	return benchmark{name: name, batch: batch, setUp: func() func(int) error {
		with := setUp()
		return func(int) error {
			fd, _, errno := unix.RawSyscall6(with[0], with[1], with[2], with[3], 0, 0, 0)
			if errno != 0 {
				return errno
			}
			return raw(unix.SYS_CLOSE, fd, 0, 0, 0)
		}
	}}
}

// sleeper starts another member, for the cases that need one.
func sleeper() uintptr {
	return uintptr(must.Get(syscall.ForkExec("/usr/bin/sleep", []string{"sleep", "infinity"},
		&syscall.ProcAttr{Files: []uintptr{0}, Sys: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}})))
}

func processCases() []benchmark {
	return []benchmark{
		{name: "Fork", batch: 20, setUp: func() func(int) error { return fork }},
		{name: "Exec", batch: 20, setUp: func() func(int) error {
			return func(int) error { return run("/", "/usr/bin/true") }
		}},
		repeat("Signal", func() [5]uintptr { return [5]uintptr{unix.SYS_KILL, sleeper()} }),
		repeat("Cred", func() [5]uintptr { return [5]uintptr{unix.SYS_SETUID, uintptr(os.Getuid())} }),
		repeat("IPC", func() [5]uintptr {
			return [5]uintptr{unix.SYS_SEMCTL, must.Get(call(unix.SYS_SEMGET, unix.IPC_PRIVATE, 1, 0o600)), 0, getSemaphoreValue}
		}),
		repeat("Namespace", func() [5]uintptr { return [5]uintptr{unix.SYS_UNSHARE, unix.CLONE_FS} }),
		repeatClosing("Descriptor", fastBatch, func() [4]uintptr {
			return [4]uintptr{unix.SYS_PIDFD_GETFD, must.Get(call(unix.SYS_PIDFD_OPEN, sleeper()))}
		}),
		repeat("BPF", lookUpInOwnMap),
		{name: "Ptrace", batch: fastBatch, setUp: readOtherProcess},
		repeatClosing("Procfs", fastBatch, func() [4]uintptr { return [4]uintptr{unix.SYS_OPEN, text("/proc/meminfo")} }),
		repeat("Execmem", func() [5]uintptr {
			page := must.Get(unix.Mmap(-1, 0, 4096, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
			return [5]uintptr{unix.SYS_MPROTECT, pointer(&page[0]), 4096, unix.PROT_READ | unix.PROT_EXEC}
		}),
		repeatClosing("IOUring", 10, func() [4]uintptr { return [4]uintptr{unix.SYS_IO_URING_SETUP, 1, pointer(new([120]byte))} }),
	}
}

const getSemaphoreValue = 12

//go:nosplit
func fork(int) error {
	child, _, errno := syscall.RawSyscall(unix.SYS_FORK, 0, 0, 0)
	if errno != 0 {
		return errno
	}
	if child == 0 {
		_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return raw(unix.SYS_WAIT4, child, 0, 0, 0)
}

func run(folder string, command ...string) error {
	child, err := syscall.ForkExec(command[0], command, &syscall.ProcAttr{
		Dir: folder, Env: []string{"PATH=/usr/bin", "GIT_CONFIG_GLOBAL=/dev/null"}, Files: []uintptr{0, 2, 2},
	})
	if err != nil {
		return err
	}
	var status unix.WaitStatus
	if _, err := unix.Wait4(child, &status, 0, nil); err != nil || status == 0 {
		return err
	}
	return fmt.Errorf("%v ended with status %#x", command, status)
}

func lookUpInOwnMap() [5]uintptr {
	shape := [4]uint32{unix.BPF_MAP_TYPE_ARRAY, 4, 4, 1}
	array := must.Get(call(unix.SYS_BPF, unix.BPF_MAP_CREATE, pointer(&shape), 16))
	request := [3]uintptr{array, pointer(new(uint32)), pointer(new(uint32))}
	return [5]uintptr{unix.SYS_BPF, unix.BPF_MAP_LOOKUP_ELEM, pointer(&request), 24}
}

func readOtherProcess() func(int) error {
	// With no randomisation, every stack ends here.
	const stackTop = 0x7ffffffff000
	other := sleeper()
	local, remote := pointer(&[2]uintptr{pointer(new(byte)), 1}), pointer(&[2]uintptr{stackTop - 1, 1})
	return func(int) error {
		if _, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, other, local, 1, remote, 1, 0); errno != 0 {
			return errno
		}
		return nil
	}
}

// jobCases are whole programs from the host's /usr, on the share. The first run of each fills the guest's caches.
func jobCases(workspace string) []benchmark {
	whole := func(name string, command ...string) benchmark {
		return benchmark{name: name, batch: 1, limit: 5, setUp: func() func(int) error {
			must.Do(run(workspace+"/project", command...))
			return func(int) error { return run(workspace+"/project", command...) }
		}}
	}
	return []benchmark{
		whole("GitStatus", "/usr/bin/git", "--no-optional-locks", "status", "--short"),
		whole("PythonImport", "/usr/bin/python3", "-I", "-c", "import argparse, json, logging, subprocess"),
		whole("CBuild", "/usr/bin/gcc", "-o", "/tmp/hello", "hello.c"),
	}
}
