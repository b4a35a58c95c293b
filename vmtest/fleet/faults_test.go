package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestFaultsLoseNoTransitionAndNothingLeavesAfterARevocation(t *testing.T) {
	f := newFleet(t, "3s")
	f.operate(0, "create", "--name", "ledger").Expect(0)
	nodes := []*node{f.newNode(0), f.newNode(1)}
	shells := []*harness.Process{nodes[0].chatter(), nodes[1].chatter()}

	// A replica dies. Its node misses a narrowing, and thaws under it.
	acknowledged := f.amidTransitions("kill", 1, func() {
		must.Pass(t, f.replicas[1].Cmd.Process.Kill())
		f.replicas[1].Wait()
	})
	f.operate(0, "narrow", "job", "-f", "narrower.yaml").Expect(0, "its lease has run out")
	nodes[1].awaitFrozen()
	nodes[0].awaitOutflow()
	for _, sh := range shells {
		sh.Say("read line <&3 && echo allowed || echo refused")
	}
	f.serve(1)
	for _, sh := range shells {
		want(t, sh.Stdout.Await("\n"), "refused\n")
	}

	// The database crashes. Every actor waits for it.
	acknowledged = append(acknowledged, f.amidTransitions("crash", 0, postgres.Crash)...)
	for _, n := range nodes {
		n.awaitFrozen()
	}
	must.Pass(t, postgres.Restart())
	for _, n := range nodes {
		n.awaitOutflow()
	}

	// A node is cut off, with nearly a whole lease in hand and its workload's files and sink still in reach.
	nodes[1].cutOff()
	f.operate(0, "revoke", "job").Expect(0, "its lease has run out")
	atReturn := []outflow{nodes[0].outflow(), nodes[1].outflow()}
	nodes[1].awaitFrozen()
	next := epochOf(t, f.operate(1, "reanchor", "ledger").Expect(0))
	nodes[1].reconnect()
	for i, n := range nodes {
		shells[i].Wait().Expect(137, "job was revoked")
		if now := n.outflow(); now != atReturn[i] || !strings.HasPrefix(n.status(), "Revoked: ") {
			t.Errorf("%s was at %+v when revoke returned, and ended at %+v, with the status %q", n.name, atReturn[i], now, n.status())
		}
	}

	// The number of a lost epoch would have been given out again.
	if acknowledged = append(acknowledged, next); !slices.IsSorted(acknowledged) || len(slices.Compact(slices.Clone(acknowledged))) < len(acknowledged) {
		t.Errorf("these epochs were acknowledged in turn: %v", acknowledged)
	}
	f.operate(0, "verify", "ledger").Expect(0)
	if job := f.operate(1, "verify", "job").Expect(0).Stdout; !strings.Contains(job, "verified to epoch 3") {
		t.Errorf("the narrowing or the revocation is lost:\n%s", job)
	}
}

// amidTransitions starts several on a replica, and causes a fault as soon as the first is acknowledged. It returns the
// epochs of all that were, in order.
func (f *fleet) amidTransitions(name string, replica int, fault func()) (acknowledged []int) {
	const transitions = 6
	var started []*harness.Process
	for i := range transitions {
		file := fmt.Sprint(name, i, ".yaml")
		f.operator.Write(file, "objective: "+file+"\n")
		started = append(started, f.operator.Start("reanchor", "ledger", "-f", file, "--server", f.urls[replica]))
	}
	harness.Eventually(f.t, "a transition", func() bool {
		return slices.ContainsFunc(started, func(p *harness.Process) bool { return p.Stdout.String() != "" })
	})
	fault()
	for _, transition := range started {
		if result := transition.Wait(); result.Status == 0 {
			acknowledged = append(acknowledged, epochOf(f.t, result))
		}
	}
	if f.t.Logf("%s: %d of %d were acknowledged", name, len(acknowledged), transitions); len(acknowledged) == 0 {
		f.t.Fatal("there is nothing to lose")
	}
	slices.Sort(acknowledged)
	return acknowledged
}

func epochOf(t *testing.T, transition harness.Result) (epoch int) {
	_, err := fmt.Sscanf(transition.Stdout, "ledger: active at epoch %d", &epoch)
	must.Pass(t, err)
	return epoch
}

func (n *node) awaitFrozen() {
	n.t.Helper()
	harness.Eventually(n.t, n.name+" to freeze", func() bool { return strings.HasPrefix(n.status(), "Frozen: ") })
}
