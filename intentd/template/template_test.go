package template

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const sample = `apiVersion: intentd.io/v1alpha1
kind: Actor
metadata: {name: q3, labels: {team: finance}}
spec:
  enforcement: {provider: kap, failClosed: true, grantRef: {name: q3.grant}}
  command: [sleep, 010]
  env: [{name: MODE, value: a=b}, {name: EMPTY}]
  cpus: 2
  memoryMiB: 512
`

func edited(old, new string) string { return strings.Replace(sample, old, new, 1) }

func TestTemplatesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"plain":          sample,
		"Windows":        "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"separators":     "---\n" + sample + "---\n# the end\n",
		"only a spec":    strings.SplitAfterN(sample, "\n", 4)[3],
		"from a cluster": sample + "status: {attempts: 1}\n",
		"at the limit":   sample + strings.Repeat("#", maxFile-len(sample)),
	} {
		spec, err := Read(strings.NewReader(text))
		if err != nil || spec.Check() != nil {
			t.Fatalf("%s: %v, %v", name, err, spec.Check())
		}
		got := strings.Join(append(spec.RunFlags(), spec.Command...), " ")
		if want := "--cpus=2 --memory=512MB --env=MODE=a=b --env=EMPTY= sleep 010"; got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestUnreadableTemplatesSayWhy(t *testing.T) {
	for want, text := range map[string]string{
		"is empty":                         "# nothing\n",
		"several documents":                sample + "---\n" + sample,
		`line 5: unknown key "failclosed"`: edited("failClosed", "failclosed"),
		"line 5: this takes true or false": edited("true", `"true"`),
		"line 6: this takes a list":        edited("[sleep, 010]", "sleep 10"),
		"line 9: this takes a whole":       edited("512", "1Gi"),
		"not tabs":                         edited("  enforcement", "\tenforcement"),
		"line 2: this has a no-break":      edited("kind: ", "kind:\u00a0"),
		"line 6: this has a no-break":      edited("  command", "\u00a0\u00a0command"),
		"line 8: this has a no-break":      edited("cpus: ", "cpus:\u00a0"),
		"already defined":                  sample + "  cpus: 3\n",
		`kind is "Pod"`:                    edited("Actor", "Pod"),
		"apiVersion is":                    edited("v1alpha1", "v2"),
		"at most 256 KB":                   sample + strings.Repeat("#", maxFile-len(sample)+1),
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSpecsThatMayNotStart(t *testing.T) {
	for text, want := range map[string]Reason{
		edited("kap", "gvisor"):            UnknownProvider,
		edited("provider: kap, ", ""):      UnknownProvider,
		edited("true", "false"):            FailOpen,
		edited("failClosed: true, ", ""):   FailOpen,
		edited("{name: q3.grant}", "{}"):   GrantMissing,
		edited("q3.grant", "../q3.grant"):  InvalidSpec,
		edited("[sleep, 010]", "[]"):       InvalidSpec,
		edited("name: MODE", "name: A=on"): InvalidSpec,
	} {
		spec, err := Read(strings.NewReader(text))
		if got := spec.Check(); err != nil || got == nil || got.Reason != want {
			t.Errorf("got %v and %v, want %s, for\n%s", got, err, want, text)
		}
	}
}

func TestOnlyAnEndIsReadBack(t *testing.T) {
	long := Because(Revoked, "a\n  %s", strings.Repeat("€", maxMessage))
	if got := ParseEnd(long.String() + "\n"); got == nil || *got != *long || len(got.Message) != maxMessage {
		t.Errorf("got %v", got)
	}
	for _, text := range []string{"", "Bound: epoch 1", "panic: oops"} {
		if got := ParseEnd(text); got != nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func FuzzTemplateSurvivesAClustersJSON(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		written, _ := json.Marshal(map[string]Spec{"spec": spec})
		if bytes.ContainsFunc(written, func(char rune) bool { return char > '~' }) || bytes.Contains(written, []byte(`\ufffd`)) {
			return // Only ASCII is sure to mean the same in JSON and in YAML.
		}
		again, err := Read(bytes.NewReader(written))
		if diff := cmp.Diff(spec, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}
