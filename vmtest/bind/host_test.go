package bind

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hugelgupf/vmtest/qemu"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vmtest/harness"
	"github.com/intentd/intentd/vsockd"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

const intent = `objective: Show signs of life
allow:
  write: [./pulse]
  exec: [sh]
`

// host plays the host's part by hand, with a guest that it has booted and woken. Its files are always served, so
// nothing but kap-bind stands between the command and its file.
type host struct {
	t         *testing.T
	vm        *qemu.VM
	conn      *wire.Conn
	key       ed25519.PrivateKey
	container string
	workspace string
	policy    *refine.Policy
	wall      *share.Server
	nonce     grant.Nonce
	launched  bool
}

func boot(t *testing.T) *host {
	t.Parallel()
	h := &host{t: t, key: newKey(), container: strings.Repeat("c", grant.PinSize-1-ed25519.PublicKeySize), workspace: t.TempDir()}
	resolved := must.Get(resolve.Load(resolve.Request{File: filepath.Join(h.workspace, resolve.DefaultFile), Content: []byte(intent)}))
	h.policy = must.Get(refine.Compile(resolved.Authority()))
	h.wall = must.Get(share.New(share.Config{Dir: t.TempDir(), Policy: h.policy}))
	t.Cleanup(func() { h.wall.Close() })

	vsock := vsockd.NewSwitch()
	t.Cleanup(func() { vsock.Close() })
	requests, notices := must.Get(vsock.Listen(relay.RequestPort)), must.Get(vsock.Listen(relay.NoticePort))
	h.vm = qemu.StartT(t, "guest", qemu.ArchAMD64,
		qemu.WithQEMUCommand("qemu-system-x86_64"), qemu.WithVMTimeout(harness.Patience),
		qemu.WithKernel(image.Kernel), qemu.WithInitramfs(image.Initramfs),
		qemu.WithAppendKernel("console=ttyS0 quiet lsm=bpf panic=-1 no_timer_check clearcpuid=cx16 rcupdate.rcu_expedited=1"),
		qemu.ArbitraryArgs("-no-reboot", "-nic", "none", "-vga", "none", "-cpu", "qemu64,+rdrand"),
		h.withPin(), withVsock(vsock))

	harness.Eventually(t, "the guest to listen", func() bool {
		stream, err := vsock.Dial(t.Context(), wire.Port)
		if err == nil {
			h.conn = wire.ToGuest(stream)
		}
		return err == nil
	})
	h.send(&wire.Wake{Version: wire.Version, UnixNano: time.Now().UnixNano()})
	go h.wall.Serve(must.Get(requests.Accept()), must.Get(notices.Accept()))
	h.nonce = expect[*wire.Ready](h).Nonce
	return h
}

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func (h *host) withPin() qemu.Fn {
	file := filepath.Join(h.t.TempDir(), "pin")
	if err := os.WriteFile(file, grant.Pin{Key: h.key.Public().(ed25519.PublicKey), Container: h.container}.Bytes(), 0o600); err != nil {
		h.t.Fatal(err)
	}
	return qemu.ArbitraryArgs("-fw_cfg", "name="+wire.PinFile+",file="+file)
}

func withVsock(backend *vsockd.Switch) qemu.Fn {
	return func(_ *qemu.IDAllocator, options *qemu.Options) error {
		fds := must.Get(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
		ours := os.NewFile(uintptr(fds[0]), "backend")
		defer ours.Close()
		go backend.ServeVhostUser(must.Get(net.FileConn(ours)).(*net.UnixConn))
		options.AppendQEMU("-m", "256", "-machine", "pc,memory-backend=ram", "-object", "memory-backend-memfd,id=ram,size=256M,share=on",
			"-chardev", fmt.Sprint("socket,id=vsock,fd=", options.AddFile(os.NewFile(uintptr(fds[1]), "device"))),
			"-device", "vhost-user-vsock-pci,chardev=vsock")
		return nil
	}
}

func (h *host) send(message wire.Message) {
	h.t.Helper()
	if err := h.conn.Send(message); err != nil {
		h.t.Fatal(err)
	}
}

func expect[T wire.Message](h *host) T {
	h.t.Helper()
	for {
		switch message, err := h.conn.Receive(); m := message.(type) {
		case *wire.Credit:
		case T:
			return m
		default:
			h.t.Fatalf("got %#v, %v", message, err)
		}
	}
}

// offer is the makings of a bind.
type offer struct {
	grant.Claims
	key ed25519.PrivateKey
}

// honest returns the offer that the guest should accept for an epoch.
func (h *host) honest(epoch uint64) offer {
	claims := grant.Claims{Container: h.container, Epoch: epoch}
	for link := range epoch {
		claims.Chain = append(claims.Chain, grant.Digest{byte(link)})
	}
	return offer{claims, h.key}
}

func (h *host) sign(o offer) *wire.Bind {
	payload := wire.Payload{Tables: must.Get(encode.Encode(h.policy)), Mounts: h.wall.Mounts()}
	if !h.launched {
		payload.Launch = &wire.Launch{
			Args: []string{"/bin/sh", "-c", "while :; do echo; done >> pulse"}, Dir: h.workspace,
			UID: uint32(os.Getuid()), GID: uint32(os.Getgid()),
		}
	}
	bind := &wire.Bind{Grant: must.Get(grant.Grant{Claims: o.Claims, Authority: h.policy.Authority()}.Sign(o.key)), Payload: must.Get(payload.Encode())}
	bind.Ticket = must.Get(grant.Ticket{Nonce: h.nonce, Grant: grant.Sum(bind.Grant), Payload: grant.Sum(bind.Payload)}.Sign(o.key))
	return bind
}

// pulse is how much the command has written, or -1 if it has never run.
func (h *host) pulse() int64 {
	info, err := os.Stat(filepath.Join(h.workspace, "pulse"))
	if err != nil {
		return -1
	}
	return info.Size()
}

// accepted sends a bind, and sees the command run.
func (h *host) accepted(bind *wire.Bind) {
	h.t.Helper()
	before := h.pulse()
	h.send(bind)
	expect[*wire.Bound](h)
	h.launched = true
	harness.Eventually(h.t, "a sign of life", func() bool { return h.pulse() > before })
}

// refused sends a message that must end the guest, with the command not having run an instruction that shows.
func (h *host) refused(message wire.Message, reason string) {
	h.t.Helper()
	before := h.pulse()
	h.send(message)
	if failed := expect[*wire.Failed](h); !strings.Contains(failed.Reason, reason) {
		h.t.Errorf("the guest said %q, want %q", failed.Reason, reason)
	}
	if h.awaitPowerOff(reason); h.pulse() != before {
		h.t.Errorf("the command ran: its file went from %d to %d bytes", before, h.pulse())
	}
}

func (h *host) freeze() {
	h.t.Helper()
	h.send(&wire.Freeze{})
	h.nonce = expect[*wire.Ready](h).Nonce
}

func (h *host) awaitPowerOff(reason string) {
	h.t.Helper()
	for _, text := range []string{"kap-bind: ", reason, "Power down"} {
		if _, err := h.vm.Console.ExpectString(text); err != nil {
			h.t.Errorf("the console never said %q: %v", text, err)
		}
	}
	if err := h.vm.Wait(); err != nil {
		h.t.Error(err)
	}
}
