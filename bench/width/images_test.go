package width

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/intentd/intentd/intentd/image/imagetest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// imageJobs puts some layers on top of one that holds a program.
func imageJobs(b *testing.B, layers ...[]byte) []job {
	layers = append([][]byte{imagetest.Tar(b, imagetest.Programs(b, "true")...)}, layers...)
	layout := imagetest.Layout(b, imagetest.New(b, v1.Config{}, layers...))
	u := harness.NewUser(b, "objective: Work in an image\nallow:\n  exec: [/bin]\ndeny:\n  read: ['**/.env']\n")
	pull, run := command(u, "pull", "pull", layout), command(u, "run", "run", "--rm", "--image", layout, "--", "/bin/true")
	run.run()
	pull.prepare = func() { must.Do(os.RemoveAll(filepath.Join(u.State, "images"))) }
	return []job{run, pull}
}

// packageFiles has ten files a folder, as deep as a language's packages lie.
func packageFiles(count, version int) (entries []string) {
	for i := range count {
		entries = append(entries, fmt.Sprintf("usr/lib/node_modules/p%d/lib/%d/%d.js = %s", i/100, i/10, i, strings.Repeat(fmt.Sprint(version), 500)))
	}
	return entries
}

func BenchmarkFilesInAnImage(b *testing.B) {
	grow(b, 100, func(b *testing.B, files int) []job { return imageJobs(b, imagetest.Tar(b, packageFiles(files, 1)...)) })
}

func BenchmarkLayersInAnImage(b *testing.B) {
	grow(b, 2, func(b *testing.B, count int) []job {
		var layers [][]byte
		for i := range count {
			layers = append(layers, imagetest.Tar(b, append(packageFiles(20, i), fmt.Sprint("app/", i), fmt.Sprint("app/.wh.", i-2))...))
		}
		return imageJobs(b, layers...)
	})
}
