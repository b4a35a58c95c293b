package resolve

import (
	"strings"
	"testing"
)

func TestADenyWithNoSlashSaysWhatItLeavesFurtherDown(t *testing.T) {
	s := newScene(t)
	s.sh("put a.pem certs/b.pem .env api/.env scripts/release bin/tool src/docker/build secrets/secrets")
	for deny, left := range map[string]string{
		"read: '*.pem'": "certs/b.pem", "write: .env": "api/.env", "exec: release": "scripts/release",
		"read: ['./*.pem', secrets, .]": "", "exec: [tool, docker]": "",
	} {
		notes := s.load("deny: {" + deny + "}").Notes
		if (len(notes) == 0) != (left == "") || !strings.Contains(strings.Join(notes, ""), left) {
			t.Errorf("%s has the notes %q, want one for %q", deny, notes, left)
		}
	}
}
