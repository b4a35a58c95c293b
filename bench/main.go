// Command bench runs every benchmark, one at a time, and writes docs/performance.md. Run it from the repository's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/intentd/intentd/bench/report"
)

const out = "bench/out"

var only = flag.String("run", ".", "a regular expression for the suites to run; the others' last results are kept")

// suite is a go command that leaves results in Go's benchmark format.
type suite struct {
	name string
	args []string
}

func goTest(name, folder, benchmarks, time string) suite {
	return suite{name, []string{"test", "-C", folder, "-run=^$", "-bench=" + benchmarks, "-benchtime=" + time, "-timeout=1h"}}
}

var suites = []suite{
	{"syscall", []string{"run", "./bench/syscall"}},
	goTest("start", "bench/start", ".", "9x"),
	goTest("share", "bench/share", ".", "1x"),
	goTest("egress", "bench/egress", ".", "3s"),
	goTest("encode", "kernel/encode", ".", "3x"),
	goTest("refine", "bench/refine/peers", ".", "1s"),
	goTest("gate", "intentd/gate", ".", "2000x"),
	goTest("vet", "bench/refine", ".", "1x"),
	goTest("ps", "bench/container", "Ps", "21x"),
	goTest("fleet", "bench/container", "Fleet", "500x"),
	goTest("width", "bench/width", ".", "3x"),
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	wanted, err := regexp.Compile(*only)
	if err = errors.Join(err, os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	results := map[string]report.Results{}
	for _, suite := range suites {
		file := filepath.Join(out, suite.name+".txt")
		if wanted.MatchString(suite.name) {
			if err := suite.run(file); err != nil {
				return fmt.Errorf("the %s benchmarks: %w", suite.name, err)
			}
		}
		if results[suite.name], err = report.Read(file); err != nil {
			return err
		}
	}
	log.Print("writing docs/performance.md")
	return report.WritePage("docs", results)
}

func (s suite) run(file string) error {
	log.Printf("== %s", s.name)
	cmd := exec.Command("go", s.args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if s.args[0] != "test" { // It writes the file itself, and prints a table.
		return cmd.Run()
	}
	kept, err := os.Create(file)
	if err != nil {
		return err
	}
	cmd.Stdout = io.MultiWriter(os.Stdout, kept)
	return errors.Join(cmd.Run(), kept.Close())
}
