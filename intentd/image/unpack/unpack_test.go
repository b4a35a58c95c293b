package unpack

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/intentd/image/imagetest"
	"github.com/intentd/intentd/internal/must"
)

// unpack applies layers to a root that has a neighbour, and fails the test if the neighbour is touched.
func unpack(tb testing.TB, limits Limits, layers ...[]byte) (root string, err error) {
	tb.Helper()
	top := tb.TempDir()
	root = top + "/root"
	if err := cmp.Or(os.Mkdir(root, 0o755), os.WriteFile(top+"/outside", []byte("kept"), 0o600)); err != nil {
		tb.Fatal(err)
	}
	tree, err := Open(root, limits)
	if err != nil {
		tb.Fatal(err)
	}
	for i := 0; i < len(layers) && err == nil; i++ {
		err = tree.Apply(bytes.NewReader(layers[i]))
	}
	err = cmp.Or(err, tree.Close())

	beside, _ := os.ReadDir(top)
	content, _ := os.ReadFile(top + "/outside")
	outside, _ := os.Lstat(top + "/outside")
	if len(beside) != 2 || string(content) != "kept" || outside.Mode() != 0o600 {
		tb.Fatalf("a layer reached out of its root: %v, %q", beside, content)
	}
	_ = filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && (os.SameFile(info, outside) || info.Mode()&(fs.ModeDevice|fs.ModeSetuid|fs.ModeSetgid) != 0) {
			tb.Errorf("%s is a link out of the root, a device or set-id", name)
		}
		return nil
	})
	return root, err
}

// describe lists a tree's files and empty folders.
func describe(root string) string {
	var all []string
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, _ error) error {
		short := strings.TrimPrefix(name, root+"/")
		if target, err := os.Readlink(name); err == nil {
			all = append(all, short+" -> "+target)
		} else if entry.Type().IsRegular() {
			content, _ := os.ReadFile(name)
			all = append(all, strings.TrimSuffix(short+" = "+string(content), " = "))
		} else if within, _ := os.ReadDir(name); len(within) == 0 {
			all = append(all, short+"/")
		}
		return nil
	})
	return strings.Join(all, ", ")
}

// layersOf reads entries apart by commas, and layers by bars.
func layersOf(tb testing.TB, text string) (layers [][]byte) {
	for layer := range strings.SplitSeq(text, " | ") {
		layers = append(layers, imagetest.Tar(tb, strings.Split(layer, ", ")...))
	}
	return layers
}

var merges = map[string]string{
	"a = 1, d/b | a = 2, d/, d/c":                           "a = 2, d/b, d/c",
	"./, ./a, /b, c//./d":                                   "a, b, c/d",
	"a/b, c | a = file, c/, c/d":                            "a = file, c/d",
	"a, d/b, e | .wh.a, .wh.d, .wh.missing":                 "e",
	"a = 1 | a = 2, .wh.a":                                  "a = 2",
	"d/old | d/new, .wh.d":                                  "d/new",
	"d/old, d/s/old, e | d/s/new, d/.wh..wh..opq, d/last":   "d/last, d/s/new, e",
	"a, .wh..wh.plnk/1":                                     "a",
	"a = 1, b => a | a = 2":                                 "a = 2, b = 1",
	"a = 1 | b => /a, .wh.a":                                "b = 1",
	"usr/lib/, lib -> /usr/lib | lib/a, b => lib/a":         "b, lib -> /usr/lib, usr/lib/a",
	"usr/a, link -> usr | link/.wh.a":                       "link -> usr, usr/",
	"usr/a, link -> usr | .wh.link":                         "usr/a",
	"usr/a, link -> usr | link/, link/b":                    "link/b, usr/a",
	"d/a, d -> e, d/b":                                      "d -> e, e/b",
	"up -> .., up/outside = taken":                          "outside = taken, up -> ..",
	"up -> ../../.. | up/.wh.outside, up/.wh..wh..opq, new": "new",
	"link -> ../outside | link = own":                       "link = own",
	"link -> ../outside, hard => link":                      "hard -> ../outside, link -> ../outside",
}

func TestLayersMerge(t *testing.T) {
	for layers, want := range merges {
		root, err := unpack(t, DefaultLimits, layersOf(t, layers)...)
		if got := describe(root); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", layers, got, err, want)
		}
	}
}

