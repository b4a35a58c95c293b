package report

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"text/template"

	"github.com/intentd/intentd/intentd/machine/qemu"
)

//go:embed page.md.tmpl
var page string

// WritePage writes performance.md and its plots in a folder, from the results of each suite.
func WritePage(folder string, suites map[string]Results) error {
	syscalls := suites["syscall"]
	open := func(c syscallCase) bool { return c.operation() == "Open" }
	otherFile := func(c syscallCase) bool { return !open(c) && strings.Contains(c.name, "depth=") }
	notFile := func(c syscallCase) bool { return !strings.Contains(c.name, "depth=") }
	machine, err := describeMachine(suites["start"])
	if err != nil {
		return err
	}

	filled := map[string]string{"machine": machine, "repository": count(suites["share"].Get(hostEdit, "files"))}
	for name, rows := range map[string]table{
		"open": syscalls.addedTable(open), "files": syscalls.addedTable(otherFile), "others": syscalls.addedTable(notFile),
		"rules": syscalls.rulesTable(), "wall": syscalls.wallTable(func(c syscallCase) bool { return notFile(c) || c.is("depth=6") }),
		"start": startTable(suites["start"]), "idle": idleTable(suites["start"]), "share": shareTable(suites["share"]),
		"edits": editTable(suites["share"]), "width": widthTable(suites["width"]),
		"egress": egressTable(suites["egress"]), "encode": encodeTable(suites["encode"]), "refine": refineTable(suites["refine"]),
		"gate": gateTable(suites["gate"], suites["vet"]), "ps": psTable(suites["ps"]), "fleet": fleetTable(suites["fleet"]),
	} {
		filled[name] = strings.TrimSpace(rows.markdown())
	}
	var text bytes.Buffer
	if err := template.Must(template.New("page").Option("missingkey=error").Parse(page)).Execute(&text, filled); err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(folder, "plots"), 0o755),
		plotOpens(filepath.Join(folder, "plots/open.svg"), syscalls),
		plotShares(filepath.Join(folder, "plots/share.svg"), suites["share"]),
		os.WriteFile(filepath.Join(folder, "performance.md"), text.Bytes(), 0o644),
	)
}

func describeMachine(results Results) (string, error) {
	host, err := qemu.FindHost()
	if err != nil {
		return "", err
	}
	banner, err := exec.Command(host.Program, "--version").Output()
	var version string
	if _, scanErr := fmt.Sscanf(string(banner), "QEMU emulator version %s", &version); err != nil || scanErr != nil {
		return "", errors.Join(err, scanErr)
	}
	accelerator := "software emulation (TCG)"
	if host.KVM {
		accelerator = "KVM"
	}
	return fmt.Sprintf("%d cores (%s), %s, and QEMU %s with %s", runtime.NumCPU(), results.cpu, runtime.Version(), version, accelerator), nil
}
