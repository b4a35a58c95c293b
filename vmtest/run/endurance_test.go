package run

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

var rounds = flag.Int("rounds", 3, "how many suspensions the Endures tests make; they make five times as many runs")

const actorsAtOnce = 8

// leavesNothing fails the test if a process or a file of an actor's stays.
func leavesNothing(t *testing.T, u *harness.User) (check func()) {
	temporary := t.TempDir()
	u.Env = append(u.Env, "TMPDIR="+temporary)
	return func() {
		u.AwaitNoProcesses()
		for _, folder := range []string{temporary, u.State} {
			filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
				if kept := filepath.Dir(name) == u.State || filepath.Dir(name) == filepath.Join(u.State, "keys") ||
					filepath.Dir(name) == filepath.Join(u.State, "trust"); err == nil && !entry.IsDir() && !kept {
					t.Errorf("%s was left behind", name)
				}
				return err
			})
		}
	}
}

func TestEnduresRunsInARowAndAtOnce(t *testing.T) {
	u := newUser(t, anything)
	defer leavesNothing(t, u)()
	var want strings.Builder
	for run := range 5 * *rounds {
		u.Must("run", "--rm", "--", "sh", "-c", fmt.Sprint("echo ", run, " >> runs"))
		fmt.Fprintln(&want, run)
	}
	if got := u.Read("runs"); got != want.String() {
		t.Errorf("the runs wrote %q", got)
	}

	var shells []*harness.Process
	for range actorsAtOnce {
		shells = append(shells, u.Start("run", "--rm", "--", "sh"))
	}
	for number, shell := range shells {
		shell.Shell(fmt.Sprint("echo ", number, " > /tmp/own"))
	}
	for number, shell := range shells {
		if own := shell.Shell("cat /tmp/own"); own != fmt.Sprintln(number) {
			t.Errorf("actor %d read %q", number, own)
		}
		shell.Say("exit")
		shell.Wait().Expect(0).Quiet()
	}
}

// copier appends numbered blocks to a file for ever, fetching each again if a suspension breaks its connection.
const copier = `import itertools, os, sys, urllib.request
with open("blocks", "wb", buffering=0) as blocks:
    for number in itertools.count():
        while not os.path.exists("enough"):
            try:
                block = urllib.request.urlopen(f"{sys.argv[1]}/{number}").read()
                break
            except Exception:
                pass
        else:
            sys.exit()
        blocks.write(block)
`

func block(number string) []byte { return bytes.Repeat(fmt.Appendf(nil, "%16s", number), 4096) }

// newBlockReader returns a user who may fetch blocks, and from which address.
func newBlockReader(t *testing.T) (*harness.User, string) {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		reply.Write(block(request.URL.Path[1:]))
	}))
	t.Cleanup(server.Close)
	address := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "host.internal", 1)
	u := newUser(t, anything+"  connect: "+address+"\n  procfs: /proc/sys/fs/file-nr\n")
	u.Intentd("trust").Expect(0)
	return u, address
}

func TestEnduresSuspensionsUnderLoad(t *testing.T) {
	u, address := newBlockReader(t)
	defer leavesNothing(t, u)()
	u.Write("copier.py", copier)
	u.Write("blocks", "")
	size := func() int64 {
		info, _ := os.Stat(u.Path("blocks"))
		return info.Size()
	}

	actor := u.Start("run", "--name", "copier", "--", "python3", "copier.py", "http://"+address)
	for range *rounds {
		before := size()
		harness.Eventually(t, "more blocks", func() bool { return size() > before })
		u.Intentd("suspend", "copier").Expect(0)
		actor.Wait().Expect(75)
		actor = u.Start("resume", "copier")
	}
	u.Write("enough", "")
	actor.Wait().Expect(0).Quiet()
	u.Intentd("rm", "copier").Expect(0)

	blocks := u.Read("blocks")
	for number := 0; blocks != ""; number++ {
		var whole bool
		if blocks, whole = strings.CutPrefix(blocks, string(block(fmt.Sprint(number)))); !whole {
			t.Fatalf("block %d is damaged", number)
		}
	}
}

// An actor's end closes all that it holds, so only a long life can show a leak.
func TestEnduresWithoutGatheringDescriptors(t *testing.T) {
	u, address := newBlockReader(t)
	sh := u.Start("run", "--name", "job", "--", "bash")
	work := func() {
		want(t, sh.Shell(`for i in 1 2 3; do
			exec 3<>/dev/tcp/`+strings.Replace(address, ":", "/", 1)+`; printf 'GET /1 HTTP/1.0\r\nHost: host.internal\r\n\r\n' >&3
			mkdir d; cat <&3 > d/f; exec 3<d/f; mv d e; rm -r e; tail -c2 <&3; exec 3<&-
		done`), " 1 1 1")
	}
	// The guest's count includes kap-bind's and the relay's. Its kernel counts them in batches.
	const batch = 32
	descriptors := func() (host, guest int) {
		for pid := range u.Processes() {
			open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
			host += len(open)
		}
		must.Get(fmt.Sscan(sh.Shell("read open _ < /proc/sys/fs/file-nr; echo $open"), &guest))
		return host, guest
	}
	narrow := func() { u.Must("narrow", "job", "-f", "intent.yaml") }
	suspend := func() {
		u.Must("suspend", "job")
		sh.Wait().Expect(75)
		sh = u.Start("resume", "job")
	}

	for _, transition := range []func(){narrow, suspend} {
		work()
		transition()
		work()
		hostAtFirst, guestAtFirst := descriptors()
		for range *rounds {
			transition()
			work()
		}
		harness.Eventually(t, fmt.Sprintf("%d descriptors on the host and %d in the guest", hostAtFirst, guestAtFirst), func() bool {
			host, guest := descriptors()
			return host <= hostAtFirst && guest <= guestAtFirst+batch
		})
	}
}
