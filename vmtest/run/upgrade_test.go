package run

import (
	"flag"
	"slices"
	"testing"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

var released = flag.String("released", "", "an installed intentd to upgrade from; without it, only the guest is upgraded")

func TestASuspendedActorOutlastsAnUpgrade(t *testing.T) {
	u := newUserWithSecret(t)
	old := func(args ...string) *harness.Process {
		cmd := u.Command(args...)
		if *released != "" {
			cmd.Args[slices.Index(cmd.Args, harness.Program)] = *released
			cmd.Env = append(slices.Clone(cmd.Env), guest.DirVariable+"=")
		}
		return u.StartCommand(cmd)
	}
	sh := old("run", "--name", "job", "--", "sh")
	sh.Shell("echo kept > /tmp/own; exec 3<secret")
	old("suspend", "job").Wait().Expect(0)
	sh.Wait().Expect(75)

	// This guest could never boot, so the resume can only be using its own.
	for _, name := range []string{"id", "vmlinux", "initramfs.cpio"} {
		u.Write("upgraded/"+name, "another")
	}
	must.Get(guest.Open(u.Path("upgraded")))
	u.Env = append(u.Env, guest.DirVariable+"="+u.Path("upgraded"))
	u.Must("narrow", "job", "-f", "narrower.yaml")
	sh = u.Start("resume", "job")
	want(t, sh.Shell("cat /tmp/own - <&3"), "kept\ncat: -: Permission denied\n")
	u.Must("suspend", "job")
	sh.Wait().Expect(75, "refused read .*/secret")
	u.Must("rm", "--force", "job")
}
