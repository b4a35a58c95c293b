package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/intentd/intentd/intentd/cli"
)

// invocation matches intentd where a shell would run it, and its words.
var invocation = regexp.MustCompile(`(?m)(?:^\s*|\$ +|\$\(|&& |\| |; )intentd ([^;&>)#\n]*)`)

// checkWords says what is wrong with the words after "intentd", which may be a synopsis.
func checkWords(root *cobra.Command, words []string) error {
	cmd, rest, _ := root.Find(words)
	if cmd.HasSubCommands() && len(rest) > 0 && regexp.MustCompile(`^[a-z]`).MatchString(rest[0]) {
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), rest[0])
	}
	for _, word := range rest {
		word, _, _ = strings.Cut(strings.Trim(word, "[]{},"), "=")
		if word == "--" || word == "|" {
			break
		}
		if strings.HasPrefix(word, "-") && word != "--help" && !slices.ContainsFunc(flagsOf(cmd), func(flag *pflag.Flag) bool { return spells(word, flag) }) {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), word)
		}
	}
	return nil
}

func spells(word string, flag *pflag.Flag) bool {
	return word == "--"+flag.Name || flag.Shorthand != "" && word == "-"+flag.Shorthand
}

func flagsOf(cmd *cobra.Command) (flags []*pflag.Flag) {
	add := func(flag *pflag.Flag) { flags = append(flags, flag) }
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	return flags
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

func checkInvocations(t *testing.T, root *cobra.Command, place, code string) {
	t.Helper()
	for _, found := range invocation.FindAllStringSubmatch(strings.Join(lines(code), "\n"), -1) {
		if err := checkWords(root, strings.Fields(found[1])); err != nil {
			t.Errorf("%s: intentd %s: %v", place, found[1], err)
		}
	}
}

func TestPagesNameOnlyRealCommandsAndFlags(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		root := cli.NewRoot()
		for _, b := range p.blocks {
			checkInvocations(t, root, b.place, b.text)
		}
		for _, span := range p.spans {
			if cmd, _, _ := root.Find(strings.Fields(span)); cmd != root { // as in `run --in`
				span = "intentd " + span
			}
			checkInvocations(t, root, p.file, span)
		}
	})
}

func TestEachHelpHasExamplesOfRealCommandsAndFlags(t *testing.T) {
	root := cli.NewRoot()
	for _, cmd := range allCommands(root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) && cmd.Parent().Name() != "completion" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		checkInvocations(t, root, cmd.CommandPath()+" --help", cmd.Example)
	}
}

func TestTheListOfCommandsIsComplete(t *testing.T) {
	listed, shared, _ := strings.Cut(string(readPage(t, "docs/commands.md").source), "\n## Shared flags\n")
	shared, _, _ = strings.Cut(shared, "\n## ")
	for _, cmd := range allCommands(cli.NewRoot()) {
		name := strings.TrimPrefix(cmd.CommandPath(), "intentd ")
		if cmd.HasSubCommands() || strings.HasPrefix(name, "completion") {
			continue
		}
		row := regexp.MustCompile("(?m)^\\|[^|]*`" + name + "[ `].*").FindString(listed)
		if row == "" {
			t.Errorf("docs/commands.md has no row for %s", name)
		}
		for _, flag := range flagsOf(cmd) {
			if !regexp.MustCompile("--" + flag.Name + "[ `]").MatchString(row + shared) {
				t.Errorf("docs/commands.md has --%s neither in the row for %s nor among the shared flags", flag.Name, name)
			}
		}
		for _, flag := range regexp.MustCompile("`--([a-z-]+)`(?:,| \\|$)").FindAllStringSubmatch(row, -1) {
			if cmd.Flag(flag[1]) == nil {
				t.Errorf("docs/commands.md lists --%s for %s, which has no such flag", flag[1], name)
			}
		}
	}
}

func TestWrongCommandsAndFlagsAreNoticed(t *testing.T) {
	for words, right := range map[string]bool{
		"run --in q3 -d -- ls --all": true, "token create --db URL": true, "log N [-f]": true,
		"runn": false, "token make": false, "run --inn q3": false, "log N [-d]": false,
	} {
		if err := checkWords(cli.NewRoot(), strings.Fields(words)); (err == nil) != right {
			t.Errorf("%s: %v", words, err)
		}
	}
}
