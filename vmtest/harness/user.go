package harness

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/internal/must"
)

// A User has a home, a state folder and a workspace that last for one test. No process of theirs may outlast it.
type User struct {
	Workspace, Home, State string
	// Env is intentd's environment. Later entries win.
	Env []string

	t          testing.TB
	credential *syscall.Credential
	// mark is a resource limit that does nothing here, and that all the user's processes inherit.
	mark uint64
}

// NewUser returns a user whose workspace holds an intent.yaml.
func NewUser(t testing.TB, intent string) *User {
	t.Helper()
	root := t.TempDir()
	u := &User{t: t, Workspace: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), mark: 1<<40 + rand.Uint64N(1<<40)}
	u.State = filepath.Join(u.Home, "state")
	u.Env = append(environment(u.Home), "INTENTD_HOME="+u.State)
	must.Pass(u.t, os.Mkdir(u.Home, 0o755))
	u.Write("intent.yaml", intent)
	t.Cleanup(func() {
		for pid := range u.Processes() {
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		u.AwaitNoProcesses()
	})
	return u
}

// DropRoot turns a test that runs as root into nobody, with copies of the guest and the cache that nobody can reach.
// It returns the user's id.
func (u *User) DropRoot() int {
	u.t.Helper()
	if os.Getuid() != 0 {
		return os.Getuid()
	}
	const nobody = 65534
	image, err := Guest.CopyTo(filepath.Join(u.Home, "guest"))
	must.Pass(u.t, err)
	u.Env = append(u.Env, guest.DirVariable+"="+image.Dir, "XDG_CACHE_HOME=")
	u.credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	root := filepath.Dir(u.Home)
	must.Pass(u.t, os.Chmod(filepath.Dir(root), 0o755))
	must.Pass(u.t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error { return os.Lchown(name, nobody, nobody) }))
	return nobody
}

// Path returns the absolute path of a name in the workspace.
func (u *User) Path(name string) string { return filepath.Join(u.Workspace, name) }

// Write puts a file in the workspace, with the folders that lead to it.
func (u *User) Write(name, content string) {
	u.t.Helper()
	must.Pass(u.t, os.MkdirAll(filepath.Dir(u.Path(name)), 0o755))
	must.Pass(u.t, os.WriteFile(u.Path(name), []byte(content), 0o755))
}

// Read returns a file of the workspace.
func (u *User) Read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.Path(name))
	must.Pass(u.t, err)
	return string(content)
}

// Command prepares intentd, in the workspace.
func (u *User) Command(args ...string) *exec.Cmd { return u.Other(Program, args...) }

// Other is Command for another program.
func (u *User) Other(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("prlimit", append([]string{fmt.Sprint("--rttime=", u.mark), program}, args...)...)
	cmd.Dir, cmd.Env = u.Workspace, u.Env
	// A test that times out runs no cleanup.
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Intentd runs intentd to its end, with no input.
func (u *User) Intentd(args ...string) Result {
	u.t.Helper()
	process := u.Start(args...)
	must.Pass(u.t, process.Stdin.Close())
	return process.Wait()
}

// Must is Intentd for a command that must succeed and print nothing on stderr. It returns stdout.
func (u *User) Must(args ...string) string {
	u.t.Helper()
	return u.Intentd(args...).Expect(0).Quiet().Stdout
}

// Processes returns the names of the user's live processes, by id.
func (u *User) Processes() map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		limits, _ := os.ReadFile(folder + "/limits")
		if !strings.Contains(string(limits), fmt.Sprint(" ", u.mark, " ")) {
			continue
		}
		if program, err := os.Readlink(folder + "/exe"); err == nil { // a zombie has none
			pid, _ := strconv.Atoi(filepath.Base(folder))
			found[pid] = filepath.Base(program)
		}
	}
	return found
}

// AwaitNoProcesses fails the test if a process of the user's stays.
func (u *User) AwaitNoProcesses() {
	u.t.Helper()
	Eventually(u.t, "the user's processes to end", func() bool { return len(u.Processes()) == 0 })
}

// Eventually waits for something that gives no sign of its own.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(min(time.Millisecond+time.Since(start)/4, 200*time.Millisecond)) {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
