// Package container times `intentd ps` on a large store, and a revocation in a large fleet.
//
//	go test -run '^$' -bench Ps -benchtime 21x ./bench/container
//	go test -run '^$' -bench Fleet -benchtime 500x ./bench/container
package container

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/store"
	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
	"github.com/intentd/intentd/vsockd/grant"
)

const intent = `objective: Analyze quarterly revenue and prepare a board-ready report
expires: 2h
allow:
  read: [./finance]
  write: [./reports]
  exec: [ls, cat]
`

var postgres postgrestest.Server

func TestMain(m *testing.M) {
	defer postgres.Close()
	harness.Main(m)
}

// pad adds copies of a container's summary and signed transition. They take up room, and would not verify.
func pad(b *testing.B, service *container.Service, like string, copies int) {
	must.Do(service.Store().Update(b.Context(), func(tx *store.Tx) error {
		c := must.Get(tx.Find(like))
		link := must.Get(tx.Links(c.ID))[0]
		epochs := make([]store.Epoch, copies)
		for i := range copies {
			c.Name, c.Created = fmt.Sprint("copy", i), time.Now()
			c.ID = grant.Sum([]byte(c.Name)).String()[:grant.IDLength]
			c.Family = c.ID
			epochs[i] = store.Epoch{Container: c, Link: link}
		}
		return tx.AddEpochs(epochs...)
	}))
}

func percentile(times []time.Duration, rank int) float64 {
	slices.Sort(times)
	return times[(len(times)-1)*rank/100].Seconds() * 1000
}

func BenchmarkPs(b *testing.B) {
	for _, containers := range []int{10, 10_000} {
		u := harness.NewUser(b, intent)
		u.Must("create", "--name", "first")
		service := must.Get(container.Open(b.Context(), u.State))
		pad(b, service, "first", containers-1)
		must.Do(service.Close())
		for _, json := range []bool{false, true} {
			b.Run(fmt.Sprintf("containers=%d/json=%t", containers, json), func(b *testing.B) {
				var times []time.Duration
				var cpu time.Duration
				for b.Loop() {
					ps, start := u.Command("ps", fmt.Sprint("--json=", json)), time.Now()
					must.Do(ps.Run())
					times, cpu = append(times, time.Since(start)), cpu+ps.ProcessState.UserTime()+ps.ProcessState.SystemTime()
				}
				b.ReportMetric(percentile(times, 50)*1e6, "ns/op")
				b.ReportMetric(cpu.Seconds()*1000/float64(len(times)), "cpu-ms")
			})
		}
	}
}
