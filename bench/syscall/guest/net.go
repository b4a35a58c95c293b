package main

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
)

const loopbackPort = 8080

func netCases() []benchmark {
	loopback := unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: loopbackPort}
	address := pointer(&unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: loopback.Addr, Port: loopbackPort>>8 | loopbackPort&0xff<<8})
	const size = unsafe.Sizeof(unix.RawSockaddrInet4{})
	socket := func(kind int) int { return must.Get(unix.Socket(unix.AF_INET, kind, 0)) }

	return []benchmark{
		// A second connect passes every LSM's check and then stops, so no handshake blurs the count.
		{name: "Connect", batch: fastBatch, setUp: func() func(int) error {
			server, client := socket(unix.SOCK_STREAM), socket(unix.SOCK_STREAM)
			must.Do(unix.SetsockoptInt(server, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1))
			must.Do(unix.Bind(server, &loopback))
			must.Do(unix.Listen(server, 1))
			must.Do(unix.Connect(client, &loopback))
			return func(int) error { return expect(unix.EISCONN, raw(unix.SYS_CONNECT, uintptr(client), address, size, 0)) }
		}},
		{name: "SendTo", batch: fastBatch, setUp: func() func(int) error {
			must.Do(unix.Bind(socket(unix.SOCK_DGRAM), &loopback))
			client, data := uintptr(socket(unix.SOCK_DGRAM)), pointer(new(byte))
			return func(int) error {
				if _, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, client, data, 1, 0, address, size); errno != 0 {
					return errno
				}
				return nil
			}
		}},
	}
}
