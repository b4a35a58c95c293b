package lsm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net/rpc"
	"os"
	"testing"
	"time"

	"github.com/hugelgupf/vmtest/qemu"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/guest"
)

// Debian's own programs, which the exec tests run.
const (
	loader = "/lib64/ld-linux-x86-64.so.2"
	libc   = "/lib/x86_64-linux-gnu/libc.so.6"
)

var guestFiles = map[string]string{
	loader: loader, libc: libc, "/usr/bin/env": "/usr/bin/env", "/usr/bin/dash": "/usr/bin/dash",
	"/usr/bin/true": "/usr/bin/true", "/usr/bin/other": "/usr/bin/true",
}

var (
	image guest.Image
	// vm is the guest that the tests share, one after another.
	vm *rpc.Client
)

func TestMain(m *testing.M) {
	var err error
	if image, err = guest.Build(context.Background(), guest.Options{Init: "./guest", Files: guestFiles}); err != nil {
		log.Fatal(err)
	}
	var stop func()
	if vm, stop, err = boot(); err != nil {
		log.Fatal(err)
	}
	defer stop()
	m.Run()
}

// boot starts a guest with no network card. Its console is quiet unless something fails.
func boot(parameters ...string) (client *rpc.Client, stop func(), err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "port"), os.NewFile(uintptr(ends[1]), "port")
	defer theirs.Close()
	machine, err := qemu.Start(qemu.ArchAMD64,
		qemu.WithQEMUCommand(cmp.Or(os.Getenv("VMTEST_QEMU"), "qemu-system-x86_64")),
		qemu.WithKernel(image.Kernel), qemu.WithInitramfs(image.Initramfs), qemu.WithVMTimeout(20*time.Minute),
		qemu.WithAppendKernel(append(parameters, "console=ttyS0", "quiet", "mitigations=off", "clearcpuid=cx16")...), qemu.HaltOnKernelPanic(),
		qemu.LogSerialByLine(func(line string) { log.Print("guest: ", line) }),
		func(_ *qemu.IDAllocator, options *qemu.Options) error {
			options.AppendQEMU("-m", "512", "-nic", "none", "-vga", "none", "-machine", "graphics=on", "-device", "virtio-serial-pci",
				"-chardev", fmt.Sprint("socket,id=tests,fd=", options.AddFile(theirs)), "-device", "virtserialport,chardev=tests")
			return nil
		})
	if err != nil {
		return nil, nil, errors.Join(err, ours.Close())
	}
	ended := make(chan error)
	go func() { ended <- machine.Wait() }()
	return rpc.NewClient(ours), func() { _, _, _ = machine.Kill(), <-ended, ours.Close() }, nil
}

func ask[Answer any](t testing.TB, method string, request any) (answer Answer) {
	t.Helper()
	if err := vm.Call("Guest."+method, request, &answer); err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return answer
}
