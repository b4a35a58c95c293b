package kap

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/kernel/encode"
)

// Mode says what happens to an access that exceeds the tables.
type Mode uint8

// Either way the access is reported. What no rule can allow, such as a vsock, is refused in both modes.
const (
	Enforce Mode = iota
	Record
)

// Epoch is what an igroup is bound to.
type Epoch struct {
	LineageRoot [32]byte
	Number      uint64
	Tables      encode.Tables
	Mode        Mode
}

// IGroup is the workload's processes, and the tables that decide for them. Its methods are for one goroutine at a time.
type IGroup struct {
	lsm    *LSM
	cgroup cgroup
	epoch  Epoch
	frozen bool
	// used is set once there may be members, which may hold things that were opened under earlier tables.
	used bool
	// narrowed is set once they do.
	narrowed bool
}

// Epoch returns what was installed last.
func (g *IGroup) Epoch() Epoch { return g.epoch }

// Folder returns the igroup's cgroup, for setting limits.
func (g *IGroup) Folder() string { return g.cgroup.folder.Name() }

// Confine makes the process that attributes start a member, from its first instruction.
func (g *IGroup) Confine(attributes *syscall.SysProcAttr) {
	attributes.UseCgroupFD, attributes.CgroupFD = true, int(g.cgroup.folder.Fd())
	g.used = true
}

// Install binds the igroup to an epoch, in one step as its members see it: they are frozen meanwhile.
//
// If members came before other tables, the new ones reach what is already open. No hook sees a load or a store, so
// each process that maps what they don't allow is killed, and returned. After an error the igroup stays frozen.
func (g *IGroup) Install(epoch Epoch) (killed []Event, err error) {
	changed := g.epoch.Tables != nil && (epoch.Mode != g.epoch.Mode || !slices.Equal(epoch.Tables, g.epoch.Tables))
	wasFrozen := g.frozen
	if g.used && !g.frozen {
		if err := g.Freeze(); err != nil {
			return nil, err
		}
	}

	if err := g.lsm.regions.setTables(epoch.Tables); err != nil {
		return nil, err
	}
	g.epoch = epoch
	if err := g.lsm.publish(bpfKapIgroup{Cgroup: g.cgroup.id, Epoch: epoch.Number, Record: flag(epoch.Mode == Record)}); err != nil {
		return nil, err
	}
	if changed {
		if err := g.lsm.forgetAll(); err != nil {
			return nil, err
		}
	}
	if changed && g.used {
		g.narrowed = true
		if killed, err = g.killHolders(); err != nil {
			return nil, err
		}
	}
	if !wasFrozen && g.frozen {
		err = g.Thaw()
	}
	return killed, err
}

// killHolders kills each member that maps what the tables don't allow, and returns one such mapping of each.
func (g *IGroup) killHolders() ([]Event, error) {
	if g.epoch.Mode == Record {
		return nil, nil
	}
	listing, err := g.lsm.mappings.Open()
	if err != nil {
		return nil, fmt.Errorf("list mappings: %w", err)
	}
	raw, err := io.ReadAll(listing)
	if err = errors.Join(err, listing.Close()); err != nil {
		return nil, fmt.Errorf("list mappings: %w", err)
	}

	var killed []Event
	for len(raw) > 0 {
		var holder rawEvent
		holder, raw = splitEvent(raw)
		if len(killed) > 0 && killed[len(killed)-1].PID == int(holder.Pid) {
			continue
		}
		if err := unix.Kill(int(holder.Pid), unix.SIGKILL); err != nil && !errors.Is(err, unix.ESRCH) {
			return nil, err
		}
		killed = append(killed, g.lsm.decode(holder))
	}
	return killed, nil
}

// Freeze returns once no member can run. Keep serving its shares meanwhile: a member finishes its call first.
func (g *IGroup) Freeze() error {
	if err := set(g.cgroup.freeze, "1"); err != nil {
		return err
	}
	err := g.cgroup.await("frozen 1", freezeTimeout)
	g.frozen = err == nil
	return err
}

// Thaw lets the members run again, once the hooks for what is already open are attached. That is slow the first time,
// and nothing can happen under the old tables meanwhile, so Install doesn't wait for it.
func (g *IGroup) Thaw() error {
	if g.narrowed {
		if err := g.lsm.attach(true); err != nil {
			return err
		}
	}
	g.frozen = false
	return set(g.cgroup.freeze, "0")
}

// Kill kills every member, and returns once they are gone.
func (g *IGroup) Kill() error {
	if err := set(g.cgroup.kill, "1"); err != nil {
		return err
	}
	if err := g.cgroup.await("populated 0", killTimeout); err != nil {
		return err
	}
	g.used = false
	return nil
}
