package egress

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/intentd/intentd/bench/internal/wrap"
	"github.com/intentd/intentd/intentd/egress"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vsockd/tunnel"
)

func BenchmarkEgress(b *testing.B) {
	const size = 64 << 20
	port := startServer(b)
	for _, network := range []string{"intentd", "qemu-user"} {
		b.Run("net="+network, func(b *testing.B) {
			orders := boot(b, network, port)
			for _, job := range []struct {
				name string
				Order
			}{{"download", Order{0, size}}, {"upload", Order{size, 1}}, {"connect", Order{0, 1}}} {
				b.Run("job="+job.name, func(b *testing.B) {
					if job.name != "connect" {
						b.SetBytes(size)
					}
					for b.Loop() {
						fmt.Fprintln(orders, port, job.Upload, job.Download)
						_, err := orders.Read(make([]byte, 1))
						must.Pass(b, err)
					}
				})
			}
		})
	}
}

func startServer(b *testing.B) uint16 {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	must.Pass(b, err)
	b.Cleanup(func() { listener.Close() })
	go tunnel.Serve(listener, func(conn tunnel.Conn) {
		var order Order
		reader, buffer := bufio.NewReader(conn), make([]byte, Chunk)
		if _, err := fmt.Fscanln(reader, &order.Upload, &order.Download); err == nil && Receive(reader, buffer, order.Upload) == nil {
			_ = Send(conn, buffer, order.Download) // The guest counts what arrives.
		}
	})
	return listener.Addr().(*net.TCPAddr).AddrPort().Port()
}

func boot(b *testing.B, network string, port uint16) net.Conn {
	image, err := guest.Build(b.Context(), guest.Options{Init: "./init"})
	must.Pass(b, err)
	if network == "qemu-user" {
		program, err := wrap.QEMU(b.TempDir(), "-netdev", "user,id=net,ipv6=off", "-device", "virtio-net-pci,netdev=net,romfile=,addr=8")
		must.Pass(b, err)
		b.Setenv(qemu.ProgramVariable, program)
	}
	vm, err := qemu.New(machine.Config{Guest: image, Console: os.Stderr})
	must.Pass(b, err)
	b.Cleanup(func() { vm.Close() })

	server := refine.Endpoint{Protocols: refine.TCP, Name: refine.HostLoopback, FirstPort: port, LastPort: port}
	policy, err := refine.Compile(refine.Authority{Layers: []refine.Layer{{Allow: []refine.Rule{{Key: refine.Connect, Endpoint: server}}}}})
	must.Pass(b, err)
	outbound, err := vm.Listen(tunnel.OutboundPort)
	must.Pass(b, err)
	wall := egress.New(egress.Config{
		Policy: policy, Valid: func() error { return nil },
		OnRefusal: func(refusal *refine.Refusal) { b.Error(refusal) }, OnFailure: func(err error) { b.Error(err) },
	})
	go wall.Serve(outbound)

	must.Pass(b, vm.Boot(b.Context()))
	orders, err := machine.DialListener(b.Context(), vm, Port)
	must.Pass(b, err)
	return orders
}
