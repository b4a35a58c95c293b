package resolve

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/intentd/intentd/refine"
)

func TestBaselineKeepsOrdinaryProgramsWorking(t *testing.T) {
	s := newScene(t)
	s.expect(s.load("objective: nothing"), `
		yes read /
		yes read /usr/lib/os-release
		yes read /etc/passwd
		yes read `+s.top+`
		yes write /tmp/new-scratch-file
		yes write ~/.new/file
		yes write /dev/shm/memfd
		yes write /dev/null
		yes write /dev/pts/3
		yes read /proc/cpuinfo
		yes read /proc/mounts
		yes read /sys/devices/system/cpu/online
		yes write /proc/self/task/7/comm
		yes connect 127.0.0.1:8080
		no read /proc/kallsyms
		no read /proc/cmdline
		no read /sys/firmware
		no write /proc/sys/vm/drop_caches
		no read /etc/shadow
		no write /etc/passwd
		no read /opt
		no exec /tmp/x
		no read .
		no write a
		no write ../beside`)
}

func TestPrivateFoldersDoNotOpenWhatIsSharedInThem(t *testing.T) {
	s := newScene(t)
	s.sh(`put ~/.ssh/key ~/docs/a`)
	s.expect(s.load("allow: {read: [~/docs, '~/.app.json*']}"), `
		yes read ~/docs/a
		no write ~/docs/a
		no write ~/.app.json.tmp
		yes write ~/.other
		no read ~/.ssh/key`)

	intent, err := Load(Request{Content: []byte("allow: {read: ./docs}"), Workspace: s.home})
	if err != nil {
		t.Fatal(err)
	}
	if s.expect(intent, "no write ~/x\nno read ~/.ssh/key"); slices.Contains(intent.Baseline.Private, s.home) {
		t.Error("a home that is the workspace is private")
	}
}

// The baseline counts in every layer, so what it allowed of the host could never be narrowed away.
func TestBaselineAllowsNothingThatIsShared(t *testing.T) {
	s := newScene(t)
	for shared, file := range map[string]string{
		"/": "/etc/shadow", "/etc": "/etc/shadow", "/etc/shad*": "/etc/shadow", "/*/shadow": "/etc/shadow",
		"/tmp": "/tmp/a", "~": s.home + "/a", "~/..": s.home + "/a", "/**/a": s.home + "/a",
	} {
		authority := s.load(fmt.Sprintf("allow: {read: %q}", shared)).Authority()
		authority.Layers = append(authority.Layers, refine.Layer{Kind: refine.KindIntent})
		policy, err := refine.Compile(authority)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]bool{file: false, "/usr/lib/a": true, "/etc/ld.so.cache": true} {
			if got := policy.Admits(refine.Access{Key: refine.Read, Path: name}); got != want {
				t.Errorf("with %s shared and then withdrawn, reading %s is %v", shared, name, got)
			}
		}
	}
}

func TestWorkloadCannotWidenItsNextRun(t *testing.T) {
	s := newScene(t)
	s.sh(`mkdir conf; echo 'allow: {write: [., ~]}' >conf/real.yaml; ln -s conf/real.yaml agent.yaml; echo 'allow: {write: /}' >org.yaml`)
	t.Setenv("INTENTD_HOME", "state")
	intent, err := Load(Request{File: "agent.yaml", Ceilings: []string{"org.yaml"}})
	if err != nil {
		t.Fatal(err)
	}
	s.expect(intent, `
		yes write other.yaml
		yes read agent.yaml
		no write conf/real.yaml
		no rename x agent.yaml
		no rename conf/ conf2/
		no write intent.yaml
		no write org.yaml
		no read state/keys
		no read ~/.local/state/intentd/keys
		no write ~/.config/intentd/ceiling.yaml
		no rename link ../home/.config
		yes write ~/.config/
		yes write ~/.config/other
		no write ~/.cache/intentd/guest/vmlinux
		no write ~/.cache/intentd/projects/other/GOCACHE/x`)

	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s.expect(s.load("allow: {write: /}"), "no write "+program+"\nyes write "+program+".other")
}

