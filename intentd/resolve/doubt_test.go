package resolve

import (
	"fmt"
	"os"
	"path"
	"testing"

	"github.com/intentd/intentd/internal/must"
)

func TestADenyThatLooksLikeASlipIsAnError(t *testing.T) {
	s := newScene(t)
	s.sh("put keys/a 'git push'")
	for rule, cause := range map[string]string{
		"read: '**/.env, **/*.pem'": "several values",
		"read: ['.env, .npmrc']":    "several values",
		"read: ./a\u00a0./b":        "several values",
		"exec: ['git push']":        "its arguments",
		"exec: [/usr/bin/git push]": "its arguments",
		"read: \"./keys\\test\"":    "with /",
		"read: /home/$USER/.ssh":    "variables",
		"read: ~/\"My Documents\"":  "whole path",
		"read: [./a”]":              "straight quotes",
		"read: './a '":              "ends in a space",
		"read: ./se\u00adcrets":     "invisible",
		"read: ./caf\ufffd":         "accents",
		"read: ./cafÃ©":             "accents",
		"read: './keys/*.pem, ./b'": "several values",
		"read: '**/*.{pem,key}'":    "a rule of its own",
		"read: './key[0-9]'":        "a rule of its own",
	} {
		s.rejects("deny:\n  "+rule, "intent.yaml:2", cause, "!verbatim")
	}
}

func TestBracketsInADenyAreAName(t *testing.T) {
	s := newScene(t)
	s.sh("put '{a,b}'")
	s.expect(s.load("allow: {read: .}\ndeny: {read: ['./{a,b}', './[id]']}"), "no read {a,b}\nyes read a\nno read [id]")
}

func TestAnyNameCanBeDenied(t *testing.T) {
	for _, name := range []string{
		`mnt-a\x2db.mount`, "$RECYCLE.BIN", "${name}", `The "Plan"`, "a ", "a, .b", "{a,b}", "key[0-9]", "a\u200cb", "Icon\r", "Q3 - Sales",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			denies := func(key, tag, rule string) {
				t.Helper()
				intent := s.load(fmt.Sprintf("allow: {write: ., exec: .}\ndeny: {%s: %s %q}", key, tag, rule))
				if s.why(intent, key, "./"+name+"/a").Allowed || !s.why(intent, key, "./x"+name[1:]+"/a").Allowed {
					t.Errorf("%s %s %q came to %v", key, tag, rule, intent.Layer.Deny)
				}
			}
			denies("read", "!verbatim", "./"+name)
			denies("exec", "!verbatim", "**/"+name)
			must.Do(os.Mkdir(path.Join(s.load("allow:").Workspace, name), 0o700))
			denies("read", "", "./"+name+"/*")
			denies("exec", "", "./"+name)
		})
	}
}
