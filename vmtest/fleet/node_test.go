package fleet

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// sinkPort is on each node's own loopback, so a workload can still reach it when its node is cut off.
const sinkPort = "9000"

// node is a network namespace, with one link to the replicas.
type node struct {
	*harness.User
	t         *testing.T
	name, url string
	namespace netns.NsHandle
	link      netlink.Link

	connections, received atomic.Int64
}

func address(text string) *netlink.Addr {
	parsed, _ := netlink.ParseAddr(text)
	return parsed
}

func claimAddress(t *testing.T, ip string) {
	must.Pass(t, netlink.AddrReplace(harness.Loopback, address(ip+"/32")))
}

// newNode makes the node that uses one replica.
func (f *fleet) newNode(replica int) *node {
	t, name, subnet := f.t, fmt.Sprint("node", replica), fmt.Sprint("10.1.", replica)
	n := &node{User: f.client("node", name), t: t, name: name, url: f.urls[replica]}
	onThread(t, func() {
		var err error
		n.namespace, err = netns.New()
		must.Pass(t, err)
	})
	n.link = &netlink.Veth{LinkAttrs: netlink.LinkAttrs{Name: name}, PeerName: "uplink", PeerNamespace: netlink.NsFd(n.namespace)}
	must.Pass(t, netlink.LinkAdd(n.link))
	t.Cleanup(func() { _, _ = netlink.LinkDel(n.link), n.namespace.Close() })
	must.Pass(t, netlink.AddrAdd(n.link, address(subnet+".1/24")))
	n.reconnect()
	n.inside(func() {
		uplink, err := netlink.LinkByName("uplink")
		must.Pass(t, err)
		must.Pass(t, netlink.AddrAdd(uplink, address(subnet+".2/24")))
		must.Pass(t, netlink.LinkSetUp(uplink))
		must.Pass(t, netlink.LinkSetUp(harness.Loopback))
		must.Pass(t, netlink.RouteAdd(&netlink.Route{Gw: net.ParseIP(subnet + ".1")}))
		sink, err := net.Listen("tcp", "127.0.0.1:"+sinkPort)
		must.Pass(t, err)
		t.Cleanup(func() { sink.Close() })
		go n.drain(sink)
	})
	return n
}

// onThread lets do change the network namespace, for itself and the processes that it starts.
func onThread(t *testing.T, do func()) {
	runtime.LockOSThread()
	own, err := netns.Get()
	must.Pass(t, err)
	defer func() {
		defer own.Close()
		must.Pass(t, netns.Set(own))
		runtime.UnlockOSThread()
	}()
	do()
}

func (n *node) inside(do func()) {
	onThread(n.t, func() {
		must.Pass(n.t, netns.Set(n.namespace))
		do()
	})
}

func (n *node) cutOff()    { must.Pass(n.t, netlink.LinkSetDown(n.link)) }
func (n *node) reconnect() { must.Pass(n.t, netlink.LinkSetUp(n.link)) }

func (n *node) start(verb string, args ...string) (actor *harness.Process) {
	n.inside(func() { actor = n.Start(append([]string{verb, "--server", n.url}, args...)...) })
	return actor
}

func (n *node) drain(sink net.Listener) {
	for {
		conn, err := sink.Accept()
		if err != nil {
			return
		}
		n.connections.Add(1)
		go func() {
			defer conn.Close()
			for size, buffer := 1, make([]byte, 4096); size > 0; n.received.Add(int64(size)) {
				size, _ = conn.Read(buffer)
			}
		}()
	}
}

// chatter starts a shell that has the secret open as 3. In the background it keeps writing to a file, sending on one
// connection, and making others, and no error stops it.
func (n *node) chatter() *harness.Process {
	const sink = "/dev/tcp/host.internal/" + sinkPort
	sh := n.start("run", "--grant", "job.grant", "--status-file", n.statusFile(), "bash")
	want(n.t, sh.Shell("exec 3<secret 4>"+sink+" 5>"+n.name), "")
	sh.Shell("(trap '' PIPE; while :; do echo >&4; echo >&5; : >" + sink + "; sleep 0.1; done) &>/dev/null &")
	n.awaitOutflow()
	return sh
}

func (n *node) statusFile() string { return n.State + ".status" }

func (n *node) status() string {
	text, _ := os.ReadFile(n.statusFile())
	return string(text)
}

// outflow is all that has left a guest.
type outflow struct{ written, sent, connections int64 }

func (n *node) outflow() outflow {
	file, err := os.Stat(n.Path(n.name))
	must.Pass(n.t, err)
	return outflow{file.Size(), n.received.Load(), n.connections.Load()}
}

func (n *node) awaitOutflow() {
	n.t.Helper()
	was := n.outflow()
	harness.Eventually(n.t, n.name+" to write, send and connect", func() bool {
		now := n.outflow()
		return now.written > was.written && now.sent > was.sent && now.connections > was.connections
	})
}
