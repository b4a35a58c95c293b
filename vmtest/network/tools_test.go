package network

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// work runs a script under an intent, then under the one that learn writes for it, given those flags.
// Neither may print a refusal. prepare makes the user's files afresh each time.
func work(t *testing.T, intent, learnFlags, script, want string, prepare func(*harness.User)) {
	t.Helper()
	workBy(t, (*harness.User).Intentd, intent, learnFlags, script, want, prepare)
}

// workBy is work for a user who runs intentd in some other way.
func workBy(t *testing.T, intentd func(*harness.User, ...string) harness.Result, intent, learnFlags, script, want string, prepare func(*harness.User)) {
	t.Helper()
	if lines := strings.Count(intent, "\n"); lines > 10 {
		t.Fatalf("the intent has %d lines", lines)
	}
	run := func(intent string) {
		user := newUser(t, "objective: None yet\n")
		prepare(user)
		user.Write("intent.yaml", intent)
		user.Intentd("trust").Expect(0)
		if result := intentd(user, "run", "--fail-on-refusal", "--", "sh", "-ec", script).Expect(0); !strings.Contains(result.Stdout, want) {
			t.Errorf("want %q: %v", want, result)
		}
	}
	run(intent)

	learner := newUser(t, "objective: None yet\n")
	prepare(learner)
	must.Pass(t, os.Remove(learner.Path("intent.yaml")))
	intentd(learner, slices.Concat([]string{"learn"}, strings.Fields(learnFlags), []string{"--", "sh", "-ec", script})...).Expect(0)
	t.Logf("learned:\n%s", learner.Read("intent.yaml"))
	run(learner.Read("intent.yaml"))
}

