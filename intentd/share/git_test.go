package share

import (
	"os"
	"path"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/share/gitguard"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

const (
	origin       = "[remote \"origin\"]\nurl = https://example.com/a.git\n"
	usersOwn     = "[core]\nbare = false\nhooksPath = /dev/null\n[include]\npath = extra\n"
	startsWith   = usersOwn + origin
	runsACommand = "[core]\nfsmonitor = ./evil\n"
)

// repository returns a guest in an existing repository, with no baseline denies to help the guard.
func repository(t *testing.T) (g *guest, ws string) {
	top := tree(t, "ws/.git/objects/", "ws/.git/refs/heads/", "ws/.git/HEAD", "ws/.git/config", "ws/sub/", "ws/spare/", "guarded.git/", "link -> ws", "home/.gitconfig")
	must.Do(os.WriteFile(top+"/ws/.git/config", []byte(startsWith), 0))
	return newGuest(t, top, "write ws", "write guarded.git", "git ws/.git", "git guarded.git", "private home", "read home/.gitconfig"), top + "/ws"
}

// replace changes a file as git does.
func (g *guest) replace(name, content string) error {
	must.Get(g.create(name+".lock", content))
	err := g.rename(name+".lock", name, 0)
	if err != nil {
		must.Do(g.unlink(name + ".lock"))
	}
	return err
}

func TestOnlyHarmlessSettingsChange(t *testing.T) {
	g, ws := repository(t)
	url := func(url string) string { return startsWith + "[remote \"r\"]\nurl = " + url + "\n" }
	for _, edit := range []struct{ content, refusedKey string }{
		{startsWith + "[branch \"a.b\"]\nremote = origin\nmerge = refs/heads/a.b\n", ""},
		{"\ufeff" + strings.ReplaceAll(startsWith+"[USER]\nName = A\n", "\n", "\r\n"), ""},
		{url("git@example.com:a/b.git"), ""},
		{url("ssh://example.com/a"), ""},
		{url("/srv/git/a.git"), ""},
		{url("../unshared"), ""},
		{url("../guarded.git"), ""},
		{startsWith + runsACommand, "core.fsmonitor"},
		{startsWith + "[CORE] PAGER = x", "core.pager"},
		{startsWith + "[alias]\nst = !x", "alias.st"},
		{startsWith + "[core]\nbare", "core.bare"},
		{startsWith + "[filter.a]\nclean=x", "filter.a.clean"},
		{startsWith + "[user]\nname = a\\\\\n[core]\neditor = x", "core.editor"},
		{startsWith + "[includeIf \"gitdir:/\"]\npath = x", "includeif.gitdir:/.path"},
		{startsWith + "[remote \"origin\"]\nuploadpack = x", "remote.origin.uploadpack"},
		{startsWith + "[submodule \"s\"]\nupdate = !x", "submodule.s.update"},
		{startsWith + "[branch \"main\"]\nremote = planted", "branch.main.remote"},
		{startsWith + "[remote \"origin\"]\npushurl = planted", "remote.origin.pushurl"},
		{startsWith + "[unclosed", "git config"},
		{"[core]\nbare = false\n[include]\npath = extra\n" + origin, "core.hookspath"},
		{"[include]\npath = extra\n[core]\nbare = false\nhooksPath = /dev/null\n" + origin, "include.path"},
		{usersOwn, "remote.origin.url"},
		{url("ext::sh -c x"), "remote.r.url"},
		{url("helper::x"), "remote.r.url"},
		{url("helper://x"), "remote.r.url"},
		{url("ssh://-oProxyCommand=x"), "remote.r.url"},
		{url("planted"), "remote.r.url"},
		{url("file://" + ws + "/x"), "remote.r.url"},
		{url("../link/planted"), "remote.r.url"},
		{url("sub/../../unshared"), "remote.r.url"},
		{url("/proc/self/cwd/planted"), "remote.r.url"},
		{url("~/planted"), "remote.r.url"},
	} {
		content, refusedKey := edit.content, edit.refusedKey
		must.Do(os.WriteFile(ws+"/.git/config", []byte(startsWith), 0))
		err := g.replace(ws+"/.git/config", content)
		if refusedKey == "" {
			wantErr(t, content, err, nil)
			wantOnHost(t, ws+"/.git/config", content)
			continue
		}
		wantErr(t, content, err, unix.EACCES)
		wantOnHost(t, ws+"/.git/config", startsWith)
		if refusal := g.lastRefusal(); refusal.Layer != refine.KindBaseline || !strings.Contains(refusal.Error(), refusedKey) {
			t.Errorf("%q: the refusal doesn't name %s: %v", content, refusedKey, refusal)
		}
	}
}

func TestTheWorkloadRemovesOnlyItsOwnRemotes(t *testing.T) {
	g, ws := repository(t)
	const fork, tracks = "[remote \"fork\"]\nurl = https://example.com/b\n", "[branch \"main\"]\nremote = fork\n"
	must.Do(g.replace(ws+"/.git/config", startsWith+fork+tracks))
	wantErr(t, "while a branch names it", g.replace(ws+"/.git/config", startsWith+tracks), unix.EACCES)
	wantErr(t, "with that branch", g.replace(ws+"/.git/config", startsWith), nil)
}

func TestConfigChangesByNoOtherMeans(t *testing.T) {
	g, ws := repository(t)
	config := ws + "/.git/config"
	held := must.Get(g.create(config+".lock", startsWith))
	must.Do(g.link(config+".lock", ws+"/second"))
	wantErr(t, "rename a file with two names", g.rename(config+".lock", config, 0), unix.EACCES)
	must.Do(g.unlink(ws + "/second"))
	must.Do(g.rename(config+".lock", config, 0))

	evil := must.Get(g.create(ws+"/evil", startsWith+runsACommand))
	must.Do(g.symlink("evil", ws+"/link"))
	wantErr(t, "write through the held descriptor", g.write(held, uint64(len(startsWith)), runsACommand), unix.EACCES)
	wantErr(t, "truncate", g.truncate(held, 0), unix.EACCES)
	wantErr(t, "copy", g.copyRange(evil, held), unix.EOPNOTSUPP)
	wantErr(t, "link", g.link(config, ws+"/second"), unix.EACCES)
	wantErr(t, "remove", g.unlink(config), unix.EACCES)
	wantErr(t, "move away", g.rename(config, ws+"/away", 0), unix.EACCES)
	wantErr(t, "exchange", g.rename(ws+"/evil", config, unix.RENAME_EXCHANGE), unix.EACCES)
	wantErr(t, "replace by a link", g.rename(ws+"/link", config, 0), unix.EACCES)
	wantErr(t, "in other letters", g.rename(ws+"/evil", ws+"/.git/CONFIG", 0), unix.EACCES)
	wantOnHost(t, config, startsWith)

	padded := startsWith + strings.Repeat("\n", gitguard.MaxFile-len(startsWith))
	wantErr(t, "the largest file", g.replace(config, padded), nil)
	wantErr(t, "a larger one", g.replace(config, padded+"\n"), unix.EACCES)
}

func TestARepositoryStaysOne(t *testing.T) {
	g, ws := repository(t)
	head := ws + "/.git/HEAD"
	wantErr(t, "switch branch", g.replace(head, "ref: refs/heads/topic\n"), nil)
	wantErr(t, "detach", g.replace(head, strings.Repeat("a", 40)+"\n"), nil)
	wantErr(t, "spoil HEAD", g.replace(head, "nonsense"), unix.EACCES)
	wantErr(t, "empty HEAD", g.truncate(g.node(head), 0), unix.EACCES)
	wantErr(t, "remove HEAD", g.unlink(head), unix.EACCES)
	wantErr(t, "hide HEAD", g.chmod(g.node(head), 0), unix.EACCES)
	wantErr(t, "remove objects", g.rmdir(ws+"/.git/objects"), unix.EACCES)
	wantErr(t, "move refs", g.rename(ws+"/.git/refs", ws+"/refs", 0), unix.EACCES)
	wantErr(t, "lock refs", g.chmod(g.node(ws+"/.git/refs"), 0o600), unix.EACCES)
	wantErr(t, "move it all", g.rename(ws+"/.git", ws+"/away", 0), unix.EACCES)
	wantErr(t, "swap it", g.rename(ws+"/spare", ws+"/.git", unix.RENAME_EXCHANGE), unix.EACCES)
	wantErr(t, "lock it", g.chmod(g.node(ws+"/.git"), 0o600), unix.EACCES)
	wantErr(t, "hide it from the next search", g.chmod(g.node(ws), 0o311), unix.EACCES)
	wantErr(t, "hide a folder of it", g.chmod(g.node(ws+"/.git/refs/heads"), unix.S_IFREG|0o311), unix.EACCES)
	wantErr(t, "keep others out", g.chmod(g.node(ws), 0o700), nil)
	wantErr(t, "hide another folder", g.chmod(g.node(ws+"/sub"), 0o311), nil)
	must.Do(os.Chmod(ws+"/sub", 0o755))
	wantErr(t, "tidy it away", g.rmdir(ws+"/.git"), unix.ENOTEMPTY)
	wantErr(t, "a branch named config", g.replace(ws+"/.git/refs/heads/config", "anything"), nil)
}

func TestNoRebaseIsLeftToRunACommand(t *testing.T) {
	g, ws := repository(t)
	state := ws + "/.git/rebase-merge"
	must.Get(g.create(ws+"/spare/git-rebase-todo", "exec evil\n"))
	wantErr(t, "move a prepared folder in", g.rename(ws+"/spare", state, 0), unix.EACCES)
	wantErr(t, "link to it", g.symlink("../spare", state), unix.EACCES)
	must.Do(g.mkdir(state))
	for _, step := range []string{"exec evil", "x evil", " \tx\tevil", "pick 1 a\r\nexec evil\r"} {
		wantErr(t, step, g.replace(state+"/git-rebase-todo", step+"\n"), unix.EACCES)
	}
	todo := must.Get(g.create(state+"/git-rebase-todo", "# exec, x\nedit 1 exec\ne"))
	wantErr(t, "a step in two writes", g.write(todo, 23, "xec evil"), unix.EACCES)
	wantErr(t, "a harmless one", g.write(todo, 23, "dit 2"), nil)
	wantErr(t, "a strategy", g.replace(state+"/strategy", "../evil\n"), unix.EACCES)
	wantErr(t, "git's own", g.replace(state+"/strategy", "ort\n"), nil)
	must.Do(g.mkdir(ws + "/.git/sequencer"))
	wantErr(t, "a cherry-pick's strategy", g.replace(ws+"/.git/sequencer/opts", "[options]\nstrategy = ../evil"), unix.EACCES)
	wantErr(t, "its other options", g.replace(ws+"/.git/sequencer/opts", "[options]\nsignoff = true"), nil)
}

func TestANewRepositoryIsNoWayIn(t *testing.T) {
	g, ws := repository(t)
	for _, folder := range []string{"new", "new/.git", ".git/modules", ".git/modules/m", ".git/modules/m/hooks", ".git/worktrees", ".git/worktrees/w", ".git/worktrees/w/hooks"} {
		must.Do(g.mkdir(ws + "/" + folder))
	}
	for _, dir := range []string{"new/.git", ".git/modules/m", ".git/worktrees/w"} {
		config := ws + "/" + dir + "/config"
		wantErr(t, dir, errorOf(g.create(config, runsACommand)), unix.EACCES)
		wantErr(t, dir, g.replace(config, runsACommand), unix.EACCES)
		wantErr(t, dir, g.replace(config, "[remote \"o\"]\nurl = ../a\npromisor = true"), unix.EACCES)
		wantErr(t, dir, g.replace(config, "[core]\nworktree = "+ws+"/.git/hooks"), unix.EACCES)
		wantErr(t, dir, g.replace(config, "[core]\nbare = false\nworktree = "+ws+"/sub\n[remote \"o\"]\nurl = ../a"), nil)
		wantErr(t, dir, g.unlink(config), nil)
	}
	for target, want := range map[string]error{
		"../.git/modules/m": nil, ws + "/.git/worktrees/w": nil,
		"../spare": unix.EACCES, "../.git/objects": unix.EACCES, "../.git/modules/m/../../../spare": unix.EACCES,
	} {
		wantErr(t, "a .git file naming "+target, g.replace(ws+"/sub/.git", "gitdir: "+target+"\n"), want)
	}
	wantErr(t, "a .git link", g.symlink("../sub", ws+"/spare/.git"), unix.EACCES)
	wantErr(t, "a worktree's commondir", g.replace(ws+"/.git/worktrees/w/commondir", "../..\n"), nil)
	wantErr(t, "another", g.replace(ws+"/.git/worktrees/w/commondir", "../../../spare\n"), unix.EACCES)
	wantErr(t, "a submodule's hook", errorOf(g.create(ws+"/.git/modules/m/hooks/post-checkout", "")), unix.EACCES)
	wantErr(t, "its own hook", errorOf(g.create(ws+"/.git/worktrees/w/hooks/post-index-change", "")), unix.EACCES)

	private := ws + "/../home/.git"
	must.Do(g.mkdir(private))
	wantErr(t, "in the guest's own folder", g.replace(path.Clean(private)+"/config", runsACommand), nil)
}
