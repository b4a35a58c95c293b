package resolve

import (
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

// projectBins are where a project, or a folder of it, keeps programs that join PATH once "activate" or "npm run" has run.
var projectBins = []string{".", "bin", ".bin", ".venv/bin", "venv/bin", "node_modules/.bin"}

// namesakeFolders lists the folders beyond this file's own PATH where a program that it denies by name may lie.
func (r *resolver) namesakeFolders(allow []refine.Rule) []string {
	places := []string{r.workspace}
	for _, rule := range slices.Concat(allow, r.intentAllows) {
		if rule.Key == refine.Exec && rule.Word == "" && isFolder(r.onDisk(rule.Path.Base)) {
			places = append(places, rule.Path.Base)
		}
	}
	folders := slices.Clone(r.intentPath)
	for _, place := range places {
		for _, bin := range projectBins {
			folders = append(folders, path.Join(place, bin))
		}
	}
	for at, folder := range folders {
		folders[at] = r.real(folder)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(folders))), func(folder string) bool {
		return slices.Contains(r.everyPath(), folder) || !isFolder(r.onDisk(folder))
	})
}

// namesakes indexes what the guest sees in those folders, by name. A stranger's symlink can make one any folder of the host.
func (r *resolver) namesakes(allow []refine.Rule) map[string][]string {
	byName, guest := map[string][]string{}, newView(append(whole(r.workspace), r.intentShares...), r.host)
	for _, folder := range r.namesakeFolders(allow) {
		if !guest.shows(folder) {
			continue
		}
		for entry := range r.searcher.entries(folder) {
			if file := path.Join(folder, entry.Name()); guest.shows(file) {
				byName[entry.Name()] = append(byName[entry.Name()], file)
			}
		}
	}
	return byName
}

// denyProgram resolves a bare name. Beyond PATH it covers only files that are there: a rule on any other name would pin
// its folders, and one on ./docker would stop the scripts in a folder that merely has a program's name.
func (d *denial) denyProgram(rule refine.Rule, name string) (rules []refine.Rule) {
	literal, glob := splitGlob(name)
	for _, folder := range d.programFolders {
		rules = append(rules, d.rules(rule, path.Join(folder, literal), glob)...)
	}
	for _, file := range d.filesNamed(name) {
		rules = append(rules, d.rules(rule, file, "")...)
	}
	return rules
}

// filesNamed returns the namesakes that a name or a pattern matches, apart from folders.
func (d *denial) filesNamed(name string) (files []string) {
	if literal, _ := splitGlob(name); literal != "" {
		files = slices.Clone(d.namesakes()[name])
	} else {
		pattern, clue := newPathSet(refine.Path{Base: "/", Glob: name}), longestLiteral(name)
		for other, named := range d.namesakes() {
			if strings.Contains(other, clue) && pattern.covers("/"+other) {
				files = append(files, named...)
			}
		}
	}
	slices.Sort(files)
	return slices.DeleteFunc(files, func(file string) bool { return isFolder(d.onDisk(d.real(file))) })
}

// behindStandIn denies the program that a preset runs in the place of a version manager's stand-in. The stand-in's is
// the path that "which" gives, and the guest never starts it.
func (r *resolver) behindStandIn(d *denial, rule refine.Rule, text string) (rules []refine.Rule) {
	if rule.Key != refine.Exec {
		return nil
	}
	name := path.Clean(r.absolute(r.workspace, text))
	literal, glob := splitGlob(path.Base(name))
	for _, bin := range r.before[path.Dir(name)] {
		rules = append(rules, d.rules(rule, path.Join(bin, literal), glob)...)
	}
	return rules
}

// linkedPrograms returns the shared files that the symlinks in a folder denied for exec lead to: one such as
// node_modules/.bin holds nothing else. A program of the root is left alone, or denying .venv/bin would stop every Python.
func (d *denial) linkedPrograms(rule refine.Rule, folder string) (paths []refine.Path) {
	if rule.Key != refine.Exec || !isFolder(d.onDisk(folder)) {
		return nil
	}
	for _, link := range d.visibleLinks(searchKey{folder, 1}) {
		if path.Dir(link) != folder {
			continue // It is in a share further down.
		}
		switch file := d.real(link); {
		case refine.Beneath(file, folder) || !d.has(file) || isFolder(d.onDisk(file)):
		case d.inShare(file) && d.fromHost(file):
			paths = append(paths, refine.Path{Base: file})
		default:
			d.note(rule, "symlinks in %[1]s lead to programs elsewhere, which still run: to deny those too, write %[1]s/*", folder)
		}
	}
	return paths
}
