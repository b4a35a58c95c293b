package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/intentd/intentd/intentd/image/imagetest"
	"github.com/intentd/intentd/vmtest/harness"
)

const inImage = `objective: Work in an image
allow:
  write: [., /app, /usr/local]
  exec: [/bin, /app, /usr/local/bin]
`

// withImage gives a user ./image: some of this machine's programs, in a root whose /bin and /lib are real folders.
func withImage(t *testing.T, u *harness.User) {
	base := []string{"bin/sh -> dash", "usr/share/fact = fact\n", "usr/local/bin/", "app/old = old\n", "app/tree/a/b/c/d/e/f/g = deep\n", "app/whited"}
	base = append(base, imagetest.Programs(t, "dash", "cat", "ls", "mv", "rm", "mkdir")...)
	config := v1.Config{
		Env: []string{"PATH=/usr/local/bin:/bin", "GREETING=hello"}, Entrypoint: []string{"./enter"}, Cmd: []string{"cat", "old"}, WorkingDir: "/app",
	}
	top := imagetest.Tar(t, "app/.wh.whited", "app/enter = #!/bin/sh\necho $GREETING; exec \"$@\"\n")
	if err := os.Rename(imagetest.Layout(t, imagetest.New(t, config, imagetest.Tar(t, base...), top)), u.Path("image")); err != nil {
		t.Fatal(err)
	}
}

func TestAnImageRunsWithALayerOfItsOwn(t *testing.T) {
	u := newUser(t, inImage)
	withImage(t, u)
	u.DropRoot()
	u.Intentd("run", "--rm", "--image", "./image").Expect(0, `pulling ./image`, `layer 2 of 2`).Printed("hello\nold\n")

	sh := u.Start("run", "--name", "job", "--image", "./image", "--no-entrypoint", "--", "sh")
	want(t, sh.Shell("ls /app /usr; pwd"), "/app:\nenter\nold\ntree\n\n/usr:\nlocal\nshare\n"+u.Workspace+"\n")
	want(t, sh.Shell("exec 3>>/app/old; echo more >&3; mv /app/tree /app/moved; echo 'echo made' > /usr/local/bin/new; mv /app/enter ."), "")
	want(t, sh.Shell("(echo > /bin/cat) 2>&1; (echo > /etc/new) 2>&1"),
		"sh: 5: cannot create /bin/cat: Read-only file system\nsh: 5: cannot create /etc/new: Permission denied\n")
	u.Must("suspend", "job")
	sh.Wait().Expect(75, `refused write /etc/new`)

	if err := os.RemoveAll(u.Path("image")); err != nil {
		t.Fatal(err)
	}
	want(t, u.Must("prune"), "")
	want(t, u.Must("run", "--in", "job", "--", "ls", "/app"), "hello\nenter\nold\ntree\n")
	sh = u.Start("resume", "job")
	want(t, sh.Shell("echo last >&3; cat /app/old /app/moved/a/b/c/d/e/f/g; sh /usr/local/bin/new; ls /app"), "old\nmore\nlast\ndeep\nmade\nmoved\nold\n")
	u.Must("allow", "job", "write", "/usr/share")
	want(t, sh.Shell("echo new >> /usr/share/fact; cat /usr/share/fact"), "fact\nnew\n")
	u.Write("less.yaml", strings.Replace(inImage, "write: [., /app, /usr/local]", "write: [.]", 1))
	u.Must("narrow", "job", "-f", "less.yaml")
	want(t, sh.Shell("echo no 2>/dev/null >&3 || cat /app/old"), "old\nmore\nlast\n")
	sh.Say("exit 0")
	sh.Wait().Expect(0, `refused write /app/old`)

	if layers, _ := filepath.Glob(u.State + "/actors/*/*/layer"); len(layers) > 0 {
		t.Errorf("these outlast their actors: %q", layers)
	}
	u.Must("rm", "job")
	if pruned := u.Must("prune"); !strings.HasPrefix(pruned, "removed image sha256:") {
		t.Errorf("prune printed %q", pruned)
	}
}

func TestAnIntentIsLearnedInAnImage(t *testing.T) {
	u := newUser(t, "")
	withImage(t, u)
	command := []string{"-f", "learned.yaml", "--image", "./image", "--", "sh", "-c", "cat /usr/share/fact > /app/new; cat /app/new"}
	u.Intentd(append([]string{"learn", "--write", "/app"}, command...)...).Expect(0).Printed("hello\nfact\n")
	want(t, u.Must(append([]string{"run"}, command...)...), "hello\nfact\n")
	u.Intentd("run", "-f", "learned.yaml", "--image", "./image", "--no-entrypoint", "--", "ls").Expect(126, `refused exec /bin/ls`)
}

func TestAFamilyKeepsOneImage(t *testing.T) {
	u := newUser(t, "objective: Read\nallow: {write: [/app]}\n")
	withImage(t, u)
	other := imagetest.Layout(t, imagetest.New(t, v1.Config{}, imagetest.Tar(t, "app/")))
	u.Intentd("create", "--name", "job", "--image", "./image").Expect(0)
	u.Must("delegate", "job", "--name", "child")
	for _, command := range [][]string{{"narrow"}, {"reanchor"}, {"delegate", "--name", "other"}} {
		u.Intentd(append(command, "job", "--image", other)...).Expect(1, `the root of job is sha256:\w+, and can't become sha256:`)
	}
}
