package resolve

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"

	"github.com/intentd/intentd/intentd/guest"
	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/intentd/machine/qemu"
	"github.com/intentd/intentd/refine"
)

var (
	devices = []string{
		"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts",
	}
	// deviceLinks lead to the process's own descriptors.
	deviceLinks = []string{"/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd"}

	// machineFacts is what C libraries, language runtimes and tools such as ps and nproc read to size themselves.
	machineFacts = []string{
		"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/uptime", "/proc/loadavg", "/proc/version", "/proc/version_signature",
		"/proc/filesystems", "/proc/cgroups", "/proc/devices", "/proc/vmstat", "/proc/swaps", "/proc/diskstats", "/proc/tty/drivers",
		"/proc/sys/crypto", "/proc/sys/fs", "/proc/sys/net", "/proc/sys/user", "/proc/sys/vm",
		"/proc/sys/kernel/cap_last_cap", "/proc/sys/kernel/hostname", "/proc/sys/kernel/ngroups_max", "/proc/sys/kernel/osrelease",
		"/proc/sys/kernel/ostype", "/proc/sys/kernel/overflowgid", "/proc/sys/kernel/overflowuid", "/proc/sys/kernel/pid_max",
		"/proc/sys/kernel/random", "/proc/sys/kernel/threads-max", "/proc/sys/kernel/version",
		"/sys/devices/system", "/sys/devices/virtual/net", "/sys/class/net", "/sys/fs/cgroup", "/sys/kernel/mm",
	}
	// ownSettings are the entries that a process writes to describe itself. The id maps need a user namespace first.
	ownSettings = []string{"comm", "task/*/comm", "oom_score_adj", "coredump_filter", "uid_map", "gid_map", "setgroups"}
)

type ruleList []refine.Rule

func (l *ruleList) add(key refine.Key, purpose string, paths ...refine.Path) {
	for _, p := range paths {
		*l = append(*l, refine.Rule{Key: key, Path: p, Text: purpose})
	}
}

// baseline returns the rules that every workload has, given what this one shares and the files that govern it.
func (r *resolver) baseline(inUse []string) (refine.Baseline, error) {
	baseline := refine.Baseline{Shared: r.shared, Private: r.private()}
	if r.image != nil {
		baseline.Image = slices.Sorted(maps.Keys(r.image.tops))
	}
	baseline.Allow = r.baselineAllows(baseline.Private)

	denial := r.denial()
	own, err := r.protectIntentd(denial, inUse)
	if err != nil {
		return baseline, err
	}
	repositories := r.protectRepositories(denial)
	git := repositories.baseline()
	baseline.Deny, baseline.GitDirs = slices.Concat(own, git.Deny), git.GitDirs
	return baseline, repositories.err
}

// private lists the folders that are the guest's own. One that the intent shares is the host's instead.
func (r *resolver) private() []string {
	folders := slices.DeleteFunc(slices.Compact([]string{"/tmp", r.home}), func(folder string) bool {
		return folder == "/" || !r.fromHost(folder) || r.view.shared.covers(folder)
	})
	return append(folders, sharedMemory)
}

func (r *resolver) baselineAllows(private []string) []refine.Rule {
	var rules ruleList
	for _, folder := range r.rootFolders() {
		rules = append(rules, refine.Rule{
			Key: refine.Read, Path: refine.Path{Base: folder}, Except: r.sharedWithin(folder), Text: "the root's system folders",
		})
	}
	for _, folder := range private {
		rules = append(rules, refine.Rule{
			Key: refine.Write, Path: refine.Path{Base: folder}, Except: r.sharedWithin(folder), Text: "the guest's private folders",
		})
	}
	skeleton := slices.DeleteFunc(slices.Sorted(maps.Keys(r.view.skeleton)), r.view.shared.covers)
	rules.add(refine.Read, "listing the folders on the way to a share", exactly(append(skeleton, "/dev")...)...)
	rules.add(refine.Write, "harmless devices and ptys", whole(devices...)...)

	if len(r.file.Servers) > 0 {
		rules = append(rules, refine.Rule{Key: refine.Connect, Text: "the gate to the intent's servers", Endpoint: refine.Endpoint{
			Protocols: refine.TCP, Name: refine.GateHost, FirstPort: refine.GatePort, LastPort: refine.GatePort,
		}})
	}

	rules.add(refine.Procfs, "facts about the machine", append(exactly("/proc"), whole(machineFacts...)...)...)
	for digit := '1'; digit <= '9'; digit++ { // The guest hides every process but the workload's own.
		rules.add(refine.Procfs, "the workload's own entries", refine.Path{Base: "/proc", Glob: string(digit) + "*"})
	}
	for _, setting := range ownSettings {
		rules.add(refine.Write, "a process's own settings", refine.Path{Base: "/proc", Glob: "*/" + setting, Exact: true})
	}
	return rules
}

