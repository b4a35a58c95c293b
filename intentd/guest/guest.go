// Package guest finds or builds the kernel and initramfs that every actor boots.
package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/intentd/version"
)

// DirVariable names the environment variable that points Find at a guest's folder.
const DirVariable = "INTENTD_GUEST"

// The files in a guest's folder.
const (
	kernelFile    = "vmlinux"
	initramfsFile = "initramfs.cpio"
	idFile        = "id"
)

// builtDir is set by the Makefile, so that a copy of bin/intentd still finds its guest.
var builtDir string

// An Image is a guest on disk.
type Image struct {
	ID        string // a digest of the kernel and the initramfs
	Dir       string
	Kernel    string
	Initramfs string
}

func imageAt(dir, id string) Image {
	return Image{ID: id, Dir: dir, Kernel: filepath.Join(dir, kernelFile), Initramfs: filepath.Join(dir, initramfsFile)}
}

// Open returns the guest in a folder.
func Open(dir string) (Image, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Image{}, err
	}
	id, err := os.ReadFile(filepath.Join(dir, idFile))
	if err != nil {
		return Image{}, err
	}
	image := imageAt(dir, strings.TrimSpace(string(id)))
	for _, path := range []string{image.Kernel, image.Initramfs} {
		if _, err := os.Stat(path); err != nil {
			return Image{}, err
		}
	}
	return image, nil
}

// Find returns the guest that belongs to this program.
func Find() (Image, error) {
	for _, dir := range Dirs() {
		if image, err := Open(dir); !errors.Is(err, fs.ErrNotExist) {
			return image, err
		}
	}
	if dir := os.Getenv(DirVariable); dir != "" {
		return Image{}, fmt.Errorf("there is no guest kernel and initramfs in %s: correct or unset $%s", dir, DirVariable)
	}
	return Image{}, errors.New(`this intentd has no guest kernel and initramfs: run "intentd setup" to build them`)
}

// Dirs lists the folders in which Find looks, in order. Whoever can write to one chooses what enforces the next run.
func Dirs() []string {
	if dir := os.Getenv(DirVariable); dir != "" {
		return []string{dir}
	}
	var dirs []string
	if program, err := os.Executable(); err == nil {
		bin := filepath.Dir(program)
		dirs = append(dirs, filepath.Join(bin, "intentd-guest"), filepath.Join(bin, "../lib/intentd"))
	}
	if builtDir != "" {
		dirs = append(dirs, builtDir)
	}
	if dir, err := setupDir(); err == nil {
		dirs = append(dirs, dir)
	}
	return dirs
}

// setupDir is where Setup puts the guest of this version of the program.
func setupDir() (string, error) {
	cache, err := home.Cache()
	return filepath.Join(cache, "setup", version.Module()), err
}
