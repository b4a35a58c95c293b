package resolve

import (
	"slices"
	"testing"
)

func TestProgramsByAnyOfTheirNames(t *testing.T) {
	s := newScene(t)
	s.expect(s.load("allow: {exec: [/bin/sh, echo]}"), `
		yes exec sh
		yes exec /usr/bin/sh
		yes exec /bin/echo
		no exec /usr/bin/id
		no exec /lib64/ld-linux-x86-64.so.2`)
	for _, deny := range []string{"/bin/id", "id", "'i?'"} {
		s.expect(s.load("allow: {exec: /usr/bin}\ndeny: {exec: ["+deny+", not-installed]}"), "no exec /bin/id\nno exec /usr/bin/id\nyes exec ls")
	}
	s.expect(s.load("allow: {exec: readable, read: ./a}"), "yes exec id\nyes exec ./a/x\nno exec ./b/x")
}

func TestBareNameIsLookedUpAsTheGuestWould(t *testing.T) {
	s := newScene(t)
	s.sh(`put ~/bin/env ~/bin/mine local`)
	t.Setenv("PATH", s.home+"/bin:relative:/usr/bin")

	hidden := s.load("allow: {exec: env}")
	if got := hidden.Layer.Allow[0].Path.Base; got != "/usr/bin/env" || hidden.Env.Value("PATH") != "/usr/bin" {
		t.Errorf("got %s on %s", got, hidden.Env.Value("PATH"))
	}
	if got := s.load("allow: {exec: env, read: ~/bin}").Layer.Allow[0].Path.Base; got != s.home+"/bin/env" {
		t.Errorf("with the folder shared, got %s", got)
	}
	s.rejects("allow: {exec: mine}", s.home+"/bin/mine, which the guest doesn't see")
	s.rejects("allow: {exec: local}", "write ./local")
}

func TestOneAppletOfAMultiCallBinary(t *testing.T) {
	for _, link := range []string{"ln -s box bin/rm; ln -s box bin/ls", "ln bin/box bin/rm; ln bin/box bin/ls"} {
		s := newScene(t)
		s.sh("put bin/box bin/other; " + link)
		s.expect(s.load("allow: {exec: ./bin}\ndeny: {exec: ./bin/rm}"), "no exec ./bin/rm\nno exec ./bin/box\nyes exec ./bin/other")
		s.rejects("allow: {exec: ./bin/ls}\ndeny: {exec: ./bin/rm}", "intent.yaml:2", "same program as ./bin/ls")
	}
}

func TestOnlyNamedVariablesGetIn(t *testing.T) {
	s := newScene(t)
	for name, value := range map[string]string{"TERM": "vt100", "LC_TIME": "C", "TZ": "UTC", "LC_SECRET": "x", "SECRET": "x", "TOKEN": "t"} {
		t.Setenv(name, value)
	}
	intent := s.load("env: [TOKEN, NOT_SET, CI=1, HOME]")
	list := intent.Env.List()
	for _, want := range []string{"TERM=vt100", "LC_TIME=C", "TZ=UTC", "TOKEN=t", "CI=1", "HOME=" + s.home, "PATH=/usr/bin:/bin"} {
		if !slices.Contains(list, want) {
			t.Errorf("%q lacks %s", list, want)
		}
	}
	for _, unwanted := range []string{"SECRET=x", "LC_SECRET=x", "NOT_SET="} {
		if slices.Contains(list, unwanted) {
			t.Errorf("%q has %s", list, unwanted)
		}
	}
	if value := intent.Env.Value("TOKEN"); value != "" {
		t.Errorf("the resolved form holds the host's value %q", value)
	}
}

func TestAProgramGoesByItsBestKnownName(t *testing.T) {
	s := newScene(t)
	s.sh("mkdir bin; cd bin; touch vim.basic dash; chmod +x *; ln -s vim.basic ex; ln -s vim.basic vi; ln -s vim.basic vim; ln -s dash sh")
	s.sh("cd bin; cp dash busybox; for applet in [ $(seq 20); do ln -s busybox $applet; done")
	t.Setenv("PATH", s.workspace+"/bin")
	names := s.load("allow: {read: .}").ProgramNames()
	if vim, dash := names[s.workspace+"/bin/vim.basic"], names[s.workspace+"/bin/dash"]; vim != "vim" || dash != "sh" {
		t.Errorf("the names are %q and %q", vim, dash)
	}
	if box := names[s.workspace+"/bin/busybox"]; box != "busybox" {
		t.Errorf("busybox goes by %q", box)
	}
}
