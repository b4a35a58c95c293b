package resolve

import (
	"path"
	"strings"
	"sync"

	"github.com/intentd/intentd/refine"
)

// noteDeeper points to a file that a deny with no slash leaves alone, though that line in a .gitignore would match it.
func (d *denial) noteDeeper(rule refine.Rule, resolved []refine.Rule) {
	if strings.Contains(rule.Text, "/") || rule.Key == refine.Procfs {
		return
	}
	var covered []refine.Path
	for _, other := range resolved {
		if !other.IsGuard() {
			covered = append(covered, other.Path)
		}
	}
	clue := longestLiteral(rule.Text)
	matches := sync.OnceValue(func() pathSet {
		return newPathSet(refine.Path{Base: d.workspace, Glob: "**/" + rule.Text, Exact: true})
	})
	denied := sync.OnceValue(func() pathSet { return newPathSet(covered...) })
	for _, folder := range d.searcher.search(d.workspace, anyDepth).folders {
		for _, entry := range d.searcher.list(folder) {
			if !strings.Contains(entry.Name(), clue) || rule.Key == refine.Exec && entry.IsDir() {
				continue
			}
			if name := path.Join(folder, entry.Name()); matches().covers(name) && !denied().covers(d.real(name)) {
				d.note(rule, "%q doesn't cover %q: to deny that name in every folder, write %q", rule.Text, name, "**/"+rule.Text)
				return
			}
		}
	}
}
