package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/intentd/intentd/refine"
)

// reportFile is where --report writes. It often lies where the workload can write too.
type reportFile struct {
	file    *os.File
	written bytes.Buffer
	err     error
}

func createReport(name string) (*reportFile, error) {
	file, err := createFor("--report", name, 0o666)
	return &reportFile{file: file}, err
}

func (r *reportFile) add(refusal *refine.Refusal) {
	r.err = cmp.Or(r.err, json.NewEncoder(printableJSON{io.MultiWriter(&r.written, r.file)}).Encode(refusal))
}

// finish closes the report, once the workload is gone.
func (r *reportFile) finish() error {
	return errors.Join(r.err, r.restore(), r.file.Close())
}

// restore undoes the workload's edits, and fails if the name now stands for another file.
func (r *reportFile) restore() error {
	held, err := r.file.Stat()
	if err != nil || isStream(r.file.Name()) || !held.Mode().IsRegular() {
		return err
	}
	if named, err := os.Lstat(r.file.Name()); err != nil || !os.SameFile(held, named) {
		return fmt.Errorf("--report: %s was removed or replaced during the run\n"+
			"  put it where the command can't write", r.file.Name())
	}
	if err := r.file.Truncate(0); err != nil {
		return err
	}
	_, err = r.file.WriteAt(r.written.Bytes(), 0)
	return err
}
