package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/kernel/kap"
	"github.com/intentd/intentd/vsockd/wire"
)

func mountKernelFolders() error {
	for _, mount := range [][2]string{{"devtmpfs", "/dev"}, {"proc", "/proc"}, {"sysfs", "/sys"}} {
		kind, folder := mount[0], mount[1]
		if err := errors.Join(os.MkdirAll(folder, 0o755), unix.Mount(kind, folder, kind, unix.MS_NOSUID|unix.MS_NOEXEC, "")); err != nil {
			return fmt.Errorf("mount %s: %w", folder, err)
		}
	}
	return nil
}

func readKAPDefault() (kap.Options, error) {
	commandLine, err := os.ReadFile("/proc/cmdline")
	if err != nil {
		return kap.Options{}, err
	}
	return parseKAPDefault(string(commandLine))
}

// parseKAPDefault lets the last kap.default win, as the kernel does with its own parameters.
func parseKAPDefault(commandLine string) (options kap.Options, err error) {
	for parameter := range strings.FieldsSeq(commandLine) {
		if value, found := strings.CutPrefix(parameter, "kap.default="); found {
			if value != "open" && value != "closed" {
				return kap.Options{}, fmt.Errorf("kap.default is %q: it must be closed or open", value)
			}
			options.Open = value == "open"
		}
	}
	return options, nil
}

func configureSystem() error {
	_, err := unix.Setsid() // so that the process group below holds no kernel thread
	if err = errors.Join(
		err,
		unix.Setpriority(unix.PRIO_PGRP, 0, ownNiceness),
		limitOpenFiles(hardOpenFiles), // each connection that is carried takes two
		unix.Sethostname([]byte(wire.Hostname)),
		// The guest's ports are its own, and listen rules decide who may have which.
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
	); err != nil {
		return fmt.Errorf("configure the system: %w", err)
	}
	return nil
}

func limitOpenFiles(soft uint64) error {
	return unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: soft, Max: hardOpenFiles})
}

// refresh gives a restored guest its own random state and the right time. The kernel adds RDRAND to the host's seed.
func refresh(wake *wire.Wake) error {
	random, err := unix.Open("/dev/urandom", unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("reseed: %w", err)
	}
	defer unix.Close(random)
	_, err = unix.Write(random, wake.Seed[:])
	if err = errors.Join(err, unix.IoctlSetInt(random, unix.RNDRESEEDCRNG, 0)); err != nil {
		return fmt.Errorf("reseed: %w", err)
	}
	now := unix.NsecToTimespec(wake.UnixNano)
	return os.NewSyscallError("set the clock", unix.ClockSettime(unix.CLOCK_REALTIME, &now))
}

// readFile is os.ReadFile for the kernel's small files, by far fewer paths: an emulator translates each one anew.
func readFile(name string) ([]byte, error) {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	defer unix.Close(fd)
	content := make([]byte, os.Getpagesize())
	size, err := unix.Read(fd, content)
	return content[:max(size, 0)], os.NewSyscallError("read "+name, err)
}
