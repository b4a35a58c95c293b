package share

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/intentd/intentd/initramfs/mounts"
	"github.com/intentd/intentd/intentd/share/protocol"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

func TestAWayShowsOnlyWhatItLeadsTo(t *testing.T) {
	top := tree(t, "ws/file", "other/file", "file", "docs/a.md", "docs/a.txt", "docs/deep/b.md", "docs/deep/b.txt", "logs/x/out", "logs/x/err", "logs/y")
	g := newGuest(t, top, "baseline /", "read ws", "read docs/**/*.md", "read logs/*/out", "read missing/file")
	g.wantNames(top, "docs logs ws")
	g.wantNames(top+"/docs", "a.md deep")
	g.wantNames(top+"/docs/deep", "b.md")
	g.wantNames(top+"/logs", "x")
	g.wantNames(top+"/logs/x", "out")
}

func TestAPrivateFolderJoinsItsOwnFilesToSharedOnes(t *testing.T) {
	top := tree(t, "home/.config/tool/file", "home/.config/secret", "home/.ssh/key", "home/conf.json")
	g, home := newGuest(t, top, "private home", "write home/conf.json*", "write home/.config/tool/file"), top+"/home"
	must.Get(g.create(home+"/own", "private"))
	must.Get(g.create(home+"/.config/secret", "private"))
	must.Get(g.create(home+"/conf.json.tmp", "shared"))
	must.Do(g.rename(home+"/conf.json.tmp", home+"/conf.json", 0))
	g.wantNames(home, ".config conf.json own")
	g.wantNames(home+"/.config", "secret tool")
	wantOnHost(t, home+"/conf.json", "shared")
	wantOnHost(t, home+"/.config/secret", "home/.config/secret")
	wantNotOnHost(t, home+"/own")

	must.Do(g.link(home+"/conf.json", home+"/conf.json.2"))
	wantErr(t, "link a shared file to a private name", g.link(home+"/conf.json", home+"/alias"), unix.EXDEV)
	wantErr(t, "move its second name there", g.rename(home+"/conf.json.2", home+"/alias", 0), unix.EXDEV)
	wantErr(t, "chmod a way", g.chmod(g.node(home+"/.config"), 0), unix.EROFS)
	wantErr(t, "move a way", g.rename(home+"/.config", home+"/moved", 0), unix.EXDEV)
}

func TestAFolderInTheGuestsMemoryTakesNoneOfTheHostsDisk(t *testing.T) {
	top := tree(t, "home/ws/")
	g := newGuest(t, top, "private home", "write home/ws")
	wantErr(t, "create", errorOf(g.create(top+"/home/own", "x")), unix.EROFS)
	must.Get(g.create(top+"/home/ws/file", "x"))
}

func TestTheHostsRootIsReadOnlyWhateverThePolicy(t *testing.T) {
	top := tree(t, "ws/")
	everything := policy(top, "baseline /", "write ws").Authority()
	everything.Baseline.Allow[0].Key = refine.Write
	g := newGuestWith(t, Config{Policy: must.Get(refine.Compile(everything))})
	must.Get(g.create(top+"/ws/file", "x"))
	// Neither of these two would change anything if it got through.
	wantErr(t, "write", g.write(g.node("/usr/bin/env"), 0, ""), unix.EROFS)
	wantErr(t, "create", g.mkdir("/usr/bin"), unix.EROFS)
	wantErr(t, "create on a way", errorOf(g.create(top+"/new", "x")), unix.EROFS)
	wantErr(t, "write a generated file", g.write(g.node("/etc/passwd"), 0, "x"), unix.EROFS)
}

func TestEtcIsMinimal(t *testing.T) {
	g := newGuestWith(t, Config{
		Policy: policy("/", "baseline /"), User: User{Name: "ana\nevil:x:0", Home: "/home/ana"}, Etc: map[string][]byte{"extra": []byte("x")},
	})
	passwd := must.Get(g.read(g.node("/etc/passwd")))
	if !strings.HasPrefix(passwd, "ana_evil_x_0:x:") || strings.Contains(passwd, "daemon") {
		t.Errorf("passwd is %q", passwd)
	}
	g.wantContent(g.node("/etc/extra"), "x")
	g.wantContent(g.node("/etc/ld.so.cache"), string(must.Get(os.ReadFile("/etc/ld.so.cache"))))
	for _, name := range []string{"/etc/shadow", "/etc/apt", "/etc/ssl/private", "/root", "/var"} {
		wantErr(t, name, errorOf(g.walk(name)), unix.ENOENT)
	}
	if !InMinimalEtc("/etc/passwd") || !InMinimalEtc("/etc/alternatives/awk") || InMinimalEtc("/etc/shadow") {
		t.Error("InMinimalEtc disagrees with the view")
	}
}

