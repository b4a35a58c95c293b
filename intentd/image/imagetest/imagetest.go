// Package imagetest builds images for tests.
package imagetest

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/intentd/intentd/internal/must"
)

// Modified is every entry's time.
var Modified = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

// Tar makes a layer. An entry is "folder/", "symlink -> target", "hardlink => target", "name < a file of this
// machine", "name = content" or "name". Every file is executable.
func Tar(tb testing.TB, entries ...string) []byte {
	tb.Helper()
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, entry := range entries {
		parts := append(strings.SplitN(entry, " ", 3), "", "")
		header := &tar.Header{Name: parts[0], Mode: 0o755, ModTime: Modified}
		var content []byte
		var err error
		switch parts[1] {
		case "->":
			header.Typeflag, header.Linkname = tar.TypeSymlink, parts[2]
		case "=>":
			header.Typeflag, header.Linkname = tar.TypeLink, parts[2]
		case "<":
			content, err = os.ReadFile(parts[2])
		default:
			content = []byte(parts[2])
		}
		header.Size = int64(len(content))
		must.Pass(tb, err)
		must.Pass(tb, archive.WriteHeader(header))
		_, err = archive.Write(content)
		must.Pass(tb, err)
	}
	must.Pass(tb, archive.Close())
	return layer.Bytes()
}

// Programs returns the entries of some programs of this machine's /bin, and of their libraries.
func Programs(tb testing.TB, names ...string) (entries []string) {
	tb.Helper()
	for _, name := range names {
		needs, err := exec.Command("ldd", "/bin/"+name).Output()
		must.Pass(tb, err)
		for _, file := range append(regexp.MustCompile(`/\S+`).FindAllString(string(needs), -1), "/bin/"+name) {
			if entry := file + " < " + file; !slices.Contains(entries, entry) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// New makes an image for the guest's platform.
func New(tb testing.TB, config v1.Config, layers ...[]byte) v1.Image {
	tb.Helper()
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	must.Pass(tb, err)
	for _, content := range layers {
		layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
		must.Pass(tb, err)
		built, err = mutate.AppendLayers(built, layer)
		must.Pass(tb, err)
	}
	return built
}

// Layout writes an image as an OCI layout, and returns its folder.
func Layout(tb testing.TB, built v1.Image) string {
	tb.Helper()
	folder := filepath.Join(tb.TempDir(), "layout")
	_, err := layout.Write(folder, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: built}))
	must.Pass(tb, err)
	return folder
}
