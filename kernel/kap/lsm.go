package kap

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/ringbuf"
)

// Options configure the LSM.
type Options struct {
	// Open lets a task outside the igroup do anything, as kap.default=open asks. By default it can do nothing.
	Open bool
}

// LSM is KAP, loaded and attached. It stays so for as long as the process that loaded it lives, so keep it reachable.
type LSM struct {
	objects *ebpf.Collection
	hooks   []*Hook
	// mappings lists those that exceed the tables.
	mappings *link.Iter
	regions  regions
	igroup   *IGroup

	ring *ringbuf.Reader
	// eventsMu is held by the one caller that reads events.
	eventsMu sync.Mutex
	merging  map[uint64]Event
	pending  []Event
	flushed  bool
}

// Load attaches KAP, with an empty igroup whose tables refuse everything. The calling process, and what it starts
// outside the igroup from then on, are trusted. It needs /proc and /sys, and mounts [CgroupRoot] itself.
func Load(options Options) (*LSM, error) {
	trusted, members, err := makeCgroups()
	if err != nil {
		return nil, err
	}
	spec, err := loadBpf()
	if err != nil {
		return nil, err
	}
	system := bpfKapSystem{TrustedCgroup: trusted.id, Closed: flag(!options.Open)}
	sizeRegions(spec)
	if err := errors.Join(
		spec.Variables[bpfVarSystem].Set(system),
		spec.Variables[bpfVarIgroup].Set(bpfKapIgroup{Cgroup: members.id}),
	); err != nil {
		return nil, err
	}

	lsm := &LSM{merging: map[uint64]Event{}}
	if lsm.objects, err = ebpf.NewCollection(spec); err != nil {
		return nil, fmt.Errorf("load the LSM: %w", err)
	}
	if lsm.regions, err = mapRegions(lsm.objects); err != nil {
		return nil, err
	}
	if lsm.ring, err = ringbuf.NewReader(lsm.objects.Maps[bpfMapEvents]); err != nil {
		return nil, err
	}
	if lsm.mappings, err = link.AttachIter(link.IterOptions{Program: lsm.objects.Programs[bpfProgListWithdrawn]}); err != nil {
		return nil, err
	}
	lsm.igroup = &IGroup{lsm: lsm, cgroup: members}
	lsm.hooks = findHooks(spec, lsm.objects)
	// The library probes the kernel at its first run of a program, which is better done before the warm snapshot.
	return lsm, errors.Join(lsm.attach(false), lsm.forgetAll())
}

// forgetAll ends every cached verdict.
func (l *LSM) forgetAll() error {
	_, err := l.objects.Programs[bpfProgForgetAll].Run(nil)
	return err
}

// IGroup returns the guest's one igroup.
func (l *LSM) IGroup() *IGroup { return l.igroup }

// publish tells the hooks which epoch the tables are, and how to apply them.
func (l *LSM) publish(state bpfKapIgroup) error {
	return errors.Join(
		l.objects.Variables[bpfVarEventSeed].Set(rand.Uint64()), // It only has to be unknown to the workload.
		l.objects.Variables[bpfVarIgroup].Set(state),
	)
}

func flag(on bool) uint32 {
	if on {
		return 1
	}
	return 0
}