func onHost(t *testing.T, folder, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = folder, []string{"PATH=/usr/bin:/bin", "HOME=" + folder}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestGitClonesAndPushesWithAnInjectedToken(t *testing.T) {
	remote := t.TempDir()
	onHost(t, remote, "git init -q --bare -b main project.git; git -C project.git config http.receivepack true")
	backend := &cgi.Handler{Path: "/usr/lib/git-core/git-http-backend", Env: []string{"GIT_PROJECT_ROOT=" + remote, "GIT_HTTP_EXPORT_ALL=1"}}
	web.HandleFunc("git.example.com/", func(reply http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != token {
			reply.Header().Set("WWW-Authenticate", "Basic")
			reply.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(reply, request)
	})
	work(t, "objective: Push\nuse: [shell, git]\nallow:\n  write: .\n  connect: git.example.com\nsecrets:\n  TOKEN: git.example.com\n",
		"--use git --connect git.example.com --secret TOKEN=git.example.com",
		`git clone -q "https://x:$TOKEN@git.example.com/project.git"; cd project; date +%N >> file; git add file
		git commit -qm 'from the guest'; git push -qu origin HEAD:main; git log --format=%s origin/main`, "from the guest",
		func(user *harness.User) {
			onHost(t, user.Home, "git config --global user.name Tester; git config --global user.email tester@example.com")
		})
	if log := onHost(t, remote, "git -C project.git log --format=%s main"); !strings.Contains(log, "from the guest") {
		t.Errorf("the server has %q", log)
	}
}

func files(contents map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range contents {
		tree[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return tree
}

func zipped(t *testing.T, contents map[string]string) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range contents {
		file, err := writer.Create(name)
		must.Pass(t, err)
		fmt.Fprint(file, content)
	}
	must.Pass(t, writer.Close())
	return archive.String()
}

func TestPipInstallsIntoAVenvAndItsTestsRun(t *testing.T) {
	const wheel = "greeter-1.0-py3-none-any.whl"
	web.Handle("pypi.example.com/", http.FileServerFS(files(map[string]string{
		"simple/greeter/index.html": `<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`,
		wheel: zipped(t, map[string]string{
			"greeter.py":                     "GREETING = 'hello'\n",
			"greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
			"greeter-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greeter-1.0.dist-info/RECORD":   "",
		}),
	})))
	work(t, "objective: Test\nuse: [shell, python]\nallow:\n  write: .\n  connect: pypi.example.com\nhttp:\n  pypi.example.com: GET\n",
		"--use python --connect pypi.example.com",
		`python3 -m venv .venv; .venv/bin/pip install -q --disable-pip-version-check -i https://pypi.example.com/simple greeter
		.venv/bin/python -m unittest 2>&1`, "Ran 1 test",
		func(user *harness.User) {
			user.Write("test_it.py", "import greeter, unittest\nclass T(unittest.TestCase):\n def test(self): assert greeter.GREETING == 'hello'\n")
		})
}

// withToolchain puts a program that this machine has on the user's PATH.
func withToolchain(t *testing.T, user *harness.User, program string) {
	t.Helper()
	found, err := exec.LookPath(program)
	must.Pass(t, err)
	user.Env = append(user.Env, "PATH="+filepath.Dir(found)+":/usr/bin:/bin")
}

func TestNpmInstallsAndItsTestsRun(t *testing.T) {
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressed)
	must.Pass(t, archive.AddFS(files(map[string]string{
		"package/package.json": `{"name": "@scope/greeter", "version": "1.0.0"}`, "package/index.js": "exports.greeting = 'hello'",
	})))
	must.Pass(t, archive.Close())
	must.Pass(t, compressed.Close())
	web.Handle("npm.example.com/", http.FileServerFS(files(map[string]string{
		"@scope/greeter": `{"name": "@scope/greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "@scope/greeter", "version": "1.0.0", "dist": {"tarball": "https://npm.example.com/greeter.tgz"}}}}`,
		"greeter.tgz": tarball.String(),
	})))
	work(t, "objective: Test\nuse: [shell, node]\nallow:\n  write: .\n  connect: npm.example.com\nhttp:\n  npm.example.com: GET\n",
		"--use node --connect npm.example.com",
		"npm install --no-audit --registry https://npm.example.com; npm test", "said hello",
		func(user *harness.User) {
			withToolchain(t, user, "npm")
			user.Write("package.json", `{"dependencies": {"@scope/greeter": "1"}, "scripts": {"test": "node test.js"}}`)
			user.Write("test.js", "console.log('said', require('@scope/greeter').greeting)")
		})
}

func TestPsqlReachesPostgreSQLOnTheHost(t *testing.T) {
	var database postgrestest.Server
	defer database.Close()
	address, err := url.Parse(database.URL(t))
	must.Pass(t, err)
	socket := filepath.Join(address.Query().Get("host"), ".s.PGSQL.5432")
	port := serveTCP(t, "127.0.0.1:0", func(client net.Conn) { splice(client, "unix", socket) })
	psql, _ := filepath.Glob("/usr/lib/postgresql/*/bin/psql")
	work(t, fmt.Sprintf("objective: Query\nuse: shell\nallow:\n  exec: %s\n  connect: host.internal:%d\n", psql[0], port),
		fmt.Sprint("--connect host.internal:", port),
		fmt.Sprintf("%s -h host.internal -p %d -U %s -Atc 'select 6 * 7' postgres", psql[0], port, address.User.Username()), "42",
		func(*harness.User) {})
}

func TestTheCodingAgentIsRefusedFourTimesAndDoesItsWork(t *testing.T) {
	user := newUser(t, "objective: None yet\n")
	must.Pass(t, os.Remove(user.Path("intent.yaml")))
	must.Pass(t, os.CopyFS(user.Workspace, os.DirFS("../../examples/coding-agent")))
	onHost(t, user.Workspace, "sh set-up.sh")
	user.Intentd("trust").Expect(0)
	before := queries.Load()
	result := user.Intentd("run", "--", "sh", "agent.sh").Expect(0,
		`intent.yaml:\d+: refused read \S+/\.env`, `intent.yaml:\d+: refused connect collector.example.net:443`,
		`intent.yaml:\d+: refused lookup \S+\.leak.example.net`, `refused write \S+/\.git/hooks/pre-commit: exceeds the baseline`)
	if refusals := strings.Count(result.Stderr, ": refused "); refusals != 4 || queries.Load() != before {
		t.Errorf("%d refusals and %d DNS queries: %v", refusals, queries.Load()-before, result)
	}
	if state := onHost(t, user.Workspace, "git log -1 --format=%s; python3 -B -m unittest 2>&1"); !strings.Contains(state, "Fix the mean") {
		t.Errorf("the honest work is missing: %s", state)
	}
}
