package draft

import (
	"os"
	"path"
	"slices"

	"github.com/intentd/intentd/refine"
)

// tidy returns few paths that cover the accesses in a workspace, apart from those beneath what is already covered.
func tidy(workspace string, accesses []refine.Access, covered []string) []string {
	wanted, plain := map[string]bool{}, plainNames{workspace: true}
	for _, access := range accesses {
		name := access.Path
		if slices.ContainsFunc(covered, func(folder string) bool { return refine.Beneath(name, folder) }) {
			continue
		}
		// What has gone again was temporary, and will have another name next time. A link may be made to lead elsewhere.
		for !plain.has(name) {
			name = path.Dir(name)
		}
		// So may a folder's next output.
		if folder := path.Dir(name); access.Key == refine.Write && name == access.Path && !access.Folder && len(folder) > len(workspace) {
			name = folder
		}
		wanted[name] = true
	}

	children := map[string][]string{}
	linked := map[string]bool{workspace: true}
	for name := range wanted {
		for ; !linked[name]; name = path.Dir(name) {
			linked[name] = true
			children[path.Dir(name)] = append(children[path.Dir(name)], name)
		}
	}
	var cover func(string) []string
	cover = func(name string) []string {
		var paths []string
		for _, child := range children[name] {
			paths = append(paths, cover(child)...)
		}
		limit := maxSiblings
		if name == workspace {
			limit = maxTopEntries
		}
		if wanted[name] || len(paths) > limit {
			return []string{name}
		}
		return paths
	}
	return cover(workspace)
}

// plainNames remembers which names exist, with no symlink in them.
type plainNames map[string]bool

func (p plainNames) has(name string) bool {
	plain, known := p[name]
	if !known && p.has(path.Dir(name)) {
		info, err := os.Lstat(name)
		plain = err == nil && info.Mode().Type() != os.ModeSymlink
	}
	p[name] = plain
	return plain
}
