// Package unpack applies an image's layers to a folder, with no privilege and no trust in them.
//
// Every file becomes the caller's. Devices, set-id bits and extended attributes are left out. A link in a path is
// followed as the guest would follow it, with the folder for its root.
package unpack

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	securejoin "github.com/cyphar/filepath-securejoin"
	"golang.org/x/sys/unix"
)

// Tree is a root in the making. Nothing else may change its folder. Its names are relative, and "." is the top.
type Tree struct {
	root         *os.Root
	limits, used Limits
	// fresh has what the present layer has made, and the folders above that. Its whiteouts spare these.
	fresh map[string]bool
	// cleared has the folders that hold nothing older, so that repeated whiteouts cost nothing.
	cleared map[string]bool
	// times are set last, since each new entry changes its folder's.
	times map[string]time.Time
	// last is the latest folder that was resolved. An archive lists a folder's files together.
	last struct{ spelled, real string }
	// parent is the latest entry's folder, kept open so that its path is walked once. An entry removes only beneath it.
	parent     *os.Root
	parentName string
	buffer     []byte
}

// Open starts a tree in an empty folder.
func Open(folder string, limits Limits) (*Tree, error) {
	root, err := os.OpenRoot(folder)
	return &Tree{root: root, limits: limits, times: map[string]time.Time{}, buffer: make([]byte, copyBuffer)}, err
}

// Close gives the folders their times.
func (t *Tree) Close() error {
	for name, modified := range t.times {
		if info, err := t.root.Lstat(name); err == nil && info.IsDir() {
			_ = t.root.Chtimes(name, modified, modified) // Nothing depends on them.
		}
	}
	t.leave()
	return t.root.Close()
}

// Apply adds a layer, and reads it to its end so that the caller can check its digest.
func (t *Tree) Apply(layer io.Reader) error {
	t.fresh, t.cleared, t.last.spelled = map[string]bool{".": true}, map[string]bool{}, ""
	t.leave()
	stream := &metered{layer, t}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream)
			return err
		}
		if err != nil {
			return err
		}
		if err := t.add(header, archive); err != nil {
			return fmt.Errorf("%q: %w", header.Name, withoutPath(err))
		}
	}
}

// withoutPath keeps an archive's own text out of a message, unless it is quoted.
func withoutPath(err error) error {
	if errno, is := errors.AsType[unix.Errno](err); is {
		return errno
	}
	if inner := errors.Unwrap(err); inner != nil {
		return withoutPath(inner)
	}
	return err
}

func (t *Tree) add(header *tar.Header, content io.Reader) error {
	if err := t.spend(0, 1); err != nil || header.Typeflag == tar.TypeXGlobalHeader {
		return err
	}
	name, err := t.locate(header.Name)
	switch {
	case err != nil:
		return err
	case name == "." && header.Typeflag != tar.TypeDir:
		return errors.New("the root must be a folder")
	case strings.Contains("/"+path.Dir(name), "/"+whiteoutPrefix):
		return nil // aufs kept its own records in such folders.
	}
	if err := t.enter(path.Dir(name)); err != nil {
		return err
	}
	if strings.HasPrefix(path.Base(name), whiteoutPrefix) {
		return t.whiteout(name)
	}
	if old, err := t.parent.Lstat(path.Base(name)); err == nil && (!old.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := t.remove(name); err != nil { // Never written through: it may be a link.
			return err
		}
	}
	t.fresh[name] = true
	return t.create(name, header, content)
}

// locate returns where an archive's name leads. Its last part may be a link, and no other is.
func (t *Tree) locate(spelled string) (string, error) {
	name := path.Clean(strings.TrimLeft(spelled, "/"))
	if !filepath.IsLocal(name) {
		return "", errors.New("it leads out of the image")
	}
	if strings.Count(name, "/") >= maxDepth {
		return "", errTooDeep
	}
	if folder := path.Dir(name); folder != t.last.spelled {
		joined, err := securejoin.SecureJoin(t.root.Name(), folder)
		if err != nil {
			return "", err
		}
		t.last.spelled, t.last.real = folder, "."+strings.TrimPrefix(joined, filepath.Clean(t.root.Name()))
	}
	if name = path.Join(t.last.real, path.Base(name)); strings.Count(name, "/") >= maxDepth {
		return "", errTooDeep
	}
	return name, nil
}

var errTooDeep = fmt.Errorf("it lies more than %d folders deep", maxDepth)

// enter makes a folder the parent.
func (t *Tree) enter(name string) (err error) {
	if name == t.parentName {
		return nil
	}
	t.leave()
	if err := t.makeFolders(name); err != nil {
		return err
	}
	if t.parent, err = t.root.OpenRoot(name + "/."); err == nil { // The dot keeps a FIFO from being opened.
		t.parentName = name
	}
	return err
}

func (t *Tree) leave() {
	if t.parent != nil {
		t.parent.Close()
	}
	t.parent, t.parentName = nil, ""
}

func (t *Tree) makeFolders(name string) error {
	if info, err := t.root.Lstat(name); t.fresh[name] && err == nil && info.IsDir() {
		return nil
	}
	if err := t.makeFolders(path.Dir(name)); err != nil {
		return err
	}
	t.fresh[name] = true
	err := t.root.Mkdir(name, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return cmp.Or(err, t.root.Chmod(name, 0o755), t.spend(0, 1))
}

func (t *Tree) remove(name string) error {
	t.last.spelled = ""
	return t.root.RemoveAll(name)
}

func (t *Tree) spend(bytes int64, entries int) error {
	if bytes > t.limits.Bytes-t.used.Bytes {
		return fmt.Errorf("the image unpacks to more than %d bytes, which is the limit", t.limits.Bytes)
	}
	t.used.Bytes += bytes
	if t.used.Entries += entries; t.used.Entries > t.limits.Entries {
		return fmt.Errorf("the image has more than %d entries, which is the limit", t.limits.Entries)
	}
	return nil
}

// metered charges a tree for what is read.
type metered struct {
	io.Reader
	tree *Tree
}

func (m *metered) Read(buffer []byte) (int, error) {
	count, err := m.Reader.Read(buffer)
	if over := m.tree.spend(int64(count), 0); over != nil {
		return 0, over
	}
	return count, err
}
