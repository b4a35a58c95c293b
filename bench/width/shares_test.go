package width

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const guardedWork = anyWork + "deny:\n  read: ['**/.env']\n"

// fill makes empty files in a folder of the workspace, so many to a subfolder.
func fill(u *harness.User, folder string, files, together int) {
	for i := range files {
		name := u.Path(fmt.Sprint(folder, "/", i/together, "/", i))
		if i%together == 0 {
			must.Do(os.MkdirAll(filepath.Dir(name), 0o755))
		}
		must.Do(os.WriteFile(name, nil, 0o644))
	}
}

func runScript(u *harness.User, name, script string) job {
	return command(u, name, "run", "--rm", "--", "sh", "-ec", script)
}

// transitionsAfter starts an actor that runs a script and then sleeps, and returns the jobs that act on it.
func transitionsAfter(b *testing.B, u *harness.User, script string) []job {
	u.Must("run", "-d", "--name", "job", "--", "bash", "-ec", script+"; touch ready; sleep infinity")
	harness.Eventually(b, "the script to end", func() bool {
		_, err := os.Stat(u.Path("ready"))
		return err == nil
	})
	suspend, resume := command(u, "suspend", "suspend", "job"), command(u, "resume", "resume", "-d", "job")
	suspend.prepare = func() { u.Intentd("resume", "-d", "job") } // the first round finds it running
	resume.prepare = func() { u.Intentd("suspend", "job") }
	return []job{command(u, "narrow", "narrow", "job", "-f", "intent.yaml"), suspend, resume}
}

// BenchmarkSharedFiles leaves the files alone. A first read or write waits until they have been searched.
func BenchmarkSharedFiles(b *testing.B) {
	grow(b, 1000, func(b *testing.B, files int) []job {
		u := newWorker(b)
		u.Write("intent.yaml", guardedWork)
		fill(u, "tree", files, 10)
		return []job{runScript(u, "run", "true"), runScript(u, "run and write", ">new")}
	})
}

func BenchmarkSharedRepositories(b *testing.B) {
	growThrough(b, []int{10, 100, 1000}, func(b *testing.B, repositories int) []job {
		u := newWorker(b)
		for i := range repositories {
			for _, name := range []string{"HEAD", "config", "objects/pack", "refs/stash"} {
				u.Write(fmt.Sprint("vendor/", i/30, "/", i, "/.git/", name), "")
			}
		}
		return []job{runScript(u, "run", "true"), runScript(u, "run and move a folder", "mkdir a; mv a b; rmdir b")}
	})
}

func BenchmarkFilesTheGuestKnows(b *testing.B) {
	grow(b, 100, func(b *testing.B, files int) []job {
		u := newWorker(b)
		fill(u, "tree", files, 50)
		return transitionsAfter(b, u, "find tree -name none")
	})
}

func BenchmarkNamesInAFolder(b *testing.B) {
	grow(b, 100, func(b *testing.B, names int) []job {
		u := newWorker(b)
		fill(u, "tree", names, names)
		return []job{runScript(u, "run ls", "ls -f tree/0 >/dev/null")}
	})
}

func BenchmarkDepthOfFolders(b *testing.B) {
	growThrough(b, []int{3, 30, 300}, func(b *testing.B, depth int) []job {
		return []job{runScript(newWorker(b), "run mkdir and rm", "mkdir -p "+strings.Repeat("d/", depth)+"; rm -r d")}
	})
}

func BenchmarkShares(b *testing.B) {
	grow(b, 3, func(b *testing.B, shares int) []job {
		u := newWorker(b)
		fill(u, "../beside", shares, 1)
		intent := anyWork + "  read:\n"
		for i := range shares {
			intent += fmt.Sprintf("    - ../beside/%d\n", i)
		}
		u.Write("intent.yaml", intent)
		u.Must("trust")
		return []job{runScript(u, "run", "true")}
	})
}

// BenchmarkOpenFiles has them removed too, so that the host must keep each.
func BenchmarkOpenFiles(b *testing.B) {
	growThrough(b, []int{5, 50, 500}, func(b *testing.B, files int) []job {
		u := newWorker(b)
		fill(u, "tree", files, files)
		return transitionsAfter(b, u, "for name in tree/0/*; do exec {fd}<$name; done; rm -r tree")
	})
}

// BenchmarkEditsOnTheHost times a burst of edits to files that the guest knows, until it has seen the last.
func BenchmarkEditsOnTheHost(b *testing.B) {
	grow(b, 100, func(b *testing.B, edits int) []job {
		u := newWorker(b)
		fill(u, "tree", edits, 50)
		sh := u.Start("run", "--rm", "--", "sh")
		sh.Shell("find tree -name none")
		round := 0
		return []job{{name: "edit and see", prepare: func() {
			round++
			sh.Shell(fmt.Sprintf("[ -e last%d ]", round)) // The guest remembers that it is missing.
		}, run: func() {
			fill(u, "tree", edits, 50)
			u.Write(fmt.Sprint("last", round), "")
			sh.Shell(fmt.Sprintf("until [ -e last%d ]; do sleep 0.01; done", round))
		}}}
	})
}
