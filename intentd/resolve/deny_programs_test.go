package resolve

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
)

func TestABareNameIsDeniedWhereTheIntentRunsPrograms(t *testing.T) {
	const allow, deny = "allow: {write: ., exec: [., ../tools]}\n", "deny: {exec: [deploy, '*.sh', pip, tsc, release, docker, absent]}"
	const verdicts = `%[1]s exec ./deploy
		%[1]s exec ./a.sh
		%[1]s exec .venv/bin/pip
		%[1]s exec node_modules/.bin/tsc
		%[1]s exec ../tools/release
		yes exec ./other
		yes exec docker/build
		yes exec lib.sh/build
		yes rename venv/ old/`
	s := newScene(t)
	s.sh(`put deploy a.sh other docker/build lib.sh/build .venv/bin/pip venv/bin/other node_modules/ts/cli ../tools/release
		mkdir node_modules/.bin; ln -s ../ts/cli node_modules/.bin/tsc`)
	s.expect(s.load(allow), fmt.Sprintf(verdicts, "yes"))
	s.expect(s.load(allow+deny), fmt.Sprintf(verdicts, "no"))
}

func TestABareNameListsNoFolderThatIsNotShared(t *testing.T) {
	s := newScene(t)
	s.sh("put ~/diary ~/shared/tool; ln -s ~ bin; ln -s ~/shared .bin")
	intent := s.load("allow: {exec: ~/shared}\ndeny: {exec: ['dia*', 'too*']}")
	if s.expect(intent, "no exec .bin/tool"); strings.Contains(fmt.Sprint(intent.Layer.Deny), "diary") {
		t.Errorf("the rules name a file that the guest doesn't see: %v", intent.Layer.Deny)
	}
}

func TestBareNamesCostNoMoreForEachFolder(t *testing.T) {
	s := newScene(t)
	s.sh("mkdir $(seq 100)")
	var folders, names strings.Builder
	for at := range 100 {
		fmt.Fprintf(&folders, "./%d, ", at+1)
		fmt.Fprintf(&names, "tool%[1]d, 'tool%[1]d-*', ", at)
	}
	allow, deny := "allow: {exec: ["+folders.String()+"]}\n", "deny: {exec: ["+names.String()+"]}"
	cost := func(content string) float64 { return testing.AllocsPerRun(1, func() { s.load(content) }) }
	if apart, together := cost(allow)+cost(deny), cost(allow+deny); together > 1.5*apart {
		t.Errorf("folders and names take %.0f allocations together, and %.0f apart", together, apart)
	}
}

func TestACeilingsBareNameIsDeniedOnTheIntentsPath(t *testing.T) {
	const file = "env: [PATH=a/b:/usr/bin]\nallow: {exec: [., ../more/tools]}"
	s := newScene(t)
	s.sh("put a/b/pip a/b/other ../more/tools/release")
	s.expect(s.load(file), "yes exec pip\nyes exec ../more/tools/release")

	s.sh("mkdir -p ~/.config/intentd; echo '{allow: {exec: ..}, deny: {exec: [pip, release]}}' >~/.config/intentd/ceiling.yaml")
	intent := s.load(file)
	s.expect(intent, "no exec pip\nno exec ../more/tools/release\nyes exec other")
	standing := Standing{Workspace: s.workspace, Shared: intent.Baseline.Shared, Layer: intent.Layer, Env: intent.Env}
	if again := must.Get(standing.Bound(time.Now())); !reflect.DeepEqual(again, intent.Ceilings) {
		t.Errorf("read again, the ceiling is %+v, and it was %+v", again, intent.Ceilings)
	}
}

func TestADeniedStandInCoversTheProgramBehindIt(t *testing.T) {
	s := newScene(t)
	s.sh(`mkdir ~/.pyenv; cd ~/.pyenv; echo 3.12 >version; put shims/python3 shims/pip
		mkdir -p versions/3.12; cd versions/3.12; put bin/python3 bin/pip lib/python3.12/encodings/a`)
	t.Setenv("PATH", s.home+"/.pyenv/shims:/usr/bin")
	s.expect(s.load("use: python"), "yes exec pip")
	for _, deny := range []string{"~/.pyenv/shims/pip", s.home + "/.pyenv/shims/pip*"} {
		s.expect(s.load("use: python\ndeny: {exec: "+deny+"}"), "no exec pip\nyes exec python3")
	}
}

func TestADeniedFolderOfLinksStartsNoSharedProgram(t *testing.T) {
	const allow = "allow: {read: ., exec: readable}\n"
	s := newScene(t)
	s.sh("put ts/cli ts/other; mkdir .bin; ln -s ../ts/cli .bin/tsc; ln -s ../ts .bin/folder; ln -s /usr/bin/id .bin/id")
	s.expect(s.load(allow), "yes exec .bin/tsc")
	s.expect(s.load("allow: {read: /, exec: readable}\ndeny: {exec: ./.bin}"), "no exec .bin/tsc\nyes exec id")
	for _, deny := range []string{"./.bin", "./.bin/**"} {
		intent := s.load(allow + "deny: {exec: " + deny + "}")
		s.expect(intent, "no exec .bin/tsc\nyes exec ts/other\nyes exec id")
		if len(intent.Notes) != 1 || !strings.HasSuffix(intent.Notes[0], "write "+s.workspace+"/.bin/*") {
			t.Errorf("%s has the notes %q", deny, intent.Notes)
		}
	}
}
