// Package machine_test runs the hypervisor and vsockd against the real kernel, with an init that only answers requests.
package machine_test

import (
	"context"
	"fmt"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/internal/must"
)

const (
	port     = 1024
	patience = 3 * time.Minute
	pinName  = "opt/intentd/pin"
)

var image = sync.OnceValues(func() (guest.Image, error) {
	return guest.Build(context.Background(), guest.Options{Init: "./testdata/init"})
})

func pinned(pin string) machine.Config {
	return machine.Config{Files: map[string][]byte{pinName: []byte(pin)}}
}

func prepare(tb testing.TB, config machine.Config) machine.Machine {
	tb.Helper()
	config.Guest = must.Get(image())
	m := must.Get(qemu.New(config))
	watchdog := time.AfterFunc(patience, func() { _ = m.Close() })
	tb.Cleanup(func() { _, _ = watchdog.Stop(), m.Close() })
	return m
}

func boot(tb testing.TB, config machine.Config) machine.Machine {
	tb.Helper()
	m := prepare(tb, config)
	must.Pass(tb, m.Boot(tb.Context()))
	must.Pass(tb, must.Get(machine.DialListener(tb.Context(), m, port)).Close())
	return m
}

func open(m machine.Machine, request string) machine.Conn {
	conn := must.Get(m.Dial(context.Background(), port))
	must.Get(fmt.Fprintln(conn, request))
	return conn
}

func ask(m machine.Machine, request string) string {
	conn := open(m, request)
	defer conn.Close()
	return string(must.Get(io.ReadAll(conn)))
}
