package pull

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/klauspost/compress/zstd"

	"github.com/intentd/intentd/intentd/image"
	"github.com/intentd/intentd/intentd/image/imagetest"
	"github.com/intentd/intentd/internal/must"
)

// scene is an empty cache, for a user who has no credentials.
type scene struct {
	*testing.T
	Puller
}

func newScene(t *testing.T) *scene {
	for _, variable := range []string{"HOME", "DOCKER_CONFIG", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	t.Setenv("REGISTRY_AUTH_FILE", "")
	t.Chdir(t.TempDir())
	return &scene{t, Puller{Cache: image.Cache(t.TempDir()), Progress: io.Discard}}
}

// saying makes an image whose one file holds a text.
func (s *scene) saying(text string) v1.Image {
	return imagetest.New(s, v1.Config{Cmd: []string{text}}, imagetest.Tar(s, "gone"), imagetest.Tar(s, ".wh.gone", "file = "+text))
}

func (s *scene) want(reference, text string) (id string) {
	s.Helper()
	id, release, err := s.Get(s.Context(), reference)
	if err != nil {
		s.Errorf("%s: %v", reference, err)
		return ""
	}
	defer release()
	found := must.Get(s.Cache.Find(id))
	if got := must.Get(os.ReadFile(found.Root + "/file")); string(got) != text || len(must.Get(os.ReadDir(found.Root))) != 1 || found.Cmd[0] != text {
		s.Errorf("%s says %q and %q, want %q", reference, got, found.Cmd, text)
	}
	return id
}

func (s *scene) refuses(reference, cause string) {
	s.Helper()
	before := s.contents()
	if _, _, err := s.Get(s.Context(), reference); err == nil || !strings.Contains(err.Error(), cause) {
		s.Errorf("%s: got %v, want %q", reference, err, cause)
	}
	if after := s.contents(); !slices.Equal(before, after) {
		s.Errorf("%s left %q", reference, after)
	}
}

// contents lists the cache's images, finished or not.
func (s *scene) contents() []string {
	return must.Get(filepath.Glob(string(s.Cache) + "/[0-9a-f]*"))
}

func (s *scene) sh(script string) {
	if output, err := exec.CommandContext(s.Context(), "sh", "-ec", script).CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, output)
	}
}

// server is a registry on loopback. A hook that returns true has answered in its place.
type server struct {
	*httptest.Server
	host string
	hook atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

func (s *scene) serve() *server {
	inner, made := registry.New(registry.Logger(log.New(io.Discard, "", 0))), &server{}
	made.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook := made.hook.Load(); hook == nil || !(*hook)(w, r) {
			inner.ServeHTTP(w, r)
		}
	}))
	s.Cleanup(made.Close)
	made.host = made.Listener.Addr().String()
	return made
}

func (r *server) push(repository string, built remote.Taggable) string {
	reference := r.host + "/" + repository
	must.Do(remote.Push(must.Get(name.ParseReference(reference)), built))
	return reference
}

func (r *server) on(hook func(http.ResponseWriter, *http.Request) bool) { r.hook.Store(&hook) }

func asksFor(r *http.Request, built v1.Image, layer int) bool {
	return strings.HasSuffix(r.URL.Path, must.Get(must.Get(built.Layers())[layer].Digest()).String())
}

func forPlatform(built v1.Image, architecture string) mutate.IndexAddendum {
	return mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}}}
}

func TestEveryFormOfAnImageHasOneID(t *testing.T) {
	s := newScene(t)
	built, registry := s.saying("one"), s.serve()
	both := mutate.AppendManifests(empty.Index, forPlatform(s.saying("other"), "arm64"), forPlatform(built, "amd64"))
	must.Get(layout.Write("nested", mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: both})))
	must.Do(tarball.WriteToFile("docker.tar", must.Get(name.NewTag(registry.host+"/tools:1")), built))
	s.sh("tar -C nested -cf oci.tar .; gzip -k oci.tar; gzip < docker.tar > DOCKER.TGZ")
	var compressed bytes.Buffer
	encoder := must.Get(zstd.NewWriter(&compressed))
	must.Get(encoder.Write(must.Get(os.ReadFile("oci.tar"))))
	must.Do(errors.Join(encoder.Close(), os.WriteFile("oci.tar.zst", compressed.Bytes(), 0o600)))

	for _, reference := range []string{
		registry.push("tools:1", built), registry.push("tools:both", both), registry.host + "/tools@" + must.Get(built.Digest()).String(),
		imagetest.Layout(t, built), "./nested", "docker.tar", "docker.tar:1", "DOCKER.TGZ", "oci.tar", "oci.tar.gz", "oci.tar.zst",
	} {
		s.Cache = image.Cache(t.TempDir())
		if id := s.want(reference, "one"); id != must.Get(built.ConfigName()).String() || s.want(id, "one") != id || len(s.contents()) != 1 {
			t.Errorf("%s has the id %s, and left %q", reference, id, s.contents())
		}
	}
}