func TestBadEntriesAreRefusedByName(t *testing.T) {
	for layers, cause := range map[string]string{
		"../outside = taken":                 `"../outside": it leads out of the image`,
		"a/../../outside":                    "it leads out of the image",
		"a => ../outside":                    `can't link it to "../outside": it leads out`,
		"up -> .., a => up/outside":          "no such file",
		"d/a, d/.wh...":                      "names no file",
		"d/.wh.":                             "names no file",
		". -> /":                             "the root must be a folder",
		"a -> b, b -> a, a/c":                "too many levels",
		"a, a/\x1b[2J":                       `"a/\x1b[2J": not a directory`,
		strings.Repeat("a/", maxDepth) + "a": "folders deep",
	} {
		if _, err := unpack(t, DefaultLimits, layersOf(t, layers)...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", layers, err, cause)
		}
	}
	if _, err := unpack(t, DefaultLimits, imagetest.Tar(t, strings.Repeat("a/", maxDepth-1)+"a")); err != nil {
		t.Errorf("at the limit of depth: %v", err)
	}
}

func TestModesSuitAnOwnerWithNoPrivilege(t *testing.T) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, header := range []tar.Header{
		{Name: "shut/", Mode: 0o055}, {Name: "shut/shadow"}, {Name: "su", Mode: 0o6755, Uid: 7},
		{Name: "disk", Typeflag: tar.TypeBlock}, {Name: "pipe", Typeflag: tar.TypeFifo, Mode: 0o600},
	} {
		header.ModTime = imagetest.Modified
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	root, err := unpack(t, DefaultLimits, layer.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]fs.FileMode{"shut": fs.ModeDir | 0o755, "shut/shadow": 0o400, "su": 0o755, "pipe": fs.ModeNamedPipe | 0o600} {
		info, err := os.Lstat(root + "/" + name)
		if err != nil || info.Mode() != want || name != "pipe" && !info.ModTime().Equal(imagetest.Modified) {
			t.Errorf("%s is %v, %v, want %v", name, info, err, want)
		}
	}
}

func TestAFifoIsNeverOpenedAsAFolder(t *testing.T) {
	for _, inner := range []tar.Header{{Name: "pipe/" + opaque}, {Name: "pipe/a", Typeflag: tar.TypeFifo}} {
		var layer bytes.Buffer
		archive := tar.NewWriter(&layer)
		must.Pass(t, cmp.Or(archive.WriteHeader(&tar.Header{Name: "pipe", Typeflag: tar.TypeFifo, Mode: 0o600}), archive.WriteHeader(&inner)))
		if _, err := unpack(t, DefaultLimits, layer.Bytes()); !errors.Is(err, unix.ENOTDIR) {
			t.Errorf("%s: %v", inner.Name, err)
		}
	}
}

func TestLimitsCountEveryLayer(t *testing.T) {
	layers := layersOf(t, "a/b = "+strings.Repeat("x", 5000)+" | .wh.a")
	exact := Limits{Bytes: int64(len(layers[0]) + len(layers[1])), Entries: 3}
	for limits, fits := range map[Limits]bool{exact: true, {exact.Bytes - 1, 3}: false, {exact.Bytes, 2}: false} {
		if _, err := unpack(t, limits, layers...); (err == nil) != fits || err != nil && !strings.Contains(err.Error(), "the limit") {
			t.Errorf("%v: %v", limits, err)
		}
	}
}

func TestTheHolesOfASparseFileCount(t *testing.T) {
	maker := exec.CommandContext(t.Context(), "sh", "-c", "truncate -s 600K a b && tar --sparse -c a b")
	maker.Dir = t.TempDir()
	layer, err := maker.Output()
	if err != nil {
		t.Fatal(err)
	}
	for bytes, fits := range map[int64]bool{1 << 20: false, 2 << 20: true} {
		if _, err := unpack(t, Limits{bytes, 10}, layer); (err == nil) != fits {
			t.Errorf("under %d bytes: %v", bytes, err)
		}
	}
}

// FuzzLayersStayInTheirRoot relies on the checks in unpack.
func FuzzLayersStayInTheirRoot(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	f.Add([]byte{0, 2, 5, 4, 0, 0, 1, 3, 4})
	names := []string{"a", "b", "outside", ".wh.a", "a/outside", "..", "../outside", "a/.wh.outside", "a/.wh..wh..opq", "a/b", "b/a", "."}
	f.Fuzz(func(t *testing.T, choices []byte) {
		layers := make([][]string, 1)
		for ; len(choices) >= 3; choices = choices[3:] {
			name, target := names[int(choices[0])%len(names)], names[int(choices[2])%len(names)]
			entry := []string{name + " = x", name + "/", name + " -> " + target, name + " => " + target}[choices[1]%4]
			if layers[len(layers)-1] = append(layers[len(layers)-1], entry); choices[1] > 200 {
				layers = append(layers, nil)
			}
		}
		var archives [][]byte
		for _, entries := range layers {
			archives = append(archives, imagetest.Tar(t, entries...))
		}
		_, _ = unpack(t, DefaultLimits, archives...)
	})
}
