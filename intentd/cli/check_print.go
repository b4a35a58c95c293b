package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/intentd/trust"
	"github.com/intentd/intentd/refine"
)

const (
	sheetWidth = 110
	labelWidth = 16
)

// sheet lays out labelled lists. All that it prints is made printable.
type sheet struct{ *bufio.Writer }

func (s sheet) heading(format string, args ...any) {
	fmt.Fprintf(s, "\n%s\n", refine.Printable(fmt.Sprintf(format, args...)))
}

// row prints a label and its words, wrapped. It prints nothing if there are none.
func (s sheet) row(label string, words ...string) {
	line := fmt.Sprintf("  %-*s", labelWidth, refine.Printable(label))
	for i, word := range words {
		word = refine.Printable(word)
		if i > 0 && utf8.RuneCountInString(line+word) >= sheetWidth {
			fmt.Fprintln(s, line)
			line = strings.Repeat(" ", 2+labelWidth)
		}
		if line += " " + word; i == len(words)-1 {
			fmt.Fprintln(s, line)
		}
	}
}

func printAuthority(w io.Writer, intent *resolve.Intent, status trust.Status) error {
	s := sheet{bufio.NewWriter(w)}
	fmt.Fprintf(s, "%s: %s\n", refine.Printable(intent.Layer.File), refine.Printable(intent.Layer.Objective))
	s.row("workspace", intent.Workspace)
	s.row("image", strings.Fields(intent.Image)...)
	if lifetime := intent.File.Expires; lifetime > 0 {
		s.row("expires", spellDuration(lifetime), "after it is committed")
	}
	s.layer(intent.Layer)
	for _, variable := range intent.Env {
		if variable.FromHost {
			s.row("env", variable.Name, "(yours)")
		} else {
			s.row("env", variable.Name+"="+variable.Value)
		}
	}
	for _, step := range intent.Plan {
		s.heading("step %s", step.Name)
		s.row("needs", step.Needs...)
		for _, name := range slices.Sorted(maps.Keys(step.Arguments)) {
			s.row("argument", name+"="+step.Arguments[name])
		}
		s.layer(step.Layer)
	}
	for _, ceiling := range intent.Ceilings {
		s.heading("within the ceiling %s: %s", ceiling.File, ceiling.Objective)
		if !ceiling.Expires.IsZero() {
			s.row("expires", ceiling.Expires.Local().Format("2006-01-02 15:04 MST"), "if committed now")
		}
		s.layer(ceiling)
	}
	s.baseline(intent.Baseline)

	if len(intent.Reach) > 0 {
		fmt.Fprintf(s, "\n%s\n%s\n", describeReach(intent, "reaches"), map[trust.Status]string{
			trust.Bounded:   "The ceiling admits that.",
			trust.Trusted:   "You have trusted that.",
			trust.Changed:   `It has changed since you trusted it: to accept it, run "intentd trust".`,
			trust.Untrusted: `It isn't trusted yet: to accept it, run "intentd trust".`,
		}[status])
	}
	for _, note := range intent.Notes {
		s.heading("note: %s", note)
	}
	return s.Flush()
}

func (s sheet) layer(layer refine.Layer) {
	s.rules("allow", layer.Allow)
	s.rules("deny", layer.Deny)
	if layer.InternalOnly {
		s.row("constraint", "internal-only", onLine(layer.Lines.Constraints))
	}
	for _, limit := range layer.Web.Limits {
		s.row("http", limit.Host.String(), fmt.Sprint(limit.Requests), onLine(limit.Line))
	}
	for _, secret := range layer.Web.Secrets {
		s.row("secret", secret.Name, "to", fmt.Sprint(secret.Hosts), onLine(secret.Line))
	}
	for _, operation := range layer.Operations {
		s.row("operation", operation.Name+":", operation.String(), onLine(operation.Line))
	}
	for _, tool := range layer.Gate.Tools {
		s.row("tool", tool.Name+":", cmp.Or(tool.Object.String(), "files alone"), onLine(tool.Line))
	}
	for _, server := range layer.Gate.Servers {
		s.row("server", server.Name+":", cmp.Or(server.URL, fmt.Sprintf("%q", server.Command)), onLine(server.Line))
	}
	for _, minter := range layer.Gate.Minters {
		for _, bound := range minter.Bounds {
			s.row("may mint", minter.Name+":", bound.String(), onLine(bound.Line))
		}
	}
}

// spellDuration leaves out the zeros of "2h0m0s".
func spellDuration(length time.Duration) string {
	return strings.Replace(strings.Replace(length.String(), "m0s", "m", 1), "h0m", "h", 1)
}

func onLine(line int) string { return fmt.Sprintf("(line %d)", line) }

// runs divides rules where the caption changes.
func runs(rules []refine.Rule, caption func(refine.Rule) string, show func(first refine.Rule, caption string, targets []string)) {
	rules = slices.DeleteFunc(slices.Clone(rules), refine.Rule.IsGuard)
	for len(rules) > 0 {
		first := rules[0]
		var targets []string
		for ; len(rules) > 0 && rules[0].Key == first.Key && caption(rules[0]) == caption(first); rules = rules[1:] {
			if rules[0].Preset != "" { // A list of names reads better than where each one led.
				targets = append(targets, rules[0].Text)
			} else {
				targets = append(targets, resolve.Target(rules[0]))
			}
		}
		show(first, caption(first), targets)
	}
}

func (s sheet) rules(verb string, rules []refine.Rule) {
	rules = slices.SortedStableFunc(slices.Values(rules), func(a, b refine.Rule) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Preset, b.Preset), cmp.Compare(a.Key, b.Key))
	})
	runs(rules, func(rule refine.Rule) string {
		if rule.Preset != "" {
			return fmt.Sprintf("(line %d: use %s)", rule.Line, rule.Preset)
		}
		return fmt.Sprintf("(line %d: %s)", rule.Line, rule.Text)
	}, func(first refine.Rule, caption string, targets []string) {
		s.row(verb+" "+first.Key.String(), append(targets, caption)...)
	})
}

func (s sheet) baseline(baseline refine.Baseline) {
	s.heading("baseline")
	for i, rules := range [][]refine.Rule{baseline.Allow, baseline.Deny} {
		rules = slices.SortedStableFunc(slices.Values(rules), func(a, b refine.Rule) int {
			return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Text, b.Text))
		})
		runs(rules, func(rule refine.Rule) string { return rule.Text }, func(first refine.Rule, purpose string, targets []string) {
			s.row([]string{"allow ", "deny "}[i]+first.Key.String(), append([]string{purpose + ":"}, targets...)...)
		})
	}
	for _, dir := range baseline.GitDirs {
		s.row("deny write", "settings that would make the host's git run a command:", dir+"/config")
	}
	s.row("allow", "fork, threads, signals, pipes, Unix sockets and passed descriptors within the workload,",
		"its own loopback, route queries, and id changes that change nothing")
	s.row("deny", "opening a vsock, and all else that no rule allows")
}
