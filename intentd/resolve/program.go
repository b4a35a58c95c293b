package resolve

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

// systemPath is the guest's PATH when none of the caller's is visible.
var systemPath = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// isBareName reports whether a rule names a program to look up on PATH.
func isBareName(key refine.Key, text string) bool {
	return key == refine.Exec && !strings.Contains(text, "/") && !slices.Contains([]string{".", "..", "~", "**"}, text)
}

func (r *resolver) allowProgram(rule refine.Rule) ([]refine.Rule, error) {
	var files []string
	if r.kind == refine.KindCeiling {
		// A ceiling is written for every intent and machine, and can't know which one will come first.
		files = slices.Collect(r.view.everyMatch(rule.Text, r.everyPath()))
	} else if file, found := r.view.lookPath(rule.Text, r.path); found {
		files = []string{file}
	} else if rule.Preset == "" {
		return nil, r.notOnPath(rule.Text)
	}
	rules := make([]refine.Rule, len(files))
	for i, file := range files {
		rules[i] = rule
		rules[i].Path.Base = file
	}
	return rules, nil
}

// everyPath lists each folder where a bare name might be found, in this run or by its full path.
func (r *resolver) everyPath() []string {
	if r.programFolders == nil {
		for _, folder := range slices.Concat(r.path, systemPath) {
			r.programFolders = append(r.programFolders, r.real(folder))
		}
		slices.Sort(r.programFolders)
		r.programFolders = slices.Compact(r.programFolders)
	}
	return r.programFolders
}

// visiblePath returns the folders of a PATH that the guest has.
func (v *view) visiblePath(all []string) []string {
	var folders []string
	for _, folder := range all {
		found, err := v.follow(folder)
		if path.IsAbs(folder) && err == nil && v.shows(found.target) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		return systemPath
	}
	return folders
}

// program returns the file that the guest would run for a name with a slash.
func (v *view) program(name string) (file string, found bool) {
	route, err := v.follow(name)
	if err != nil || !v.shows(route.target) || v.host.staysInImage(route) != nil {
		return "", false
	}
	info, err := os.Stat(v.host.onDisk(route.target))
	return route.target, err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// everyMatch yields each file that a bare name stands for, starting with the one that the guest would run.
func (v *view) everyMatch(name string, folders []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var files []string
		for _, folder := range folders {
			if !v.mayHold(folder, name) {
				continue
			}
			if file, found := v.program(folder + "/" + name); found && !slices.Contains(files, file) {
				if files = append(files, file); !yield(file) {
					return
				}
			}
		}
	}
}

// lookPath returns the file that the guest would run for a bare name.
func (v *view) lookPath(name string, folders []string) (file string, found bool) {
	for file := range v.everyMatch(name, folders) {
		return file, true
	}
	return "", false
}

// mayHold rules a folder of PATH out with one syscall. Presets look for some two hundred names in each.
func (v *view) mayHold(folder, name string) bool {
	target, known := v.targets[folder]
	if !known {
		found, _ := v.follow(folder) // A loop of links holds no program.
		target, v.targets[folder] = found.target, found.target
	}
	return v.host.hasProgram(path.Join(target, name))
}

// hasProgram remembers its answers, since each ceiling asks the same again.
func (h *host) hasProgram(name string) bool {
	has, known := h.programs[name]
	if !known {
		has = exists(h.onDisk(name))
		h.programs[name] = has
	}
	return has
}

func (h *host) notOnPath(name string) error {
	if strings.ContainsAny(name, "*?") {
		return fmt.Errorf("a pattern needs its folder: write /usr/bin/%[1]s or ./%[1]s", name)
	}
	if exists(h.workspace + "/" + name) {
		return fmt.Errorf("it isn't on the guest's PATH: for the one in the workspace, write ./%s", name)
	}
	if h.image != nil {
		return errors.New("it isn't on the image's PATH: write its path, or use an image that has it")
	}
	if file, err := exec.LookPath(name); err == nil {
		return fmt.Errorf("it isn't on the guest's PATH: yours is %s, which the guest doesn't see\n"+
			"  allow reading the folder it is installed in, or use a preset", links{}.real(file))
	}
	return errors.New("it isn't on the guest's PATH: install it, or write its path")
}

// sameProgram finds a program that is allowed by one name and denied by another, as a multi-call binary's are.
// The kernel sees only the file, so one of the two rules would not mean what it says.
func (h *host) sameProgram(layer refine.Layer) error {
	denied := map[refine.Path]refine.Rule{}
	for _, rule := range layer.Deny {
		if rule.Key == refine.Exec && !strings.ContainsAny(rule.Text, "*?") {
			denied[rule.Path] = rule
		}
	}
	for _, allow := range layer.Allow {
		deny, found := denied[allow.Path]
		if !found || allow.Key != refine.Exec || allow.Preset != "" || path.Base(allow.Text) == path.Base(deny.Text) {
			continue
		}
		if _, names := identify(h.onDisk(allow.Path.Base)); names > 0 {
			return ruleError(layer.File, deny, fmt.Errorf("it is the same program as %s, which line %d allows: the file is %s\n"+
				"  one name of a program can't be denied alone", allow.Text, allow.Line, allow.Path.Base))
		}
	}
	return nil
}

// ProgramNames maps each program on the guest's PATH to the bare name that a reader would best know it by: vim for
// vim.basic, its own for one with as many as busybox, and otherwise the shortest.
func (i *Intent) ProgramNames() map[string]string {
	r, all, seen := i.resolver, map[string][]string{}, map[string]bool{}
	for _, folder := range r.path {
		for _, entry := range r.searcher.list(r.real(folder)) {
			name := entry.Name()
			if file, found := r.view.program(folder + "/" + name); found && !seen[name] {
				seen[name], all[file] = true, append(all[file], name)
			}
		}
	}
	best := map[string]string{}
	for file, names := range all {
		best[file] = slices.MinFunc(names, func(a, b string) int { return obscurity(a, file) - obscurity(b, file) })
		if len(names) > maxAliases && slices.Contains(names, path.Base(file)) {
			best[file] = path.Base(file)
		}
	}
	return best
}

func obscurity(name, file string) int {
	if strings.HasPrefix(path.Base(file), name+".") {
		return 0
	}
	return len(name)
}
