package kap

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// CgroupRoot is where Load mounts the cgroup hierarchy. The workload never sees it.
const CgroupRoot = "/sys/fs/cgroup"

type cgroup struct {
	folder *os.File
	id     uint64
	// These stay open: an emulated guest is slow to open a file for the first time, and a transition waits for it.
	freeze, kill, events int
}

// makeCgroups moves this process into the trusted cgroup, and makes the igroup's.
func makeCgroups() (trusted, members cgroup, err error) {
	if err := unix.Mount("cgroup2", CgroupRoot, "cgroup2", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return trusted, members, fmt.Errorf("mount %s: %w", CgroupRoot, err)
	}
	if trusted, err = makeCgroup("trusted"); err != nil {
		return trusted, members, err
	}
	if members, err = makeCgroup("igroup"); err != nil {
		return trusted, members, err
	}
	return trusted, members, os.WriteFile(filepath.Join(trusted.folder.Name(), "cgroup.procs"), []byte("0"), 0)
}

func makeCgroup(name string) (made cgroup, err error) {
	path := filepath.Join(CgroupRoot, name)
	if err := os.Mkdir(path, 0o700); err != nil {
		return cgroup{}, err
	}
	if made.folder, err = os.Open(path); err != nil {
		return cgroup{}, err
	}
	var status unix.Stat_t
	var errs [4]error
	errs[0] = unix.Stat(path, &status)
	made.id = status.Ino
	made.freeze, errs[1] = unix.Open(path+"/cgroup.freeze", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	made.kill, errs[2] = unix.Open(path+"/cgroup.kill", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	made.events, errs[3] = unix.Open(path+"/cgroup.events", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return made, errors.Join(errs[:]...)
}

func set(control int, value string) error {
	_, err := unix.Write(control, []byte(value))
	return os.NewSyscallError("control the igroup", err)
}

// await returns once cgroup.events has the line.
func (c cgroup) await(line string, timeout time.Duration) error {
	var events [128]byte
	for start := time.Now(); time.Since(start) < timeout; {
		size, err := unix.Pread(c.events, events[:], 0)
		if err != nil || bytes.Contains(events[:size], []byte(line)) {
			return err
		}
		// The kernel holds a notification back for 10 ms after the last, so don't wait for one for long.
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(c.events), Events: unix.POLLPRI}}, 1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return fmt.Errorf("the igroup is not %q after %v", line, timeout)
}
