package harness

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const isolatedVariable = "INTENTD_TEST_ISOLATED"

// Loopback is lo, in whichever network namespace.
var Loopback = &netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1}}

// Isolate moves the tests to network and mount namespaces of their own, with only lo. Call it first in TestMain.
// It needs no root.
func Isolate() {
	if os.Getenv(isolatedVariable) == "" {
		os.Exit(runIsolated())
	}
	if err := netlink.LinkSetUp(Loopback); err != nil {
		log.Fatal("bring up lo: ", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		log.Fatal("make the mounts private: ", err)
	}
}

func runIsolated() int {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	return cmd.ProcessState.ExitCode()
}

// ReplaceInEtc gives tests that are isolated their own version of a file in /etc.
func ReplaceInEtc(name, content string) error {
	folder, err := os.MkdirTemp("", "intentd-etc-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, name)
	return errors.Join(os.WriteFile(file, []byte(content), 0o644), unix.Mount(file, "/etc/"+name, "", unix.MS_BIND, ""))
}
