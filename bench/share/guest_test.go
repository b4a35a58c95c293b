package share

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/intentd/intentd/bench/internal/wrap"
	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

const virtiofsd = "/usr/lib/qemu/virtiofsd"

// vm is a running guest.
type vm struct {
	orders  *json.Encoder
	results *json.Decoder
}

func boot(tb testing.TB, folder string) *vm {
	image := must.Get(guest.Build(tb.Context(), guest.Options{Init: "./init"}))
	tb.Setenv(qemu.ProgramVariable, qemuWithPeers(tb, folder))
	m := must.Get(qemu.New(machine.Config{Guest: image, Console: os.Stderr}))
	tb.Cleanup(func() { must.Do(m.Close()) })

	server := must.Get(share.New(share.Config{Dir: tb.TempDir(), Policy: policy(folder)}))
	tb.Cleanup(func() { must.Do(server.Close()) })
	requestPort, noticePort := must.Get(m.Listen(relay.RequestPort)), must.Get(m.Listen(relay.NoticePort))
	must.Do(m.Boot(tb.Context()))
	requests, notices := must.Get(requestPort.Accept()), must.Get(noticePort.Accept())
	go func() { must.Do(server.Serve(requests, notices)) }()

	conn := must.Get(m.Dial(tb.Context(), Port))
	v := &vm{json.NewEncoder(conn), json.NewDecoder(conn)}
	must.Do(v.orders.Encode(server.Mounts()))
	return v
}

func policy(folder string) *refine.Policy {
	rule := func(key refine.Key, base, glob string) refine.Rule {
		return refine.Rule{Key: key, Path: refine.Path{Base: base, Glob: glob}}
	}
	return must.Get(refine.Compile(refine.Authority{
		Workspace: folder,
		Baseline:  refine.Baseline{Shared: []refine.Path{{Base: folder}}, Private: []string{"/tmp"}},
		Layers: []refine.Layer{{
			Allow: []refine.Rule{rule(refine.Read, "/", ""), rule(refine.Write, folder, "")},
			Deny:  []refine.Rule{rule(refine.Read, "/", "**/.env")},
		}},
	}))
}

// qemuWithPeers starts virtiofsd, and returns a program that runs QEMU with the peers' devices added.
func qemuWithPeers(tb testing.TB, folder string) string {
	scratch := tb.TempDir()
	socket := filepath.Join(scratch, "socket")
	listener := must.Get(net.ListenUnix("unix", &net.UnixAddr{Name: socket}))
	tb.Cleanup(func() { must.Do(listener.Close()) })
	listening := must.Get(listener.File())
	defer listening.Close()

	daemon := exec.Command(virtiofsd, "--fd=3", "-o", "source="+folder+",cache=auto,sandbox=chroot,log_level=err")
	daemon.ExtraFiles, daemon.Stderr = []*os.File{listening}, os.Stderr
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Getuid() != 0 { // It insists on being root.
		daemon.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		daemon.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		daemon.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := daemon.Start(); err != nil {
		tb.Fatalf("%v: install qemu-system-common", err)
	}
	tb.Cleanup(func() { _ = errors.Join(daemon.Process.Kill(), daemon.Wait()) })

	return must.Get(wrap.QEMU(scratch,
		"-fsdev", "local,id=plan9,path="+folder+",security_model=none", "-device", "virtio-9p-pci,fsdev=plan9,mount_tag=9p,addr=8",
		"-chardev", "socket,id=virtiofs,path="+socket, "-device", "vhost-user-fs-pci,chardev=virtiofs,tag=virtiofs,addr=9"))
}

func (v *vm) run(tb testing.TB, script string) string {
	tb.Helper()
	v.start(script)
	return v.finish(tb)
}

func (v *vm) start(script string) { must.Do(v.orders.Encode(script)) }

func (v *vm) finish(tb testing.TB) string {
	tb.Helper()
	var result Result
	must.Do(v.results.Decode(&result))
	if result.Error != "" {
		tb.Fatalf("%s\n%.2000s", result.Error, result.Output)
	}
	return result.Output
}
