package share

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

var (
	files   = flag.Int("files", 20_000, "files in the repository")
	copyMiB = flag.Int("copy", 1024, "size of the copied file, in MiB")
)

const (
	filesInFolder = 20
	// warmUps is how many passes come before a repeated one is timed. The guest asks again for the attributes of
	// each file that it has read, so its cache is whole only after two.
	warmUps = 2

	status = "git -C repo --no-optional-locks -c safe.directory='*' status --porcelain"
	search = "grep -rl --exclude-dir=.git needle repo"
	// Dropping the caches drops the programs too, so they are run once more before the clock starts.
	dropCaches = `sync; echo 3 >/proc/sys/vm/drop_caches; for p in git grep tar cp dd; do $p --version; done`
)

func BenchmarkShare(b *testing.B) {
	folder := must.Get(filepath.EvalSymlinks(b.TempDir()))
	// virtiofsd keeps a descriptor for each file and folder that the guest knows.
	var limit unix.Rlimit
	must.Do(unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	if most := int(min(limit.Max, math.MaxInt32) / 10 * 9); *files > most {
		fmt.Printf("note: the repository has %d files, since virtiofsd may open only %d\n", most, limit.Max)
		*files = most
	}
	populate(b, folder)
	const found, changed = "repo/0/0/0.c\n", " M 0/0/0.c\n"
	copied := fmt.Sprintln(*copyMiB << 20)
	archived := fmt.Sprintln(min(*files, filesInFolder*filesInFolder*5))

	b.Run("host-edit/intentd", func(b *testing.B) { hostEdits(b, boot(b, folder), folder) })
	for _, job := range []job{
		{name: "status-first", script: status, want: changed},
		{name: "status-repeated", script: status, want: changed, warmUps: warmUps},
		{name: "grep-first", script: search, want: found},
		{name: "grep-repeated", script: search, want: found, warmUps: warmUps},
		{name: "unpack", script: "mkdir out; tar -xf archive.tar --no-same-owner -C out", verify: "find out -type f | wc -l", want: archived},
		{name: "copy", script: "cp big out", verify: "cmp big out && wc -c <out", want: copied},
		{name: "copy-through-guest", script: "dd if=big of=out bs=1M status=none", verify: "cmp big out && wc -c <out", want: copied},
	} {
		// A guest for each job, because virtiofsd doesn't give all its descriptors back.
		b.Run(job.name, func(b *testing.B) {
			guest := boot(b, folder)
			for _, filesystem := range append([]Filesystem{{Name: "intentd", Folder: folder}}, Peers...) {
				b.Run(filesystem.Name, func(b *testing.B) { job.measure(b, guest, filesystem, folder) })
			}
		})
	}
}

type job struct {
	name, script, want string
	warmUps            int
	// verify, if set, runs on the host, and prints want in the script's place.
	verify string
}

func (j job) measure(b *testing.B, guest *vm, filesystem Filesystem, folder string) {
	script := fmt.Sprintf("cd '%s'; %s", filesystem.Folder, j.script)
	var used time.Duration
	for b.Loop() {
		b.StopTimer()
		must.Do(os.RemoveAll(folder + "/out"))
		guest.run(b, dropCaches)
		for range j.warmUps {
			guest.run(b, script)
		}
		used -= processorTime()
		b.StartTimer()
		got := guest.run(b, script)
		b.StopTimer()
		used += processorTime()
		if j.verify != "" {
			got = onHost(b, folder, j.verify)
		}
		if got != j.want {
			b.Fatalf("got %.500q, want %q", got, j.want)
		}
		b.StartTimer()
	}
	b.ReportMetric(float64(used)/float64(b.N), "cpu-ns/op")
}

// hostEdits times from a write on the host until a guest that has the file cached has seen it and said so.
func hostEdits(b *testing.B, guest *vm, folder string) {
	const edits = 20
	var total, worst time.Duration
	for b.Loop() {
		for range edits {
			must.Do(os.WriteFile(folder+"/edited", []byte("old\n"), 0o644))
			guest.start(fmt.Sprintf(`cd '%s'; await() { until read text <edited && [ "$text" = $1 ]; do :; done; }
				await old; : >ready; await new`, folder))
			for os.Remove(folder+"/ready") != nil {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(50 * time.Millisecond) // The edit starts a batch of events of its own.
			start := time.Now()
			must.Do(os.WriteFile(folder+"/edited", []byte("new\n"), 0o644))
			guest.finish(b)
			total, worst = total+time.Since(start), max(worst, time.Since(start))
		}
	}
	b.ReportMetric(float64(total)/float64(b.N*edits), "ns/op")
	b.ReportMetric(float64(worst), "worst-ns/op")
	b.ReportMetric(float64(*files), "files")
}

// populate makes a repository of files that average 4 KiB, an archive of a tenth as many, and one big file.
func populate(b *testing.B, folder string) {
	random := rand.New(rand.NewPCG(1, 1))
	for index := range *files {
		inner := index / filesInFolder
		name := fmt.Sprintf("%s/repo/%d/%d/%d.c", folder, inner/filesInFolder, inner%filesInFolder, index)
		must.Do(os.MkdirAll(filepath.Dir(name), 0o755))
		must.Do(os.WriteFile(name, []byte(strings.Repeat(fmt.Sprintf("int value_%020d;\n", index), 1+random.IntN(256))), 0o644))
	}
	// Each filesystem numbers inodes in its own way, and one index must suit them all.
	onHost(b, folder, fmt.Sprintf(`
		head -c %dM /dev/urandom >big
		cd repo
		find . -type f -exec touch -d 2020-01-01 {} +
		tar -cf ../archive.tar $(ls | sort -n | head -5)
		git init -q
		git config core.checkStat minimal
		git config core.trustCtime false
		git add .
		git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm start
		echo needle >>0/0/0.c`, *copyMiB))
}

func onHost(b *testing.B, folder, script string) string {
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = folder, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	output, err := command.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}
