package manual

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, link := range p.links {
			target, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", p.file, err)
			} else if !target.IsAbs() {
				checkLink(t, p, target)
			}
		}
	})
}

func checkLink(t *testing.T, from page, target *url.URL) {
	file := from.file
	if target.Path != "" {
		file = filepath.Join(filepath.Dir(file), target.Path)
	}
	if _, err := os.Stat(filepath.Join(checkout, file)); err != nil {
		t.Errorf("%s links to %s, and there is no %s", from.file, target, file)
	} else if target.Fragment != "" && !readPage(t, file).anchors[target.Fragment] {
		t.Errorf("%s links to %s, and %s has no such heading", from.file, target, file)
	}
}
