package qemu

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/machine/snapshot"
)

const (
	// The versioned type keeps snapshots loadable when QEMU is upgraded.
	machineType = "pc-i440fx-7.2,smm=off,vmport=off,usb=off,hpet=off,i8042=off,dump-guest-core=off"
	// x86-64-v2, which current distributions assume, with RDRAND to reseed a restored guest. AVX is left out because
	// emulating it is slower than the SSE code that programs fall back to.
	emulatedCPU = "qemu64,-svm,+rdrand,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq"

	vsockDriver = "vhost-user-vsock-pci"
	vsockID     = "vsock"
	vsockSlot   = "3"
)

var kernelArgs = []string{
	"lsm=bpf", "kap.default=closed",
	"panic=-1", "reboot=t", // with -no-reboot, a panic ends QEMU at once
	"console=ttyS0", "quiet",
	"rcupdate.rcu_expedited=1", // attaching BPF programs and unplugging wait for many grace periods
	"no_timer_check",           // it fails on a busy host
	"tsc=reliable",
	"swiotlb=noforce", // no device needs the 64 MiB of bounce buffers that a large guest would set aside
	"page_reporting.page_reporting_order=5",
}

var emulatedKernelArgs = []string{
	// Take interrupt routes from the firmware's MP table. ACPI's routing method runs each time that a device is plugged
	// in, and under emulation that was more than half of the wait for a restored guest.
	"acpi=noirq",
	// QEMU 7.2 garbles the flags in a cmpxchg16b that closely follows an interrupt, and one more interrupt then panics the
	// kernel, whose allocator uses that instruction all the time. Programs still see it.
	"clearcpuid=cx16",
}

// platformArgs describe the hardware that a snapshot takes for granted, whatever its size.
func (h Host) platformArgs() []string {
	accelerator, cpu := fmt.Sprint("tcg,tb-size=", codeCacheMiB), emulatedCPU
	if h.KVM {
		accelerator, cpu = "kvm", "host,-vmx,-svm"
	}
	return []string{
		"-machine", machineType, "-accel", accelerator, "-cpu", cpu,
		"-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
		"-device", "virtio-balloon-pci,addr=4,free-page-reporting=on", // gives the host back what the guest frees
	}
}

// A commandLine collects QEMU's arguments and the descriptors that they name. Nothing is passed by a socket's path, so
// nothing is left on disk and no folder's name is too long.
type commandLine struct {
	args  []string
	files []*os.File
}

func (c *commandLine) add(args ...string) { c.args = append(c.args, args...) }

// inherit returns the number that a file will have in QEMU.
func (c *commandLine) inherit(file *os.File) int {
	c.files = append(c.files, file)
	return 2 + len(c.files)
}

func (c *commandLine) addSandbox() {
	c.add("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny")
	c.add("-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-no-reboot")
}

func (c *commandLine) addSize(shape snapshot.Shape, memory *os.File) {
	c.add("-smp", fmt.Sprint(shape.CPUs), "-m", fmt.Sprint(shape.MemoryMiB), "-machine", "memory-backend=ram")
	c.add("-object", fmt.Sprintf("memory-backend-file,id=ram,share=on,size=%dM,mem-path=/proc/self/fd/%d",
		shape.MemoryMiB, c.inherit(memory)))
}

func (c *commandLine) addSockets(monitor, vsock *os.File) {
	c.add("-chardev", fmt.Sprint("socket,id=monitor,fd=", c.inherit(monitor)), "-mon", "monitor,mode=control")
	c.add("-chardev", fmt.Sprintf("socket,id=%s,fd=%d", vsockID, c.inherit(vsock)))
}

func (c *commandLine) addFile(name string, content *os.File) {
	c.add("-fw_cfg", fmt.Sprintf("name=%s,file=/proc/self/fd/%d", strings.ReplaceAll(name, ",", ",,"), c.inherit(content)))
}

func (q *vm) bootArgs() []string {
	return []string{
		"-kernel", q.config.Guest.Kernel, "-initrd", q.config.Guest.Initramfs, "-append", q.kernelCommandLine(),
		"-device", fmt.Sprintf("%s,id=%s,chardev=%[2]s,addr=%s", vsockDriver, vsockID, vsockSlot),
	}
}

// restoreArgs name no kernel, which is in the snapshot's memory. The boot loader's ROM must still be there to load into.
var restoreArgs = []string{"-option-rom", "pvh.bin,bootindex=0", "-incoming", "defer", "-S"}

func (q *vm) kernelCommandLine() string {
	args := kernelArgs
	if !q.host.KVM {
		args = slices.Concat(args, emulatedKernelArgs)
	}
	return strings.Join(slices.Concat(args, q.config.KernelArgs), " ")
}
