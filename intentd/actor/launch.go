package actor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/egress"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
	"github.com/intentd/intentd/vsockd/wire"
)

// Command is what an actor runs, as the calling user and in their folder.
type Command struct {
	// Args go after an image's entry point, unless NoEntrypoint is set. With none, the image's own command runs.
	Args         []string
	NoEntrypoint bool
	// Folder, if set, takes the place of the caller's.
	Folder string
	// Env adds to the container's variables.
	Env []intentfile.Variable
	// Publish lists the ports to reach on the host's loopback.
	Publish []egress.Published
}

// setup is what stays the same for all of an actor's life, across suspensions.
type setup struct {
	Size     Size
	User     share.User
	Terminal bool
	Publish  []egress.Published
}

// path names one of the actor's files. The authority removes them all when it ends.
func (a *actor) path(name ...string) string {
	return filepath.Join(a.authority.Dir(), container.SnapshotFolder, filepath.Join(name...))
}

func (a *actor) wallConfig(policy *refine.Policy) share.Config {
	return share.Config{
		Dir: a.path(), Image: a.root.Root, Policy: policy, User: a.setup.User, Hostname: wire.Hostname, Etc: a.network.CA.Etc(),
		OnRefusal: a.refusals.fromWall, Valid: a.authority.Valid, Rearranging: a.tools.holdFiles,
		Survey: a.survey, OnSlowSearch: func() {
			a.Console.Notice("intentd: still searching the shared folders for repositories and denied links: share less to wait less")
		},
	}
}

func (a *actor) launch(ctx context.Context, warm *Warm, command Command) error {
	granted := a.authority.Grant()
	dir, err := resolve.FolderAt(granted.Authority.Baseline, command.Folder)
	if err != nil {
		return err
	}
	if err := a.root.open(granted.Image); err != nil {
		return err
	}
	if command.Args, dir, err = a.root.command(command, dir); err != nil {
		return err
	}
	a.setup = setup{
		Size: warm.size, User: caller(granted.Env.Value("HOME")),
		Terminal: a.Console.Size() != nil, Publish: command.Publish,
	}
	var first epoch
	prepared := make(chan error)
	go func() {
		var err error
		if first, err = a.compile(); err == nil {
			err = os.MkdirAll(a.path(), 0o700)
		}
		if err == nil {
			err = a.openNetwork(first.policy)
		}
		if err == nil {
			a.wall, err = share.New(a.wallConfig(first.policy))
		}
		prepared <- err
	}()
	if err := errors.Join(a.restoreWarm(ctx, warm), <-prepared); err != nil {
		return err
	}
	ready, err := a.wakeUntilReady(ctx)
	if err != nil {
		return err
	}
	if err := a.bind(ctx, ready, first, a.describe(command, dir, first)); err != nil {
		return err
	}
	return errors.Join(a.Console.MakeRaw(), a.authority.Running(context.WithoutCancel(ctx)))
}

// restoreWarm makes the snapshot again if it has been damaged, or evicted since Prepare.
func (a *actor) restoreWarm(ctx context.Context, warm *Warm) error {
	err := a.restore(ctx, machine.Snapshot{Path: warm.path})
	if !errors.Is(err, machine.ErrBadSnapshot) && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	_ = os.Remove(warm.path) // if it stays, the second restore says why
	if err := warm.make(ctx); err != nil {
		return err
	}
	return a.restore(ctx, machine.Snapshot{Path: warm.path})
}

func (a *actor) describe(command Command, dir string, first epoch) *wire.Launch {
	allows := func(word string) bool { return first.policy.Refine(refine.Access{Key: refine.Cred, Word: word}) == nil }
	named := resolve.Environment{{Name: "LOGNAME", Value: a.setup.User.Name}, {Name: "USER", Value: a.setup.User.Name}}
	launch := &wire.Launch{
		Args: command.Args, Env: a.network.environment(named.With(first.grant.Env...).With(command.Env...)).List(), Dir: dir,
		UID: uint32(os.Getuid()), GID: uint32(os.Getgid()), Umask: umask,
		SetUID: allows("setuid"), SetGID: allows("setgid") || allows("setgroups"),
		Terminal: a.Console.Size(), JoinStderr: a.Console.Joined, Record: a.Record != nil,
	}
	groups, _ := os.Getgroups() // with none, the command can only do less
	for _, group := range groups {
		launch.Groups = append(launch.Groups, uint32(group))
	}
	return launch
}

// umask is read while the process starts, since reading it means changing it.
var umask = func() uint32 {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return uint32(mask)
}()

// caller names the calling user, who need not be in /etc/passwd.
func caller(home string) share.User {
	who := share.User{Name: cmp.Or(os.Getenv("USER"), "user"), Home: home}
	if account, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		who.Name = account.Username
	}
	who.Group = who.Name
	if group, err := user.LookupGroupId(strconv.Itoa(os.Getgid())); err == nil {
		who.Group = group.Name
	}
	return who
}
