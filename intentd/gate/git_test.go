package gate

import (
	"testing"

	"github.com/intentd/intentd/refine"
)

func TestAServerWritesNoConfigOfARepositoryThatExisted(t *testing.T) {
	layer := refine.Layer{Kind: refine.KindIntent, Allow: []refine.Rule{{Key: refine.Write, Path: refine.Path{Base: "/w"}}}}
	for _, test := range []struct {
		baseline refine.Baseline
		allowed  bool
	}{{refine.Baseline{}, true}, {refine.Baseline{GitDirs: []string{"/w/a/.git"}}, false}} {
		compiled, err := compile(refine.Authority{Baseline: test.baseline, Layers: []refine.Layer{layer}})
		if err != nil {
			t.Fatal(err)
		}
		if err := compiled.checkFile(refine.Access{Key: refine.Write, Path: "/w/a/.git/config"}); (err == nil) != test.allowed {
			t.Errorf("%+v: %v", test.baseline, err)
		}
	}
}
