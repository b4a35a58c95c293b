package resolve

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
)

func TestAPatternCoversWhatALinkInTheRootLeadsTo(t *testing.T) {
	s := newScene(t)
	load := s.withImage("", `put usr/bin/python3.11 usr/bin/other usr/lib/z/y/fetch-http app/tool-1
		ln -s usr/bin bin; ln -s python3.11 usr/bin/python3; ln -s fetch-http usr/lib/z/y/fetch-https; ln -s /app/tool-1 app/tool
		cd usr; mkdir $(seq 300)`)
	s.expect(s.must(load("allow: {exec: readable}")), "yes exec python3\nyes exec /usr/lib/z/y/fetch-https\nyes exec /app/tool")
	for deny, program := range map[string]string{
		"exec: '**/python3'":          "/usr/bin/python3.11",
		"exec: '/b*/python3'":         "/usr/bin/python3.11",
		"exec: '**/fetch-https'":      "/usr/lib/z/y/fetch-http",
		"exec: '/usr/**/fetch-https'": "/usr/lib/z/y/fetch-http",
		"exec: '/*/tool'":             "/app/tool-1",
	} {
		t.Run(deny, func(t *testing.T) {
			s := &scene{t, s.top, s.workspace, s.home}
			intent := s.must(load("allow: {exec: readable}\ndeny: {" + deny + "}"))
			if s.expect(intent, "yes exec other\nno exec "+program); len(intent.Notes) > 0 {
				t.Errorf("it has the notes %q", intent.Notes)
			}
		})
	}
}

func TestAPatternForSecretsLeavesTheRootsProgramsAlone(t *testing.T) {
	s := newScene(t)
	load := s.withImage("", "put bin/busybox; cd bin; ln -s busybox sh; ln -s busybox showkey")
	s.expect(s.must(load("allow: {exec: readable}\ndeny: {read: '**/*key*'}")), "yes exec /bin/sh\nno exec /bin/showkey")
}

func TestADeniedProgramIsFoundAtAnyDepthOfAnyShare(t *testing.T) {
	const allow, deny = "allow: {exec: [readable, ., ../more]}\n", "deny: {exec: ['**/tool', ./linked]}"
	const verdicts = "%[1]s exec ./a\n%[1]s exec ./b\n%[1]s exec z/y/linked-again\nyes exec ./c"
	s := newScene(t)
	s.sh(`put a b c linked; mkdir -p z/y ../more/z/y ../unshared/z/y; ln linked z/y/linked-again
		ln -s ../../a z/y/tool; ln -s "$PWD/b" ../more/z/y/tool; ln -s "$PWD/c" ../unshared/z/y/tool`)
	s.crowd()
	s.expect(s.load(allow), fmt.Sprintf(verdicts, "yes"))
	s.expect(s.load(allow+deny), fmt.Sprintf(verdicts, "no"))

	// A ceiling's deny bears on what the intent shares, and not on all that an intent could.
	s.sh(fmt.Sprintf("mkdir -p ~/.config/intentd; echo %q >~/.config/intentd/ceiling.yaml", "{allow: {exec: [readable, ..]}, "+deny+"}"))
	intent := s.load(allow)
	s.expect(intent, fmt.Sprintf(verdicts, "no"))
	standing := Standing{Workspace: s.workspace, Shared: intent.Baseline.Shared, Layer: intent.Layer}
	if again := must.Get(standing.Bound(time.Now())); !reflect.DeepEqual(again, intent.Ceilings) {
		t.Errorf("read again, the ceiling is %+v, and it was %+v", again, intent.Ceilings)
	}
}

func TestWhyDoesNotFollowADeniedLink(t *testing.T) {
	s := newScene(t)
	s.sh("put other/key; mkdir secrets; ln -s ../other/key secrets/key")
	s.expect(s.load("allow: {write: ./other}"), "yes read secrets/key")
	s.expect(s.load("allow: {write: .}\ndeny: {read: ./secrets}"), "no read secrets/key\nno write secrets/key\nyes read other/key")
}
