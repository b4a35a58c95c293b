// Command guest is a PID 1 that loads KAP and then does what the tests ask, over a virtio port.
package main

import (
	"errors"
	"log"
	"net/rpc"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/kernel/kap"
)

// The launcher changes its thread's identity, and mustn't be handed this one.
func init() { runtime.LockOSThread() }

func main() {
	if err := serve(); err != nil {
		log.Print(err)
	}
	log.Fatal(unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}

func serve() error {
	if err := errors.Join(
		unix.Mount("proc", "/proc", "proc", 0, ""), unix.Mount("sysfs", "/sys", "sysfs", 0, ""),
		os.Mkdir("/devices", 0o755), unix.Mount("devtmpfs", "/devices", "devtmpfs", 0, ""),
		unix.Mknod("/dev/zero", unix.S_IFCHR|0o444, int(unix.Mkdev(1, 5))), startNetwork(), mountMirror(),
	); err != nil {
		return err
	}
	// The kernel passes a parameter that it doesn't know as a variable.
	lsm, err := kap.Load(kap.Options{Open: os.Getenv("open") != ""})
	if err != nil {
		return err
	}
	puppets, err := newPuppets()
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // Every fork copies what is left.

	port, err := openPort()
	if err == nil {
		err = rpc.Register(&Guest{lsm: lsm, puppets: puppets})
	}
	if err == nil {
		rpc.ServeConn(port)
	}
	return err
}

// openPort waits for the driver, which learns of its ports after the boot.
func openPort() (*os.File, error) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		if ports, _ := filepath.Glob("/devices/vport*"); len(ports) > 0 {
			return os.OpenFile(ports[0], os.O_RDWR, 0)
		}
	}
}
