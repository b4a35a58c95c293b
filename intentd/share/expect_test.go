package share

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

func wantErr(tb testing.TB, what string, got, want error) {
	tb.Helper()
	if !errors.Is(got, want) {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (g *guest) wantContent(node uint64, want string) {
	g.tb.Helper()
	if got, err := g.read(node); got != want || err != nil {
		g.tb.Errorf("read %q, %v, want %q", got, err, want)
	}
}

func (g *guest) wantNames(folder, want string) {
	g.tb.Helper()
	names, err := g.list(folder)
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want || err != nil {
		g.tb.Errorf("%s has %q, %v, want %q", folder, got, err, want)
	}
}

func (g *guest) wantTold(what string, want ...notice) {
	g.tb.Helper()
	told := g.told()
	for _, n := range want {
		if !told[n] {
			g.tb.Errorf("%s: no notice %v among %v", what, n, told)
		}
	}
}

func wantOnHost(tb testing.TB, name, want string) {
	tb.Helper()
	if got, err := os.ReadFile(name); string(got) != want || err != nil {
		tb.Errorf("the host's %s holds %q, %v, want %q", name, got, err, want)
	}
}

func wantNotOnHost(tb testing.TB, name string) {
	tb.Helper()
	if _, err := os.Lstat(name); !errors.Is(err, os.ErrNotExist) {
		tb.Errorf("the host has %s (%v)", name, err)
	}
}

// snapshot describes a tree closely enough that any change to it shows.
func snapshot(top string) string {
	var text strings.Builder
	must.Do(filepath.Walk(top, func(name string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		fmt.Fprintln(&text, name, stat.Ino, stat.Mode, stat.Nlink, stat.Size, stat.Mtim, stat.Ctim)
		if info.Mode().IsRegular() {
			text.Write(must.Get(os.ReadFile(name)))
		}
		return nil
	}))
	return text.String()
}
