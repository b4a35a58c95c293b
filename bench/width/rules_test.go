package width

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const ordinaryIntent = `objective: Fix the build
use: [shell, git, go, python, node, rust, c]
allow:
  write: [.]
  connect: [proxy.example.com, "*.example.org"]
deny:
  read: ["**/.env", "**/.env.*", "**/*.pem", "**/*.key", ./secrets]
  write: ["**/*.lock", ./.github/workflows]
`

// inRepository returns a user whose workspace is a git repository, with ten source files to a folder.
func inRepository(b *testing.B, intent string, files int) *harness.User {
	u := harness.NewUser(b, intent)
	for i := range files {
		u.Write(fmt.Sprintf("pkg/%d/%d/%d.go", i/100, i/10%10, i%10), "")
	}
	must.Pass(b, exec.Command("git", "init", "-q", u.Workspace).Run())
	must.Pass(b, os.WriteFile(u.Home+"/.gitconfig", []byte("[user]\nname = a\nemail = a@example.com\n"), 0o644))
	return u
}

// growIntent times check, and why for an action that must be allowed, on the intent that write returns for each size.
func growIntent(b *testing.B, usual int, action string, write func(size int) string) {
	grow(b, usual, func(b *testing.B, size int) []job {
		u := inRepository(b, write(size), 200)
		return []job{command(u, "check", "check"), command(u, "why", strings.Fields("why "+action)...)}
	})
}

// The intent is an ordinary one, with all seven presets.
func BenchmarkWorkspaceFiles(b *testing.B) {
	grow(b, 200, func(b *testing.B, files int) []job {
		u := inRepository(b, ordinaryIntent, files)
		starter := command(u, "init", "init", "-f", "starter.yaml", "--", "git", "status")
		starter.prepare = func() { must.Do(os.RemoveAll(u.Path("starter.yaml"))) }
		return []job{
			command(u, "check, ordinary intent with presets", "check"),
			command(u, "why, ordinary intent with presets", "why", "write", "./pkg/0/0/0.go"),
			command(u, "trust", "trust"),
			starter,
		}
	})
}

func BenchmarkAllowedPaths(b *testing.B) {
	growIntent(b, 30, "read ./services/0/src/main.go", func(size int) string {
		return "allow:\n  read:\n" + numbered(size, "  - ./services/%d/src\n")
	})
}

func BenchmarkDeniedPaths(b *testing.B) {
	growIntent(b, 30, "write ./a", func(size int) string {
		return "allow: {write: [.]}\ndeny:\n  read:\n" + numbered(size, "  - ./services/%d/keys\n")
	})
}

func BenchmarkDeniedPatterns(b *testing.B) {
	growIntent(b, 30, "write ./a", func(size int) string {
		return "use: [shell, git]\nallow: {write: [.]}\ndeny:\n  read:\n" + numbered(size/2, "  - '**/*.%dkey'\n  - '**/token%d'\n")
	})
}

// Fifty patterns are held against each link.
func BenchmarkWorkspaceLinks(b *testing.B) {
	grow(b, 30, func(b *testing.B, links int) []job {
		u := harness.NewUser(b, "allow: {write: [.]}\ndeny:\n  read:\n"+numbered(50, "  - '**/*.%dkey'\n"))
		for i := range links {
			must.Pass(b, os.Symlink("intent.yaml", u.Path(fmt.Sprint("link", i))))
		}
		return []job{command(u, "check", "check")}
	})
}

func BenchmarkProgramNames(b *testing.B) {
	grow(b, 30, func(b *testing.B, size int) []job {
		u := harness.NewUser(b, "allow:\n  exec:\n"+numbered(size, "  - tool%d\n")+"deny:\n  exec:\n"+numbered(size, "  - other%d\n"))
		for i := range size {
			u.Write(fmt.Sprint("bin/tool", i), "#!/bin/sh\n")
		}
		u.Env = append(u.Env, "PATH=/usr/local/bin:/usr/bin:/bin:"+u.Path("bin"))
		return []job{command(u, "check", "check"), command(u, "why", "why", "exec", "tool0")}
	})
}

func BenchmarkAllowedHosts(b *testing.B) {
	grow(b, 30, func(b *testing.B, size int) []job {
		u := harness.NewUser(b, "allow:\n  connect:\n"+numbered(size/2, "  - api%d.example.com\n  - '*.cdn%d.example.org'\n"))
		return []job{command(u, "check", "check"), command(u, "why", "why", "connect", "api0.example.com"), command(u, "trust", "trust")}
	})
}

func BenchmarkDeclaredOperations(b *testing.B) {
	growIntent(b, 30, "read /usr", func(size int) string {
		return "operations:\n" + numbered(size, "  op%d: {object: 'db.query(table=\"t%d\")', verbs: [read], ceilings: {calls: 9}}\n")
	})
}

func BenchmarkVariables(b *testing.B) {
	grow(b, 30, func(b *testing.B, size int) []job {
		u := harness.NewUser(b, "env:\n"+numbered(size, "- NAME_%d\n"))
		return []job{command(u, "check under a ceiling", "check", "--ceiling", "intent.yaml")}
	})
}

// The intent grows too: it has a folder and a host for each step.
func BenchmarkPlanSteps(b *testing.B) {
	growIntent(b, 10, "--step s0 write ./out/0/a", func(size int) string {
		return "use: [git]\ndeny: {read: ['**/.env']}\nallow:\n  write:\n" + numbered(size, "  - ./out/%d\n") +
			"  connect:\n" + numbered(size, "  - api%d.example.com\n") +
			"plan:\n" + numbered(size, "  s%d: {allow: {write: ./out/%d, connect: api%d.example.com}}\n")
	})
}

func BenchmarkCeilings(b *testing.B) {
	grow(b, 1, func(b *testing.B, size int) []job {
		const common = "use: [shell, git]\nallow: {write: [.], connect: ['*.example.com']}\n"
		u := inRepository(b, common+"deny: {read: ['**/.env']}\n", 200)
		for i := range size {
			u.Write(fmt.Sprint("ceiling", i), common+fmt.Sprintf("deny: {read: [./private/%d]}\n", i))
		}
		flags := numbered(size, " --ceiling ceiling%d")
		return []job{command(u, "check", strings.Fields("check"+flags)...), command(u, "why", strings.Fields("why write ./a"+flags)...)}
	})
}

// Ten rules name a path of so many bytes.
func BenchmarkPathLength(b *testing.B) {
	growIntent(b, 39, "write ./a", func(size int) string {
		return "allow: {write: [.]}\ndeny:\n  read:\n" + numbered(10, "  - ./%d"+strings.Repeat("/folder", size/7)+"\n")
	})
}

func BenchmarkLearnedFiles(b *testing.B) {
	grow(b, 20, func(b *testing.B, files int) []job {
		u := inRepository(b, "", files)
		learn := command(u, "learn", "learn", "--", "find", "pkg", "-type", "f", "-exec", "cat", "{}", "+")
		learn.prepare = func() { must.Do(os.RemoveAll(u.Path("intent.yaml"))) }
		return []job{learn}
	})
}
