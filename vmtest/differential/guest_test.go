// Package differential compares the booted kernel with the model, on generated intents, trees and operations.
package differential

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/intentd/share"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/kernel/encode"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/vmtest/differential/script"
)

var image = sync.OnceValues(func() (guest.Image, error) {
	return guest.Build(context.Background(), guest.Options{Init: "./testdata/init"})
})

// vm is a running guest.
type vm struct {
	machine machine.Machine
	orders  *gob.Encoder
	answers *gob.Decoder
	// server is set if the files are the host's.
	server *share.Server
}

// boot starts a guest that works on a tmpfs or, if shared names one, on a folder of the host.
func boot(t *testing.T, cpus int, shared string) *vm {
	built, err := image()
	must.Pass(t, err)
	m, err := qemu.New(machine.Config{Guest: built, CPUs: cpus})
	must.Pass(t, err)
	t.Cleanup(func() { must.Pass(t, m.Close()) })
	v := &vm{machine: m}
	if shared != "" {
		v.share(t, shared)
	}
	must.Pass(t, m.Boot(t.Context()))
	conn, err := machine.DialListener(t.Context(), m, script.Port)
	must.Pass(t, err)
	v.orders, v.answers = gob.NewEncoder(conn), gob.NewDecoder(conn)
	must.Pass(t, v.orders.Encode(script.Setup{UID: uint32(os.Getuid()), GID: uint32(os.Getgid()), Shared: shared != ""}))
	return v
}

// share serves a folder with the host's wall open, so that it can't cover for a wrong answer of the kernel's.
func (v *vm) share(t *testing.T, folder string) {
	policy, err := refine.Compile(refine.Authority{
		Workspace: folder,
		Baseline:  refine.Baseline{Shared: []refine.Path{{Base: folder}}},
		Layers:    []refine.Layer{{Allow: []refine.Rule{rule(refine.Read, "/"), rule(refine.Write, folder)}}},
	})
	must.Pass(t, err)
	v.server, err = share.New(share.Config{Dir: t.TempDir(), Policy: policy})
	must.Pass(t, err)
	t.Cleanup(func() { must.Pass(t, v.server.Close()) })
	requestPort, err := v.machine.Listen(relay.RequestPort)
	must.Pass(t, err)
	noticePort, err := v.machine.Listen(relay.NoticePort)
	must.Pass(t, err)
	go func() {
		requests, requestErr := requestPort.Accept()
		notices, noticeErr := noticePort.Accept()
		if requestErr == nil && noticeErr == nil {
			_ = v.server.Serve(requests, notices) // If it ends early, the steps fail.
		}
	}()
}

func rule(key refine.Key, base string) refine.Rule {
	return refine.Rule{Key: key, Path: refine.Path{Base: base}}
}

func (v *vm) send(t *testing.T, batch script.Batch) (results script.Results) {
	t.Helper()
	if err := errors.Join(v.orders.Encode(batch), v.answers.Decode(&results)); err != nil {
		t.Fatal(err, v.machine.Wait())
	}
	return results
}

// install starts an epoch. It returns false for an authority that is too complex.
func (v *vm) install(t *testing.T, authority refine.Authority) bool {
	t.Helper()
	authority.Baseline.Allow = append([]refine.Rule{rule(refine.Exec, script.Worker)}, authority.Baseline.Allow...)
	policy, err := refine.Compile(authority)
	must.Pass(t, err)
	tables, err := encode.Encode(policy)
	if _, tooComplex := errors.AsType[*refine.RuleError](err); tooComplex {
		return false
	}
	must.Pass(t, err)
	v.send(t, script.Batch{Tables: tables})
	return true
}

// outside changes the tree from beyond the igroup: on the host, if the files are the host's.
func (v *vm) outside(t *testing.T, steps ...script.Step) {
	t.Helper()
	if v.server == nil {
		succeeded(t, steps, v.send(t, script.Batch{Outsider: steps}).Outsider)
		return
	}
	succeeded(t, steps, new(script.Runner).Run(steps))
	must.Pass(t, v.server.Settle(t.Context()))
}

func succeeded(t *testing.T, steps []script.Step, results []unix.Errno) {
	t.Helper()
	for index, errno := range results {
		if errno != 0 {
			t.Fatalf("%+v, outside the igroup: %v", steps[index], errno)
		}
	}
}
