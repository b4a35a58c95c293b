package share

import (
	"flag"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

const confinedVariable = "INTENTD_TEST_CONFINED"

// confined reports whether this process's root is an empty tmpfs, with the real tree read-only behind it. If not, it
// runs the test in one that is. A hole in the wall must fail a test, and not harm the machine that runs it.
func confined(tb testing.TB) bool {
	if os.Getenv(confinedVariable) != "" && os.Getpid() == 1 {
		enterEmptyRoot(os.TempDir())
		return true
	}
	child := exec.Command("/proc/self/exe", "-test.run=^"+tb.Name()+"$")
	child.Env = append(os.Environ(), confinedVariable+"=1")
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID, Pdeathsig: unix.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch _, isFuzz := tb.(*testing.F); {
	case flag.Lookup("test.fuzzworker").Value.String() == "true":
		child.Args, child.Stdout, child.Stderr = os.Args, os.Stdout, os.Stderr
		child.ExtraFiles = []*os.File{os.NewFile(3, "inputs"), os.NewFile(4, "results"), os.NewFile(5, "memory")}
		_ = child.Run() // Its status tells the coordinator.
		os.Exit(child.ProcessState.ExitCode())
	case isFuzz && flag.Lookup("test.fuzz").Value.String() != "": // The coordinator runs no input.
	default:
		if output, err := child.CombinedOutput(); err != nil {
			tb.Fatalf("%v\n%s", err, output)
		}
	}
	return false
}

func enterEmptyRoot(root string) {
	must.Do(unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}))
	must.Do(unix.Mount("tmpfs", root, "tmpfs", 0, "size=256m,mode=755"))
	plant(root, "proc/", "usr/bin/program", "etc/os-release")
	must.Do(unix.Mount("/proc", root+"/proc", "", unix.MS_BIND|unix.MS_REC, ""))
	must.Do(unix.Chroot(root)) // The current folder stays, for testdata.
}

func TestAConfinedTestCannotChangeTheRealTree(t *testing.T) {
	if !confined(t) {
		return
	}
	var root, behind unix.Statfs_t
	if must.Do(unix.Statfs("/", &root)); root.Type != unix.TMPFS_MAGIC || len(must.Get(os.ReadDir("/"))) != 3 {
		t.Error("the root is not the new one")
	}
	if must.Do(unix.Statfs(".", &behind)); behind.Flags&unix.ST_RDONLY == 0 || root.Flags&unix.ST_RDONLY != 0 {
		t.Error("the real tree is writable, or the new one isn't")
	}
}