func TestACachedTagNeedsNoRegistryUntilItIsRefreshed(t *testing.T) {
	s := newScene(t)
	registry, progress := s.serve(), &bytes.Buffer{}
	s.Progress = progress
	reference := registry.push("tools", s.saying("old"))
	s.want(reference, "old")
	registry.push("tools", s.saying("new"))
	s.want(reference+":latest", "old")
	if want := "intentd: pulling " + reference + "\n  layer 1 of 2: 1.5 KiB\n  layer 2 of 2: 2.5 KiB\n"; progress.String() != want {
		t.Errorf("printed %q, want %q", progress, want)
	}
	s.Refresh = true
	s.want(reference, "new")
	registry.Close()
	s.Refresh = false
	s.want(reference, "new")
}

func TestARewrittenArchiveIsReadAgain(t *testing.T) {
	s := newScene(t)
	for _, text := range []string{"one", "two"} {
		s.sh("tar -C " + imagetest.Layout(t, s.saying(text)) + " -cf new.tar .; mv new.tar image.tar")
		s.want("image.tar", text)
	}
}

func TestConcurrentPullsDownloadOnce(t *testing.T) {
	s := newScene(t)
	built, registry := s.saying("one"), s.serve()
	reference := registry.push("tools", built)
	var downloads atomic.Int32
	registry.on(func(_ http.ResponseWriter, r *http.Request) bool {
		if asksFor(r, built, 1) {
			downloads.Add(1)
			if removed := must.Get(s.Cache.Prune(func() (map[string]bool, error) { return map[string]bool{}, nil })); len(removed) > 0 {
				t.Errorf("pruned %q in mid-pull", removed)
			}
		}
		return false
	})
	var pulls sync.WaitGroup
	for range 8 {
		pulls.Go(func() { s.want(reference, "one") })
	}
	if pulls.Wait(); downloads.Load() != 1 {
		t.Errorf("a layer was downloaded %d times", downloads.Load())
	}
}

func TestAnInterruptedPullLeavesNoImage(t *testing.T) {
	s := newScene(t)
	built, registry := s.saying("one"), s.serve()
	reference, id := registry.push("tools", built), must.Get(built.ConfigName())
	ctx, interrupt := context.WithCancel(t.Context())
	registry.on(func(_ http.ResponseWriter, r *http.Request) bool {
		if asksFor(r, built, 1) {
			interrupt()
		}
		return false
	})
	if _, _, err := s.Get(ctx, reference); !errors.Is(err, context.Canceled) || len(s.contents()) > 0 {
		t.Errorf("got %v, and %q", err, s.contents())
	}
	// A process that is killed tidies nothing.
	s.sh(fmt.Sprintf("mkdir -p %s/%s.partial/root/stale", s.Cache, id.Hex))
	s.refuses(id.String(), "isn't in this machine's cache")
	s.want(reference, "one")
}

func TestPruneSparesWhatIsHeldOrNeeded(t *testing.T) {
	s := newScene(t)
	get := func(text string) string { return s.want(imagetest.Layout(t, s.saying(text)), text) }
	held, needed, unused := get("held"), get("needed"), get("unused")
	defer must.Get(s.Cache.Hold(held))()
	s.sh(fmt.Sprintf("mkdir -p %s/%s.partial/root", s.Cache, strings.Repeat("a", 64)))
	removed := must.Get(s.Cache.Prune(func() (map[string]bool, error) { return map[string]bool{needed: true}, nil }))
	if !slices.Equal(removed, []string{unused}) || len(s.contents()) != 2 {
		t.Errorf("removed %q, and left %q", removed, s.contents())
	}
	s.want(held, "held")
	s.want(needed, "needed")
}