// rootFolders lists what the baseline reads. The guest's /etc holds only what is harmless, unless the host's is shared.
func (r *resolver) rootFolders() []string {
	if r.image != nil {
		return r.image.folders()
	}
	if r.blind {
		return append(slices.Clone(systemFolders), etc)
	}
	folders := slices.DeleteFunc(slices.Clone(systemFolders), func(folder string) bool { return r.links.read(folder) != "" || !exists(folder) })
	if !r.view.shared.covers(etc) {
		return append(folders, etc)
	}
	for _, folder := range []string{etc, etc + "/ssl"} {
		for _, entry := range r.searcher.list(folder) {
			if name := path.Join(folder, entry.Name()); inRoot(name) {
				folders = append(folders, name)
			}
		}
	}
	return folders
}

// sharedWithin lists what a baseline allow on a folder must leave to the intent's own rules.
func (r *resolver) sharedWithin(folder string) []refine.Path {
	if guestsOwn(folder) || r.image == nil && inRoot(folder) && !refine.Beneath(r.workspace, folder) {
		return nil
	}
	var within []refine.Path
	for _, share := range r.shared {
		if refine.Beneath(share.Base, folder) || share.Glob != "" && refine.Beneath(folder, share.Base) {
			within = append(within, share)
		}
	}
	// A write to ../name would look as if it had reached the host, and then be lost.
	if parent := path.Dir(r.workspace); parent != folder && refine.Beneath(parent, folder) && !r.inRoot(parent) {
		within = append(within, refine.Path{Base: parent})
	}
	return outermost(within)
}

// protectIntentd denies what a workload could use to widen its own next run.
func (r *resolver) protectIntentd(d *denial, inUse []string) ([]refine.Rule, error) {
	state, stateErr := home.State()
	usualState, usualErr := home.DefaultState()
	config, configErr := home.Config()
	cache, cacheErr := home.Cache()
	program, programErr := os.Executable()
	if err := cmp.Or(stateErr, usualErr, configErr, cacheErr, programErr); err != nil {
		return nil, err
	}
	var rules []refine.Rule
	deny := func(rule refine.Rule, names ...string) {
		for _, name := range slices.Compact(names) {
			if name = from(r.folder, name); r.fromHost(path.Clean(name)) || r.fromHost(r.links.real(name)) {
				rules = append(rules, d.rules(rule, name, "")...)
			}
		}
	}
	deny(refine.Rule{Key: refine.Read, Text: "intentd's state and keys"}, state, usualState)
	deny(refine.Rule{Key: refine.Write, Text: "intentd's configuration"}, config, home.SystemConfig)
	deny(refine.Rule{Key: refine.Write, Text: "intentd's program"}, programFiles(program)...)
	deny(refine.Rule{Key: refine.Write, Text: "intentd's guest and other workspaces' caches", Except: []refine.Path{{Base: r.caches, Glob: "*"}}}, cache)
	deny(refine.Rule{Key: refine.Write, Text: "the intent and its ceilings"}, slices.Sorted(slices.Values(append(inUse, path.Join(r.workspace, DefaultFile))))...)
	return rules, nil
}

// programFiles lists what intentd runs outside the guest, or boots in it.
func programFiles(program string) []string {
	files := append(guest.Dirs(), program)
	if emulator, err := exec.LookPath(cmp.Or(os.Getenv(qemu.ProgramVariable), "qemu-system-x86_64")); err == nil {
		files = append(files, emulator)
	}
	return files
}
