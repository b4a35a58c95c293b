package resolve

import (
	"strings"
	"testing"
)

func TestADenyCoversWhatLooksLikeIt(t *testing.T) {
	const composed, apart = "caf\u00e9", "cafe\u0301"
	s := newScene(t)
	s.sh("put Secrets/a Makefile makefile 'My\u00a0Keys/a' " + composed + "/" + apart + "/a")
	intent := s.load(`
allow: {write: ., exec: readable}
deny:
  read: [./secrets/later, ./Makefile, ./My Keys, ./` + apart + "/" + composed + `, "**/` + composed + `.pem"]
  exec: [ID]`)
	s.expect(intent, `
		no read Secrets/later
		no read secrets/later
		yes read Secrets/a
		no read Makefile
		yes read makefile
		no read `+composed+"/"+apart+`/a
		yes read `+composed+`/other
		no read a/`+apart+`.pem
		no read a/`+composed+`.pem
		yes read a/cafe.pem
		no exec id
		yes exec ls`)
	if s.why(intent, "read", "My\u00a0Keys/a").Allowed {
		t.Error("a no-break space on the disk hid a folder from its deny")
	}
	if notes := strings.Join(intent.Notes, "\n"); !strings.Contains(notes, `intent.yaml:4: nothing has the name "./secrets/later"`) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestLookalikesThatLeadToEachOtherStayFew(t *testing.T) {
	s := newScene(t)
	s.sh("ln -s . Ab; ln -s . aB")
	if denies := s.load("deny: {read: ./" + strings.Repeat("ab/", 30) + "key}").Layer.Deny; len(denies) > 100*maxLookalikes {
		t.Errorf("%d rules", len(denies))
	}
}

func TestAVerbatimDenyCoversOnlyItsBytes(t *testing.T) {
	s := newScene(t)
	s.sh("put Makefile")
	s.expect(s.load("allow: {write: .}\ndeny: {write: [!verbatim ./makefile, !verbatim ./caf\u00e9]}"),
		"no write makefile\nyes write Makefile\nno write caf\u00e9\nyes write cafe\u0301")
}

func TestAMisnamedCeilingIsAnError(t *testing.T) {
	s := newScene(t)
	const folder = "../home/.config/intentd/"
	s.sh("put " + folder + "ceiling.yaml.bak " + folder + "ceiling-strict.yaml")
	s.load("allow:")
	for _, name := range []string{"Ceiling.yaml", "ceiling.yaml.txt", "ceilings.yml", "ceiling"} {
		s.sh("put " + folder + name)
		s.rejects("allow:", name+" would be ignored")
		s.sh("rm " + folder + name)
	}
}