func TestARegistryGetsTheUsersLogin(t *testing.T) {
	s := newScene(t)
	registry := s.serve()
	reference := registry.push("tools", s.saying("private"))
	registry.on(func(w http.ResponseWriter, r *http.Request) bool {
		if user, password, _ := r.BasicAuth(); user == "user" && password == "word" {
			return false
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, "\x1b[2J", http.StatusUnauthorized)
		return true
	})
	s.refuses(reference, "log in")
	login := fmt.Appendf(nil, `{"auths": {%q: {"username": "user", "password": "word"}}}`, registry.host)
	must.Do(os.WriteFile(os.Getenv("DOCKER_CONFIG")+"/config.json", login, 0o600))
	s.want(reference, "private")
}

func TestALayoutWithSeveralImagesNeedsATag(t *testing.T) {
	s := newScene(t)
	folder := must.Get(layout.Write("all", empty.Index))
	for _, text := range []string{"one", "two"} {
		must.Do(folder.AppendImage(s.saying(text), layout.WithAnnotations(map[string]string{nameAnnotations[1]: "tools:" + text})))
	}
	s.refuses("./all", `choose one as PATH:TAG, from ["tools:one" "tools:two"]`)
	s.refuses("./all:three", `no image tagged "three"`)
	s.want("./all:one", "one")
	s.want("./all:tools:two", "two")
}

func TestWhatIsNotASoundImageIsRefused(t *testing.T) {
	s := newScene(t)
	built := s.saying("one")
	blob := func(folder string, of v1.Image) string {
		return folder + "/blobs/sha256/" + must.Get(must.Get(of.Layers())[1].Digest()).Hex
	}
	swapped, other := imagetest.Layout(t, built), s.saying("two")
	must.Do(os.Rename(blob(imagetest.Layout(t, other), other), blob(swapped, built)))
	s.refuses(swapped, "layer 2: it is damaged")

	foreign := must.Get(built.ConfigFile()).DeepCopy()
	foreign.Architecture = "arm64"
	s.refuses(imagetest.Layout(t, must.Get(mutate.ConfigFile(built, foreign))), "it is for linux/arm64")
	s.refuses(imagetest.Layout(t, imagetest.New(t, v1.Config{}, imagetest.Tar(t, "../out"))), "leads out of the image")
	s.refuses(imagetest.Layout(t, imagetest.New(t, v1.Config{Cmd: []string{strings.Repeat("x", maxDocument)}})), "over the limit")
	s.sh("echo text > text.tar; tar -cf files.tar text.tar")
	s.refuses("text.tar", "isn't a whole tar file")
	s.refuses("files.tar", "not of an image")
	s.refuses(".", "isn't an OCI layout")
	s.refuses("./missing", "no such file")
	s.refuses(s.serve().host+"/missing", "NAME_UNKNOWN")
}

func TestTheNumberOfLayersIsLimited(t *testing.T) {
	for count, fits := range map[int]bool{maxLayers: true, maxLayers + 1: false} {
		digests := strings.Repeat(`,"sha256:`+strings.Repeat("0", 64)+`"`, count)[1:]
		if _, err := layerDigests(fmt.Appendf(nil, `{"rootfs": {"type": "layers", "diff_ids": [%s]}}`, digests)); (err == nil) != fits {
			t.Errorf("%d layers: %v", count, err)
		}
	}
}

func TestTheFilesOfAnArchiveAreLimited(t *testing.T) {
	s := newScene(t)
	for count, cause := range map[int]string{maxArchiveFiles: "not of an image", maxArchiveFiles + 1: "the limits"} {
		must.Do(os.WriteFile("many.tar", imagetest.Tar(t, slices.Repeat([]string{"file"}, count)...), 0o600))
		s.refuses("many.tar", cause)
	}
}

func TestTheIndexesOfALayoutAreLimited(t *testing.T) {
	s := newScene(t)
	inner := mutate.IndexAddendum{Add: mutate.AppendManifests(empty.Index, forPlatform(s.saying("one"), "amd64"))}
	must.Get(layout.Write("most", mutate.AppendManifests(empty.Index, slices.Repeat([]mutate.IndexAddendum{inner}, maxIndexes-1)...)))
	must.Get(layout.Write("more", mutate.AppendManifests(empty.Index, slices.Repeat([]mutate.IndexAddendum{inner}, maxIndexes)...)))
	s.want("./most", "one")
	s.refuses("./more", "the limit")
}

func TestNoRegistryIsAssumed(t *testing.T) {
	for _, reference := range []string{"tools", "team/tools:1", "", "Not A Name"} {
		if _, err := (Puller{}).sourceOf(reference); err == nil || !strings.Contains(err.Error(), "write REGISTRY/NAME") {
			t.Errorf("%q: %v", reference, err)
		}
	}
}
