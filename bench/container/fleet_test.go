package container

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/api/client"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

var (
	fleetContainers = flag.Int("containers", 100_000, "how many containers the fleet's store holds")
	fleetNodes      = flag.Int("nodes", 2000, "how many simulated nodes hold leases, each in a container of its own")
)

// BenchmarkFleet revokes one node's container each round, through a real server on PostgreSQL. The time is from the
// operator's call until the node knows. A node is a real Holder with a connection of its own, and no guest.
func BenchmarkFleet(b *testing.B) {
	ctx, database := b.Context(), postgres.URL(b)
	u := harness.NewUser(b, intent)
	u.Env = append(u.Env, "INTENTD_DB="+database)
	operatorToken, nodeToken := u.Must("token", "create", "--role", "operator"), u.Must("token", "create", "--role", "node")
	service := container.New(must.Get(store.OpenPostgres(ctx, database)), u.State)
	defer service.Close()
	proposal := container.Propose(must.Get(resolve.Load(resolve.Request{File: u.Path("intent.yaml")})))
	names := make([]string, *fleetNodes)
	for i := range names {
		names[i] = must.Get(service.Create(ctx, fmt.Sprint("node", i), proposal)).Name
	}
	pad(b, service, names[0], *fleetContainers-len(names))

	server := u.Start("serve", "--listen", "127.0.0.1:0")
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(server.Stderr.Await("}\n"))
	operator, state := must.Get(client.New(url, operatorToken)), b.TempDir()
	told := make(chan time.Time, len(names))
	var nodes sync.WaitGroup
	var lapses atomic.Int64
	var holders []*container.Holder
	for _, name := range names {
		holder := must.Get(must.Get(client.New(url, nodeToken)).Start(ctx, state, must.Get(operator.ExportGrant(ctx, name, "")), nil))
		holders = append(holders, holder)
		nodes.Go(func() {
			update, err := holder.Next(ctx)
			for ; err == nil; update, err = holder.Next(ctx) {
				if update.Lapsed {
					lapses.Add(1)
				}
			}
			if errors.Is(err, container.ErrRevoked) {
				told <- time.Now()
				must.Do(holder.Close(137, "revoked"))
			}
		})
	}
	if listed := len(must.Get(operator.List(ctx))); listed != *fleetContainers {
		b.Fatalf("the server lists %d containers", listed)
	}
	idle := cpuShare(server.Cmd.Process.Pid, container.DefaultLease)

	var reached, returned []time.Duration
	for b.Loop() {
		start := time.Now()
		must.Get(operator.Revoke(ctx, names[len(reached)], "", 0))
		returned = append(returned, time.Since(start))
		reached = append(reached, (<-told).Sub(start))
	}
	b.ReportMetric(percentile(reached, 50), "reach-p50-ms")
	b.ReportMetric(percentile(reached, 99), "reach-p99-ms")
	b.ReportMetric(percentile(returned, 99), "return-p99-ms")
	b.ReportMetric(procFigure(server.Cmd.Process.Pid, "status", `VmHWM:\s+(\d+)`)/1024, "server-peak-MB")
	b.ReportMetric(idle, "server-idle-%core")
	b.ReportMetric(float64(lapses.Load()), "lapses")

	for _, holder := range holders {
		must.Do(holder.Close(0, ""))
	}
	nodes.Wait()
	must.Do(server.Cmd.Process.Signal(syscall.SIGTERM))
	server.Wait().Expect(0)
}

func cpuShare(pid int, over time.Duration) float64 {
	// Fields 14 and 15 count hundredths of a second.
	used := func() float64 {
		return procFigure(pid, "stat", `\)(?: \S+){11} (\d+)`) + procFigure(pid, "stat", `\)(?: \S+){12} (\d+)`)
	}
	before := used()
	time.Sleep(over)
	return (used() - before) / over.Seconds()
}

func procFigure(pid int, file, pattern string) float64 {
	text := must.Get(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)))
	return must.Get(strconv.ParseFloat(string(regexp.MustCompile(pattern).FindSubmatch(text)[1]), 64))
}
