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
		for _, name := range []string{"/w/a/.git/config", "/w/a/.git/modules/new/hooks/post-checkout"} {
			if err := compiled.checkFile(refine.Access{Key: refine.Write, Path: name}); (err == nil) != test.allowed {
				t.Errorf("%s under %+v: %v", name, test.baseline, err)
			}
		}
	}
}
