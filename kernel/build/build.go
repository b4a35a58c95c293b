// Package build compiles the guest's kernel from Debian's source package, once, into a cache.
package build

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// DebianSource is where the package linux-source-6.12 puts its tarball.
const DebianSource = "/usr/src/linux-source-6.12.tar.xz"

//go:embed packages.txt
var packagesFile string

// packages are the Debian packages that compiling needs. The Makefile reads the same file.
var packages = strings.TrimSpace(packagesFile)

// ErrNotCached is Cached's error for a kernel that has yet to be compiled.
var ErrNotCached = errors.New(`the guest's kernel has not been compiled: run "make guest", or "intentd setup"`)

const lockRetry = time.Second

// A Kernel is a source and a config, and the place in a cache for what they compile to.
type Kernel struct {
	source, fragment string
	dir              string
}

// New returns the kernel of a source tarball and a config fragment. Comments and order don't change which it is.
func New(cache, source, fragment string) (Kernel, error) {
	tarball, err := os.Open(source)
	if err != nil {
		return Kernel{}, fmt.Errorf("%w\nto build the guest's kernel, run: sudo apt-get install %s", err, packages)
	}
	defer tarball.Close()
	key := sha256.New()
	if _, err := io.Copy(key, tarball); err != nil {
		return Kernel{}, err
	}
	fmt.Fprint(key, makeVariable, parseSettings(fragment)) // maps print sorted
	return Kernel{source: source, fragment: fragment, dir: filepath.Join(cache, fmt.Sprintf("%.8x", key.Sum(nil)))}, nil
}

// Cached returns the path of the stripped vmlinux, or ErrNotCached.
func (k Kernel) Cached() (string, error) {
	path := filepath.Join(k.dir, "vmlinux")
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrNotCached
	}
	return path, err
}

// Build is Cached, but first compiles the kernel if need be, or waits for another process that is doing so.
func (k Kernel) Build(ctx context.Context, progress io.Writer) (string, error) {
	if path, err := k.Cached(); !errors.Is(err, ErrNotCached) {
		return path, err
	}
	if err := os.MkdirAll(k.dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(k.dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintln(progress, "kernel: waiting for another build of it")
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path, err := k.Cached()
	if errors.Is(err, ErrNotCached) {
		err = k.compile(ctx, path, progress)
	}
	return path, err
}