func TestNoLiveHookInANewRepository(t *testing.T) {
	s := newScene(t)
	s.expect(s.load("allow: {write: .}"), `
		yes write .git/
		yes write .git/config
		yes write .git/hooks/
		yes write .git/hooks/pre-commit.sample
		yes write .git/worktrees/w/commondir
		no write .git/hooks/pre-commit
		no write deep/.git/hooks/pre-commit
		no rename .git/hooks/pre-commit.sample .git/hooks/pre-commit
		no rename link .git/hooks
		no rename staged/ .git/hooks/
		no rename staged/ .git/
		yes rename clone.tmp/ clone/`)
}

func TestExistingRepositoriesCannotBeMadeToRunACommand(t *testing.T) {
	s := newScene(t)
	s.sh(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
		git init -q; git commit -q --allow-empty -m one; git submodule -q add ../lib vendor/lib; git worktree add -q trees/linked
		git config include.path ../shared.gitconfig; printf '[core]\nhooksPath = tools/hooks\n' >shared.gitconfig
		git config 'includeIf.onbranch:x.path' ../absent.gitconfig; git config core.fsmonitor ./tools/watch
		put scripts/check scripts/twin; ln -s ../../scripts/check .git/hooks/pre-push; ln scripts/twin .git/hooks/post-merge
		git config --global core.hooksPath .everywhere
		git init -q --bare ../bare.git; git init -q --separate-git-dir=store nested`)
	intent := s.load("allow: {write: [., ../bare.git]}")
	s.expect(intent, `
		yes write .git/config
		yes write .git/refs/heads/hooks
		yes write .git/index.lock
		yes write .git/
		no rename file .git
		yes write .git/worktrees/linked/HEAD
		yes write .git/modules/vendor/lib/index
		yes write scripts/other
		yes write ../bare.git/objects/x
		no write .git/commondir
		no write .git/config.worktree
		no rename .git/ old/
		no rename staged/ .git/
		no write HEAD
		no write shared.gitconfig
		no write absent.gitconfig
		no write tools/hooks/pre-commit
		no rename link tools
		no write trees/linked/tools/hooks/pre-commit
		no write .everywhere/pre-commit
		no write tools/watch
		no write scripts/check
		no write scripts/twin
		no write vendor/lib/.git
		no write .git/modules/vendor/lib/hooks/pre-commit
		no write .git/modules/future/hooks/pre-commit
		no write trees/linked/.git
		no write .git/worktrees/linked/commondir
		no write .git/worktrees/linked/config.worktree
		no write ../bare.git/hooks/update
		no write nested/.git
		no write store/hooks/pre-commit`)
	want := []string{s.top + "/bare.git", s.workspace + "/.git", s.workspace + "/.git/modules/vendor/lib", s.workspace + "/store"}
	if !slices.Equal(intent.Baseline.GitDirs, want) {
		t.Errorf("git directories: %q, want %q", intent.Baseline.GitDirs, want)
	}
}

func TestHooksOfARepositoryAboveTheWorkspace(t *testing.T) {
	s := newScene(t)
	s.sh(`git init -q ..; git config core.hooksPath work/.husky; git config alias.odd '!f() { echo "a\\b;" \\$1; }; f'`)
	intent := s.load("allow: {write: .}")
	if s.expect(intent, "no write .husky/pre-commit\nyes write other"); len(intent.Notes) > 0 {
		t.Errorf("notes: %q", intent.Notes)
	}
}

func TestCallersFolderMustBeShared(t *testing.T) {
	s := newScene(t)
	baseline := s.load("objective: x").Baseline
	if folder, err := Folder(baseline); folder != s.workspace {
		t.Errorf("got %q, %v", folder, err)
	}
	t.Chdir(s.home)
	_, err := Folder(baseline)
	s.wantError(err, s.home+", isn't shared")
}