func TestALinkOfTheRootRevealsItsTarget(t *testing.T) {
	links := must.Get(filepath.Glob("/usr/lib/python3*/sitecustomize.py"))
	if len(links) == 0 {
		t.Fatal("this test needs Debian's python3")
	}
	target := must.Get(os.Readlink(links[0]))
	top := tree(t, "ws/link -> "+target)
	g := newGuest(t, top, "baseline /", "write ws")
	must.Get(g.readlink(g.node(top + "/ws/link")))
	wantErr(t, "after the workload's own link", errorOf(g.walk(target)), unix.ENOENT)

	must.Get(g.readlink(g.node(links[0])))
	g.wantTold("the missing folder", notice{g.node("/etc"), filepath.Base(filepath.Dir(target)), true})
	g.wantContent(g.node(target), string(must.Get(os.ReadFile(target))))
	g.wantNames(filepath.Dir(target), "sitecustomize.py")
}

func TestTheViewFollowsThePolicy(t *testing.T) {
	top := tree(t, "ws/", "data/file")
	g := newGuest(t, top, "write ws")
	wantErr(t, "before", errorOf(g.walk(top+"/data")), unix.ENOENT)
	must.Do(g.server.SetPolicy(policy(top, "write ws", "read data")))
	g.wantTold("widening", notice{g.node(top), "data", true}, notice{Node: g.node(top)}, notice{Node: protocol.RootID})
	file := g.node(top + "/data/file")
	g.wantContent(file, "data/file")

	must.Do(g.server.SetPolicy(policy(top, "write ws")))
	g.wantTold("narrowing", notice{Node: g.node(top), Name: "data"})
	wantErr(t, "after", errorOf(g.read(file)), unix.ESTALE)
}

func TestMountPlans(t *testing.T) {
	for name, test := range map[string]struct{ first, then, want string }{
		"nothing shared":          {want: "private home"},
		"a folder":                {first: "write home/ws,write home/ws/sub", want: "private home,shared-folder home/ws"},
		"a folder elsewhere":      {first: "write out", want: "private home"},
		"a file in it":            {first: "read home/file,write home/ws", want: ""},
		"a glob in it":            {first: "write home/conf*", want: ""},
		"a missing name in it":    {first: "write home/new", want: ""},
		"a file further down":     {first: "read home/ws/sub/file", want: "private home,shared-folder home/ws/sub"},
		"private within a window": {first: "write home/ws,private home/ws/sub", want: "private home,shared-folder home/ws,private home/ws/sub"},
		"private within private":  {first: "private home/ws", want: "private home,private home/ws"},
		"a folder, later":         {then: "write home/ws", want: "private home,shared-folder home/ws"},
		"a file, later":           {then: "read home/file", want: "private home,shared-file home/file"},
	} {
		t.Run(name, func(t *testing.T) {
			top := tree(t, "home/file", "home/ws/sub/file", "out/")
			rules := func(list string) []string {
				return append(strings.FieldsFunc(list, func(char rune) bool { return char == ',' }), "private home")
			}
			g := newGuest(t, top, rules(test.first)...)
			must.Do(g.server.SetPolicy(policy(top, rules(test.first+","+test.then)...)))
			var got []string
			plan := g.server.Mounts().Mounts
			for _, mount := range plan {
				if name, inTop := strings.CutPrefix(mount.Path, top+"/"); inTop {
					got = append(got, string(mount.Kind)+" "+name)
				}
			}
			if strings.Join(got, ",") != test.want || !slices.Contains(plan, mounts.Mount{Kind: mounts.ReadOnly, Path: "/usr"}) {
				t.Errorf("got %v, want %s and a read-only /usr", plan, test.want)
			}
		})
	}
}
