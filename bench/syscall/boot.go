package main

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"os"

	"github.com/intentd/intentd/bench/internal/wrap"
	"github.com/intentd/intentd/bench/syscall/job"
	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/intentd/share"
)

// boot is one run of the guest.
type boot struct {
	image    guest.Image
	lsm      string
	rules    int
	counting bool
}

var kernelNames = map[string]string{job.None: "capability", job.KAP: "bpf", job.Landlock: "landlock", job.AppArmor: "apparmor"}

func (b boot) measure(ctx context.Context) ([]job.Result, error) {
	place, err := newSite()
	if err != nil {
		return nil, err
	}
	defer place.remove()
	rounds, policy, err := b.rounds(place)
	if err != nil {
		return nil, err
	}
	files, err := share.New(share.Config{Dir: place.state, Policy: policy, User: share.User{Name: "bench", Group: "bench", Home: place.home}})
	if err != nil {
		return nil, err
	}
	defer files.Close()

	vm, err := b.start(ctx, place, files)
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	defer context.AfterFunc(ctx, func() { vm.Close() })()
	results, err := converse(ctx, vm, job.Job{LSM: b.lsm, Mounts: files.Mounts(), Rounds: rounds})
	if err != nil {
		vm.Close()
		return nil, errors.Join(err, vm.Wait())
	}
	return results, nil
}

func (b boot) start(ctx context.Context, place site, files *share.Server) (machine.Machine, error) {
	config := machine.Config{Guest: b.image, CPUs: 1, MemoryMiB: 1024, KernelArgs: []string{"lsm=" + kernelNames[b.lsm]}, Console: os.Stderr}
	if b.counting {
		// An idle guest's clock would leap ahead, and expire its caches. Allocations count as they do on real hardware.
		config.KernelArgs = append(config.KernelArgs, "idle=poll", "clearcpuid=")
		wrapper, err := wrap.QEMU(place.state, "-icount", "shift=0,sleep=off")
		if err != nil {
			return nil, err
		}
		defer setenv(qemu.ProgramVariable, wrapper)()
		defer setenv(qemu.AcceleratorVariable, "tcg")()
	}
	vm, err := qemu.New(config)
	if err != nil {
		return nil, err
	}
	requests, requestsErr := vm.Listen(relay.RequestPort)
	notices, noticesErr := vm.Listen(relay.NoticePort)
	if err := errors.Join(requestsErr, noticesErr, vm.Boot(ctx)); err != nil {
		return nil, errors.Join(err, vm.Close())
	}
	go serve(files, requests, notices)
	return vm, nil
}

// serve ends with the machine. If it ends sooner, the guest's failure says so.
func serve(files *share.Server, requests, notices net.Listener) {
	first, firstErr := requests.Accept()
	second, secondErr := notices.Accept()
	if firstErr == nil && secondErr == nil {
		_ = files.Serve(first, second)
	}
}

func converse(ctx context.Context, vm machine.Machine, asked job.Job) ([]job.Result, error) {
	conn, err := machine.DialListener(ctx, vm, job.Port)
	if err != nil {
		return nil, err
	}
	if err := gob.NewEncoder(conn).Encode(asked); err != nil {
		return nil, err
	}

	var results []job.Result
	replies := gob.NewDecoder(conn)
	for round := range asked.Rounds {
		var reply job.Reply
		if err := replies.Decode(&reply); err != nil {
			return nil, err
		}
		if reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		for _, result := range reply.Results {
			if round > 0 {
				result.Case = "Narrowed" + result.Case
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// setenv sets a variable until the returned function is called.
func setenv(name, value string) (restore func()) {
	before := os.Getenv(name)
	_ = os.Setenv(name, value) // It fails only for a malformed name.
	return func() { _ = os.Setenv(name, before) }
}
