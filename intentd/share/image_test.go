package share

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// newImageGuest may write /app of an image, and fails the test if the image itself changes.
func newImageGuest(t *testing.T, image string) *guest {
	top := tree(t, "ws/")
	authority := policy(top, "baseline /", "write ws").Authority()
	layer := &authority.Layers[0]
	layer.Allow = append(layer.Allow, refine.Rule{Key: refine.Write, Path: refine.Path{Base: "/app"}})
	before := snapshot(image)
	t.Cleanup(func() {
		if snapshot(image) != before {
			t.Error("the image has changed")
		}
	})
	return newGuestWith(t, Config{Policy: must.Get(refine.Compile(authority)), Image: image})
}

func TestAnImageIsWrittenOnlyWhereTheIntentAllows(t *testing.T) {
	image := tree(t, "usr/bin/tool", "etc/passwd", "etc/own", "app/file")
	must.Do(os.Link(image+"/usr/bin/tool", image+"/app/tool"))
	g := newImageGuest(t, image)
	g.wantNames("/etc", "group hostname hosts nsswitch.conf own passwd")
	tool := g.node("/usr/bin/tool")
	wantErr(t, "write", g.write(tool, 0, "x"), unix.EACCES)
	wantErr(t, "create", errorOf(g.create("/usr/bin/new", "x")), unix.EACCES)
	wantErr(t, "remove", g.unlink("/usr/bin/tool"), unix.EACCES)

	must.Do(g.write(g.node("/app/tool"), 0, "own"))
	g.wantContent(g.node("/app/tool"), "own/bin/tool")
	g.wantContent(tool, "usr/bin/tool")
	other := newImageGuest(t, image)
	other.wantContent(other.node("/app/tool"), "usr/bin/tool")
}

func TestACopiedFileKeepsItsNumberAndItsTime(t *testing.T) {
	g := newImageGuest(t, tree(t, "app/deep/file"))
	folder, file := g.node("/app/deep"), g.node("/app/deep/file")
	folderBefore, before := must.Get(g.getattr(folder)), must.Get(g.getattr(file))
	must.Do(g.chmod(file, 0o600))
	folderAfter, after := must.Get(g.getattr(folder)), must.Get(g.getattr(file))
	if after.Ino != before.Ino || after.Mtimensec != before.Mtimensec || after.Mode&0o777 != 0o600 {
		t.Errorf("the file was %v, and is %v", before, after)
	}
	if folderAfter.Ino != folderBefore.Ino || folderAfter.Mtimensec != folderBefore.Mtimensec || folderAfter.Mode != folderBefore.Mode {
		t.Errorf("its folder was %v, and is %v", folderBefore, folderAfter)
	}
}

func TestTheLayerAndOpenFilesSurviveASuspension(t *testing.T) {
	g := newImageGuest(t, tree(t, "app/edited", "app/removed", "app/same"))
	edited, removed := g.node("/app/edited"), g.node("/app/removed")
	must.Do(g.write(edited, 0, "own"))
	must.Do(g.unlink("/app/removed"))
	g.wantContent(removed, "app/removed")
	g.resume(g.suspend())
	g.wantNames("/app", "edited same")
	g.wantContent(edited, "own/edited")
	g.wantContent(removed, "app/removed")
}

func TestAnImagesLinkDoesNotStandInAMountsWay(t *testing.T) {
	g := newImageGuest(t, tree(t, "etc -> /usr", "proc -> /usr", "usr/file"))
	g.wantNames("/etc", "group hostname hosts nsswitch.conf passwd")
	wantErr(t, "look through it", errorOf(g.walk("/proc/file")), unix.ENOENT)
}

func TestAnImageKeepsItsOwnAccounts(t *testing.T) {
	image := tree(t, "etc/")
	must.Do(os.WriteFile(image+"/etc/passwd", []byte("root:x:0:0:theirs::\nservice:x:70:70:::"), 0o644))
	g := newImageGuest(t, image)
	if passwd := must.Get(g.read(g.node("/etc/passwd"))); !strings.HasSuffix(passwd, "\nservice:x:70:70:::\n") || strings.Contains(passwd, "theirs") {
		t.Errorf("passwd holds %q", passwd)
	}
}

func TestTheLayerBehavesLikeAPlainFolder(t *testing.T) {
	files := []string{"app/a/a", "app/a/b/a", "app/a/c/", "app/b/a/", "app/b/c", "app/c"}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		g, plain := newImageGuest(t, tree(t, files...)), tree(t, files...)
		// pick returns a name whose folder is there, since the guest's kernel would get no further.
		pick := func() string {
			name := "/app/" + string(rune('a'+random.IntN(3)))
			for info, err := os.Stat(plain + name); err == nil && info.IsDir() && random.IntN(3) > 0; info, err = os.Stat(plain + name) {
				name += "/" + string(rune('a'+random.IntN(3)))
			}
			return name
		}
		for step := range 60 {
			name, other, text := pick(), pick(), fmt.Sprint(step)
			info, missing := os.Stat(plain + name)
			var got, want error
			operation := random.IntN(8)
			switch {
			case operation < 2 && missing != nil:
				got, want = errorOf(g.create(name, text)), os.WriteFile(plain+name, []byte(text), 0o644)
			case operation < 2 && !info.IsDir():
				got, want = g.truncate(g.node(name), uint64(step%7)), os.Truncate(plain+name, int64(step%7))
			case operation == 2 && missing != nil:
				got, want = g.mkdir(name), os.Mkdir(plain+name, 0o755)
			case operation == 3:
				got, want = g.unlink(name), unix.Unlink(plain+name)
			case operation == 4:
				got, want = g.rmdir(name), unix.Rmdir(plain+name)
			case operation == 5 && step%4 == 0:
				g.resume(g.suspend())
			case operation > 5 && !refine.Beneath(name, other) && !refine.Beneath(other, name):
				flags := []uint32{0, 0, unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE}[random.IntN(4)]
				movesFolder := missing == nil && info.IsDir() || flags == unix.RENAME_EXCHANGE
				if got = g.rename(name, other, flags); movesFolder && errors.Is(got, unix.EXDEV) {
					got = nil
				} else {
					want = unix.Renameat2(unix.AT_FDCWD, plain+name, unix.AT_FDCWD, plain+other, uint(flags))
				}
			}
			if errnoOf(got) != errnoOf(want) {
				t.Fatalf("seed %d, step %d, operation %d on %s and %s: got %v, want %v", seed, step, operation, name, other, got, want)
			}
		}
		g.wantTree(plain, "/app")
	}
}

func (g *guest) wantTree(plain, folder string) {
	var names []string
	for _, entry := range must.Get(os.ReadDir(plain + folder)) {
		names = append(names, entry.Name())
		if name := path.Join(folder, entry.Name()); entry.IsDir() {
			g.wantTree(plain, name)
		} else {
			g.wantContent(g.node(name), string(must.Get(os.ReadFile(plain+name))))
		}
	}
	g.wantNames(folder, strings.Join(slices.Sorted(slices.Values(names)), " "))
}
