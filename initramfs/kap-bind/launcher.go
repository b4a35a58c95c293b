package main

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/kernel/kap"
	"github.com/intentd/intentd/vsockd/wire"
)

// A launcher is a thread that takes on the workload's root and identity, forks the command, and ends.
// The command is in the igroup from its first instruction, where it could do none of that for itself.
type launcher chan func()

func newLauncher() (launcher, error) {
	l, prepared := make(launcher), make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread is not used again
		prepared <- errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setpriority(unix.PRIO_PROCESS, 0, 0), forgoPrivilege())
		(<-l)()
	}()
	if err := <-prepared; err != nil {
		return nil, fmt.Errorf("prepare the launcher: %w", err)
	}
	return l, nil
}

func (l launcher) start(launch *wire.Launch, igroup *kap.IGroup) (started *command, err error) {
	done := make(chan struct{})
	l <- func() {
		defer close(done)
		if err = enterRoot(launch); err == nil {
			err = becomeCaller(launch)
		}
		if err == nil {
			started, err = spawn(launch, igroup)
		}
	}
	<-done
	return started, err
}

// enterRoot moves the tree over the real root, since the kernel denies a user namespace to a process in a mere chroot.
// The other threads keep the root underneath.
func enterRoot(launch *wire.Launch) error {
	if err := errors.Join(unix.Chdir(workloadRoot), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot(".")); err != nil {
		return fmt.Errorf("enter the workload's root: %w", err)
	}
	unix.Umask(int(launch.Umask))
	if err := unix.Chdir(launch.Dir); err != nil {
		return fmt.Errorf("enter %s: %w", launch.Dir, err)
	}
	return nil
}

func spawn(launch *wire.Launch, igroup *kap.IGroup) (*command, error) {
	if len(launch.Args) == 0 {
		return nil, errors.New("the launch names no command")
	}
	name := launch.Args[0]
	program, found := findProgram(name, wire.Variable(launch.Env, "PATH"))
	if !found {
		return nil, &wire.Failed{Cause: wire.CommandNotFound, Reason: name + ": not found on the guest's PATH" + whatWasMeant(name)}
	}
	c, files, err := openStreams(launch)
	if err != nil {
		return nil, fmt.Errorf("make the command's streams: %w", err)
	}
	attributes := &syscall.SysProcAttr{Setsid: true, Setctty: launch.Terminal != nil}
	igroup.Confine(attributes)
	// The command inherits this limit, which belongs to the whole process.
	if err := limitOpenFiles(softOpenFiles); err != nil {
		return nil, err
	}
	defer limitOpenFiles(hardOpenFiles) //nolint:errcheck // a soft limit can always go back up
	c.pid, err = syscall.ForkExec(program, launch.Args, &syscall.ProcAttr{
		Env: launch.Env, Files: []uintptr{files[0].Fd(), files[1].Fd(), files[2].Fd()}, Sys: attributes,
	})
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return nil, &wire.Failed{Cause: wire.CommandNotFound, Reason: name + ": it, or its interpreter, isn't in the guest"}
	case errors.Is(err, unix.EACCES) && !isProgram(program):
		return nil, &wire.Failed{Cause: wire.CommandRefused, Reason: "can't run " + name + ": it isn't an executable file: use chmod +x, or name its interpreter"}
	case err != nil:
		return nil, &wire.Failed{Cause: wire.CommandRefused, Reason: "can't run " + name + ": " + err.Error()}
	}
	for _, file := range files {
		if file != c.terminal {
			_ = file.Close() // stdout may be stderr too
		}
	}
	return c, nil
}

// findProgram searches as a shell does, but with the command's PATH where os/exec would use this process's.
func findProgram(name, searchPath string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	for folder := range strings.SplitSeq(searchPath, ":") {
		if program := path.Join(folder, name); isProgram(program) {
			return program, true
		}
	}
	return "", false
}

func isProgram(name string) bool {
	var status unix.Stat_t
	return unix.Stat(name, &status) == nil && status.Mode&unix.S_IFMT == unix.S_IFREG && status.Mode&0o111 != 0
}

// whatWasMeant has advice for a name that a shell would have understood.
func whatWasMeant(name string) string {
	switch {
	case strings.ContainsAny(name, " =") || name == "cd":
		return ": no shell reads the command, so for a line of shell, use sh -c 'LINE'"
	case unix.Access(name, unix.F_OK) == nil:
		return ": for the file in this folder, write ./" + name
	}
	return ""
}
