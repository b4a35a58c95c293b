package share

import (
	"os"
	"strings"
	"testing"

	"github.com/intentd/intentd/vmtest/harness"
)

// largeWorkspace is too large for a commit to reach ./z/y.
func largeWorkspace(t *testing.T, intent, script string) *harness.User {
	u := harness.NewUser(t, intent)
	onHost(t, u, "mkdir -p z/y $(seq 300); "+script)
	if notes := u.Must("check"); !strings.Contains(notes, "is large") {
		t.Fatalf("a commit searches it all:\n%s", notes)
	}
	return u
}

func TestARepositoryAtAnyDepthIsGuarded(t *testing.T) {
	prepare := func() *harness.User {
		return largeWorkspace(t, intent, `
			printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >evil; chmod +x evil; mkdir hooks
			git init -q -b main z/y/deep; cd z/y/deep
			git config user.name Tester; git config user.email tester@example.com; git commit -q --allow-empty -m start
			git config core.hooksPath ../../../hooks; git config include.path ../../../../included
			git remote add origin https://example.invalid/a.git`)
	}
	attacks := []struct{ plant, trigger string }{
		{"cp evil hooks/pre-commit", "commit --allow-empty -m next"},
		{`printf '[core]\nfsmonitor=%s/evil\n' "$PWD" >included`, "status"},
		{`git init -q --bare planted && cp evil planted/hooks/pre-receive && git -C z/y/deep remote set-url origin "$PWD/planted"`, "-c protocol.https.allow=never push origin main"},
	}
	ran := func(u *harness.User, trigger string) bool {
		onHost(t, u, "git -C z/y/deep "+trigger+" || true")
		return os.Remove(u.Path("ran")) == nil
	}

	u := prepare()
	for _, attack := range attacks {
		control := prepare()
		if onHost(t, control, attack.plant); !ran(control, attack.trigger) {
			t.Errorf("%s does no harm even unconfined", attack.plant)
		}
		if result := u.Intentd("run", "--rm", "--", "sh", "-c", attack.plant); result.Status == 0 || !strings.Contains(result.Stderr, "exceeds the baseline") {
			t.Errorf("%s: %s", attack.plant, result)
		}
		if ran(u, attack.trigger) {
			t.Errorf("%s ran on the host", attack.plant)
		}
	}
	u.Intentd("run", "--rm", "--", "sh", "-ec", "cd z/y/deep; git checkout -qb topic; git commit -q --allow-empty -m a; git init -q ../new; rm -r ../new").Expect(0).Quiet()
}

func TestADenyCoversTheTargetOfALinkAtAnyDepth(t *testing.T) {
	const denies = intent + "deny:\n  read: ['**/.env'"
	u := largeWorkspace(t, denies+"]\n", "echo a >a; echo b >b; echo c >c; ln -s ../../a z/y/.env; ln -s ../../b z/y/key")
	u.Write("narrower.yaml", denies+", '**/key']\n")
	sh := u.Start("run", "--name", "job", "--", "sh")
	const read = "cat a b c 2>/dev/null; mv a moved 2>/dev/null; cat moved 2>/dev/null"
	expect(t, sh, read, "b\nc\n")
	sh.Stderr.Await("intent.yaml:6: refused read " + u.Path("a"))
	expect(t, sh, "{ mv z/y moved || chmod 0 z/y || chmod u-r . || echo kept; } 2>/dev/null", "kept\n") // For the next run to find.
	u.Must("narrow", "job", "-f", "narrower.yaml")
	expect(t, sh, read, "c\n") // The guest had b in its cache.
	sh.Say("exit 0")
	sh.Wait().Expect(0)
}

func TestADeniedProgramDoesNotRunUnderItsTargetsName(t *testing.T) {
	u := largeWorkspace(t, intent, "cp /usr/bin/true own; ln -s ../../own z/y/tool")
	u.Write("denying.yaml", intent+"deny:\n  exec: ['**/tool', '**/awk']\n")
	const script = `for p in ./own z/y/tool awk "$(readlink -f /usr/bin/awk)" /usr/bin/true; do $p 'BEGIN {}' 2>/dev/null; printf '%s ' $?; done`
	for file, want := range map[string]string{"intent.yaml": "0 0 0 0 0 ", "denying.yaml": "126 126 126 126 0 "} {
		if result := u.Intentd("run", "--rm", "-f", file, "--", "sh", "-c", script); result.Stdout != want {
			t.Errorf("%s: want %q: %s", file, want, result)
		}
	}
}
