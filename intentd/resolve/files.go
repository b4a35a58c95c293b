package resolve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/intentd/intentd/refine/intentfile"
)

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func exists(name string) bool {
	var status syscall.Stat_t // Unlike os.Lstat, this allocates next to nothing.
	return syscall.Lstat(name, &status) == nil
}

// readIntent returns enough of a file for the reader to accept it or to say that it is too large.
func readIntent(name string) ([]byte, error) {
	content, err := readUpTo(name, intentfile.MaxSize+1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noIntent(name)
	}
	return content, err
}

// noIntent points to a file that the user may have expected to be found.
func noIntent(name string) error {
	if path.Base(name) != DefaultFile {
		return fmt.Errorf("there is no %s", name)
	}
	for _, near := range []string{"intent.yml", "../" + name, "../../" + name, "../../../" + name} {
		if name == DefaultFile && exists(near) {
			return fmt.Errorf("there is no %s here: did you mean -f %s?", name, near)
		}
	}
	return fmt.Errorf("there is no %s\n  \"intentd init\" writes a starter, and -f names another file", name)
}

// readSmall returns a tool's settings, or nil. It skips a FIFO or a device that was left there to make us wait.
func readSmall(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := readUpTo(name, maxSmallFile) // Then the tool can't read it either.
	return bytes.TrimPrefix(content, []byte("\ufeff"))
}

func readUpTo(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
