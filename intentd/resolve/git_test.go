package resolve

import (
	"fmt"
	"os"
	"os/user"
	"strings"
	"testing"
)

func (s *scene) configure(content string) {
	s.Helper()
	if err := os.WriteFile(".git/config", []byte(content), 0o644); err != nil {
		s.Fatal(err)
	}
}

func TestHooksFolderIsFoundHoweverGitAllowsItToBeSpelled(t *testing.T) {
	s := newScene(t)
	s.sh("git init -q")
	root, err := user.Lookup("root")
	if err != nil {
		t.Fatal(err)
	}
	const usual = "[core]\nhooksPath = live\n"
	for _, content := range []string{
		"[core] hooksPath = live", "\ufeff[CORE]\r\nHOOKSPATH = l\"iv\"e ; comment\r\n", "[core]\nhooksPath = li\\\nve",
		"[old.style]\nx = 1\n" + usual, "[user]\nname = Andr\xe9\n" + usual, "[a \"b\\c\"]\nx\n" + usual,
		"[core]\nhooksPath = %(prefix)/" + s.workspace + "/live",
		"[core]\nhooksPath = ~root" + strings.Repeat("/..", strings.Count(root.HomeDir, "/")) + s.workspace + "/live",
	} {
		s.configure(content)
		s.expect(s.load("allow: {write: .}"), "no write live/pre-commit\nyes write other")
	}
}

func TestConfigurationThatCannotBeReadWholeIsAnError(t *testing.T) {
	s := newScene(t)
	s.sh("git init -q")
	includes := func(count int) string {
		text := "[include]\n"
		for i := range count {
			text += fmt.Sprintf("path = %d\n", i)
		}
		return text
	}
	for content, cause := range map[string]string{
		"[unclosed\n[core]\nhooksPath = live": "git config --list",
		strings.Repeat("\n", maxSmallFile+1):  "larger than",
		includes(maxGitFiles):                 "files are included",
	} {
		s.configure(content)
		s.rejects("allow: {write: .}", s.workspace+"/.git/", cause)
	}
	for _, content := range []string{"[unclosed", strings.Repeat("\n", maxSmallFile), includes(maxGitFiles / 2)} {
		s.configure(content)
		s.load("allow: {write: .}")
	}
}
