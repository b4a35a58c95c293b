// This PID 1 loads KAP and carries out the host's batches, with one worker inside the igroup and one outside.
package main

import (
	"encoding/gob"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/mdlayher/vsock"
	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/relay"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/kernel/kap"
	"github.com/intentd/intentd/vmtest/differential/script"
)

const (
	memoryRoot = "/memory"
	sharedRoot = "/shared"
)

func main() {
	switch {
	case relay.Invoked():
		relay.Main()
	case os.Getpid() != 1:
		work(os.Args[1])
	default:
		serve()
	}
}

func serve() {
	must.Do(unix.Mount("proc", "/proc", "proc", 0, ""))
	must.Do(unix.Mount("sysfs", "/sys", "sysfs", 0, ""))
	must.Do(os.Mkdir(memoryRoot, 0o755))
	must.Do(unix.Mount("tmpfs", memoryRoot, "tmpfs", 0, "mode=0777"))
	must.Do(os.Mkdir(memoryRoot+script.Alias, 0o755))
	must.Do(os.WriteFile(memoryRoot+script.Worker, must.Get(os.ReadFile("/init")), 0o755))
	must.Do(os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0))
	lsm := must.Get(kap.Load(kap.Options{}))

	host := must.Get(must.Get(vsock.ListenContextID(unix.VMADDR_CID_ANY, script.Port, nil)).Accept())
	orders, answers := gob.NewDecoder(host), gob.NewEncoder(host)
	var setup script.Setup
	must.Do(orders.Decode(&setup))
	own := script.Runner{Root: memoryRoot}
	if setup.Shared {
		own.Root = sharedRoot
		must.Do(unix.Mknod("/dev/fuse", unix.S_IFCHR|0o600, int(unix.Mkdev(10, 229))))
		link := must.Get(relay.Start(sharedRoot))
		must.Do(link.Connect())
		defer runtime.KeepAlive(link)
	}
	member, outsider := startWorker(own.Root, setup), startWorker(own.Root, setup)
	// The member joins once it has its user's ids, which it couldn't take inside.
	lsm.IGroup().Confine(&syscall.SysProcAttr{})
	must.Do(os.WriteFile(lsm.IGroup().Folder()+"/cgroup.procs", fmt.Append(nil, member.pid), 0))

	for {
		var batch script.Batch
		must.Do(orders.Decode(&batch))
		configure(lsm, batch)
		results := script.Results{Init: own.Run(batch.Init)}
		awaitMember, awaitOutsider := member.begin(batch.Member), outsider.begin(batch.Outsider)
		results.Member, results.Outsider = awaitMember(), awaitOutsider()
		must.Do(answers.Encode(results))
	}
}

func configure(lsm *kap.LSM, batch script.Batch) {
	for _, hook := range lsm.Hooks() {
		switch {
		case !batch.Rehook || hook.AfterNarrowing():
		case hook.Name == batch.Detached:
			must.Do(hook.Detach())
		default:
			must.Do(hook.Attach())
		}
	}
	for addr, name := range batch.Names {
		must.Do(lsm.SetName(addr, name))
	}
	if batch.Tables != nil {
		igroup := lsm.IGroup()
		if killed := must.Get(igroup.Install(kap.Epoch{Number: igroup.Epoch().Number + 1, Tables: batch.Tables})); killed != nil {
			log.Panicf("the new epoch killed %+v", killed)
		}
	}
}

type worker struct {
	pid     int
	steps   *gob.Encoder
	results *gob.Decoder
}

func startWorker(root string, setup script.Setup) worker {
	command := exec.Command(memoryRoot+script.Worker, root)
	command.Stderr = os.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: setup.UID, Gid: setup.GID}}
	started := worker{steps: gob.NewEncoder(must.Get(command.StdinPipe())), results: gob.NewDecoder(must.Get(command.StdoutPipe()))}
	must.Do(command.Start())
	started.pid = command.Process.Pid
	started.begin([]script.Step{{Op: script.Nameless}})() // By its first answer, it has finished starting.
	return started
}

func (w worker) begin(steps []script.Step) (await func() []unix.Errno) {
	if steps == nil {
		return func() []unix.Errno { return nil }
	}
	must.Do(w.steps.Encode(steps))
	return func() (results []unix.Errno) {
		must.Do(w.results.Decode(&results))
		return results
	}
}

func work(root string) {
	runner := script.Runner{Root: root}
	orders, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var steps []script.Step
		must.Do(orders.Decode(&steps))
		must.Do(answers.Encode(runner.Run(steps)))
	}
}
