package view

import (
	"errors"
	"os"
	"path"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/refine"
)

func TestNoLinkRevealsAKey(t *testing.T) {
	defer unix.Umask(unix.Umask(0)) // The modes decide what is revealed.
	host := t.TempDir()
	for name, mode := range map[string]os.FileMode{
		"tool/conf": 0o644, "tool/secret": 0o600, "tool/server.key": 0o644, "tool/both.pem": 0o644,
		"ssl/private/left-readable": 0o644, "closed/conf": 0o644, "unlinked": 0o644,
	} {
		content := "text"
		if path.Ext(name) == ".pem" {
			content = "-----BEGIN EC PRIVATE KEY-----"
		}
		name = path.Join(host, etc, name)
		if err := errors.Join(os.MkdirAll(path.Dir(name), 0o755), os.WriteFile(name, []byte(content), mode)); err != nil {
			t.Fatal(err)
		}
	}
	v, err := New(Config{Scratch: t.TempDir()}, refine.Authority{}, State{})
	if err != nil {
		t.Fatal(err)
	}
	defer v.Close()
	v.host.Close()
	v.host, err = openTop(host)
	if err := errors.Join(err, os.Chmod(host+"/etc/closed", 0o750)); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{"../../etc/tool", "/etc/ssl/private", "/etc/closed/conf", "/etc", "/etc/../root"} {
		v.Reveal(&File{Source: Root}, "/usr/lib/link", target)
	}

	for name, want := range map[string]error{
		"tool/conf": nil, "tool/both.pem": unix.EACCES, "tool/secret": unix.ENOENT, "tool/server.key": unix.ENOENT,
		"ssl/private/left-readable": unix.ENOENT, "closed/conf": unix.ENOENT, "unlinked": unix.ENOENT,
	} {
		file, err := v.Find(path.Join(etc, name))
		if err == nil {
			var fd int
			fd, err = file.Open(unix.O_RDONLY)
			_ = unix.Close(fd)
			file.Close()
		}
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
