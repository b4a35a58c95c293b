package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/intentd/machine"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/vsockd/grant"
	"github.com/intentd/intentd/vsockd/wire"
)

const warmSuffix = ".snapshot"

// Size is a guest's size. Zero means the default.
type Size struct {
	CPUs      int
	MemoryMiB int
}

// Warm is a snapshot of a guest that has loaded KAP and has met no key, grant or file. Every actor starts from one.
type Warm struct {
	image guest.Image
	size  Size
	path  string
}

// Prepare finds the warm snapshot for this guest, hypervisor and size. The first call for each makes it, in seconds.
func Prepare(ctx context.Context, size Size) (*Warm, error) {
	image, err := guest.Find()
	if err != nil {
		return nil, err
	}
	cache, err := home.Cache()
	if err != nil {
		return nil, err
	}
	w := &Warm{image: image, size: Size{cmp.Or(size.CPUs, machine.DefaultCPUs), cmp.Or(size.MemoryMiB, machine.DefaultMemoryMiB)}}
	blank, err := w.blankMachine()
	if err != nil {
		return nil, err
	}
	defer blank.Close()
	w.path = filepath.Join(cache, "warm", blank.Fingerprint()+warmSuffix)
	if w.touch() {
		return w, nil
	}
	return w, w.make(ctx)
}

// newMachine is where a hypervisor is chosen.
var newMachine = func(image guest.Image, size Size, pin []byte) (machine.Machine, error) {
	return qemu.New(machine.Config{Guest: image, CPUs: size.CPUs, MemoryMiB: size.MemoryMiB, Files: map[string][]byte{wire.PinFile: pin}})
}

func (w *Warm) blankMachine() (machine.Machine, error) {
	return newMachine(w.image, w.size, make([]byte, grant.PinSize))
}

// touch reports whether the snapshot exists, and marks it as used.
func (w *Warm) touch() bool {
	_ = os.Chtimes(w.path, time.Time{}, time.Now()) // a read-only cache serves too
	_, err := os.Stat(w.path)
	return err == nil
}

// make takes the snapshot, unless another process does so first.
func (w *Warm) make(ctx context.Context) error {
	folder := filepath.Dir(w.path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("can't make the cache folder: %w\n  set XDG_CACHE_HOME to a folder that you can write", err)
	}
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock %s: %w", folder, err)
	}
	defer lock.Close()
	if w.touch() {
		return nil
	}
	if err := errors.Join(evict(folder), w.boot(ctx)); err != nil {
		return fmt.Errorf("prepare the guest: %w", err)
	}
	return nil
}

func (w *Warm) boot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bootDeadline)
	defer cancel()
	m, err := w.blankMachine()
	if err != nil {
		return err
	}
	defer m.Close()
	context.AfterFunc(ctx, func() { _ = m.Close() })
	if err := m.Boot(ctx); err != nil {
		return err
	}
	if err := parkFresh(ctx, m); err != nil {
		time.AfterFunc(postMortem, cancel)
		return cmp.Or(explainExit(m.Wait()), err)
	}
	_, err = m.Save(ctx, w.path)
	return err
}

// parkFresh waits until the guest is up, and leaves it waiting for its next connection.
func parkFresh(ctx context.Context, m machine.Machine) error {
	conn, err := dial(ctx, m)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Send(&wire.Park{}); err != nil {
		return err
	}
	answer, err := conn.Receive()
	if _, parked := answer.(*wire.Parked); err == nil && !parked {
		return unasked(answer)
	}
	return err
}

// evict makes room for one more snapshot, by removing those that have gone unused for longest.
func evict(folder string) error {
	entries, err := os.ReadDir(folder)
	var snapshots []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == warmSuffix {
			snapshots = append(snapshots, info)
		}
	}
	slices.SortFunc(snapshots, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range snapshots[min(len(snapshots), maxWarmSnapshots-1):] {
		err = errors.Join(err, os.Remove(filepath.Join(folder, old.Name())))
	}
	return err
}
