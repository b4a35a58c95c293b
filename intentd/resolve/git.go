package resolve

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/intentd/intentd/refine"
)

const (
	liveHooks    = "git hooks, which the host's git would run"
	gitRedirects = "what tells the host's git where its hooks and configuration are"
	gitSettings  = "configuration that the host's git obeys"
	sampleHooks  = "*.sample"
)

// repositories collects the denies that keep a workload from making the host's git run a command. The one file
// that git itself must write, config, is guarded by its content instead.
type repositories struct {
	*denial
	view    *view
	user    gitConfig
	rules   []refine.Rule
	gitDirs map[string]bool
	seen    map[[2]string]bool
	// err is set if a repository can't be protected.
	err error
}

func (r *resolver) protectRepositories(d *denial) *repositories {
	g := &repositories{denial: d, view: r.view, user: r.userGitConfig(namesFiles), gitDirs: map[string]bool{}, seen: map[[2]string]bool{}}
	// Each pattern that starts at the root multiplies the states of the kernel's automaton, so there are just these.
	g.rules = []refine.Rule{
		hooksRule(refine.Path{Base: "/", Glob: "**/.git/hooks"}),
		{Key: refine.Write, Path: refine.Path{Base: "/", Glob: "**/.git/commondir", Exact: true}, Text: gitRedirects},
	}

	for folder := range ancestors(path.Join(r.workspace, ".git")) {
		g.inspect(folder)
	}
	for _, p := range r.writable {
		g.inspect(p.Base)
	}
	for _, root := range r.writableRoots() {
		found := g.searcher.search(root, anyDepth)
		for _, folder := range found.repositories {
			if g.searcher.cancelled() {
				break
			}
			g.inspect(folder)
		}
		if found.cut && slices.ContainsFunc(r.writable, func(p refine.Path) bool { return refine.Beneath(p.Base, root) }) {
			g.note(refine.Rule{}, "%s is large, so check and why know only the repositories in its upper folders: a run guards them all", root)
		}
	}
	// git removes emptied folders upwards until rmdir fails. The host's guard keeps these folders in their place.
	for i, rule := range g.rules {
		if rule.Path == (refine.Path{Base: rule.Path.Base, Exact: true}) && g.gitDirs[rule.Path.Base] {
			g.rules[i].ExceptFolders = []refine.Path{rule.Path}
		}
	}
	return g
}

func (g *repositories) baseline() refine.Baseline {
	return refine.Baseline{Deny: g.rules, GitDirs: slices.Sorted(maps.Keys(g.gitDirs))}
}

// writableRoots lists the folders where a repository could be changed. The workspace comes first.
func (r *resolver) writableRoots() []string {
	roots := []string{r.workspace}
	for _, p := range outermost(r.writable) {
		if p.Base != r.workspace && !refine.Beneath(p.Base, r.caches) {
			roots = append(roots, p.Base)
		}
	}
	return roots
}

// hooksRule denies a hooks folder, but lets "git init" make it and put its samples there.
func hooksRule(hooks refine.Path) refine.Rule {
	return refine.Rule{
		Key: refine.Write, Path: hooks, Text: liveHooks,
		Except:        []refine.Path{{Base: hooks.Base, Glob: path.Join(hooks.Glob, sampleHooks), Exact: true}},
		ExceptFolders: []refine.Path{{Base: hooks.Base, Glob: hooks.Glob, Exact: true}},
	}
}

// inspect protects the repository whose working tree or git directory a folder is.
func (g *repositories) inspect(folder string) {
	entry := path.Join(folder, ".git")
	switch dir := g.gitDirOf(folder); {
	case dir != "":
		g.gitDir(dir, folder)
	case exists(folder+"/HEAD") && (isFolder(folder+"/objects") || exists(folder+"/commondir")):
		g.gitDir(folder, folder)
		return
	default:
		return
	}
	g.denyEntry(entry)
	// With its .git spoilt, git would take a working tree that has a HEAD for a repository itself.
	if head := path.Join(folder, "HEAD"); !exists(head) {
		g.denyEntry(head)
	}
}

// gitDir protects a git directory, whose hooks run in the folder top, and those of its worktrees and submodules.
func (g *repositories) gitDir(dir, top string) {
	if g.seen[[2]string{dir, top}] {
		return
	}
	g.seen[[2]string{dir, top}] = true
	g.denyEntry(dir)
	g.deny(gitRedirects, dir+"/commondir")

	common := g.commonDirOf(dir)
	if common == dir {
		g.commonDir(dir)
	} else {
		g.gitDir(common, common)
	}
	g.config(common, dir, top)

	modules := dir + "/modules"
	g.submodules(modules)
	// For those still to come. The host's guard refuses them too, so a survey spares the automaton a ** for each repository.
	if g.searcher.whole == nil && g.view.shared.covers(dir) && (top == g.workspace || exists(top+"/.gitmodules")) {
		rule := hooksRule(refine.Path{Base: modules, Glob: "**/hooks", Exact: true})
		g.rules = append(g.rules, rule)
		rule.Path.Glob += "/*"
		g.rules = append(g.rules, rule)
	}
}

func (g *repositories) commonDir(dir string) {
	if g.view.shared.covers(dir) {
		g.gitDirs[dir] = true
	}
	g.hooks(dir + "/hooks")
	for _, worktree := range g.searcher.list(dir + "/worktrees") {
		own := path.Join(dir, "worktrees", worktree.Name())
		g.gitDir(own, own)
		if entry := gitLine(own + "/gitdir"); entry != "" {
			g.inspect(g.links.real(path.Dir(from(own, entry))))
		}
	}
}

// submodules looks beneath a modules folder. A submodule's name can have slashes.
func (g *repositories) submodules(folder string) {
	for _, entry := range g.searcher.list(folder) {
		switch dir := path.Join(folder, entry.Name()); {
		case !entry.IsDir():
		case exists(dir + "/HEAD"):
			g.gitDir(dir, dir)
		default:
			g.submodules(dir)
		}
	}
}

func (g *repositories) config(common, dir, top string) {
	config := g.user
	config.files, config.settings = slices.Clone(config.files), slices.Clone(config.settings)
	main := common + "/config"
	g.readGitConfig(&config, main, nil)
	g.readGitConfig(&config, dir+"/config.worktree", nil)
	for _, file := range config.files {
		// The guard on content knows config by its own name alone.
		if _, names := identify(file); file != main || names > 1 || g.links.read(file) != "" {
			g.deny(gitSettings, file)
		}
	}
	g.err = cmp.Or(g.err, config.err)
	for _, hooks := range config.values("core.hookspath") {
		g.hooks(g.gitPath(top, hooks))
	}
	for _, monitor := range config.values("core.fsmonitor") {
		if program, _, _ := strings.Cut(monitor, " "); strings.Contains(program, "/") {
			g.deny(liveHooks, g.gitPath(top, program))
		}
	}
	if dir == top {
		for _, tree := range config.values("core.worktree") {
			g.inspect(g.links.real(from(dir, tree)))
		}
	}
}

func (g *repositories) hooks(folder string) {
	real := g.links.real(folder)
	if real != folder || !strings.HasSuffix(folder, "/.git/hooks") {
		for _, rule := range g.shared(refine.Rule{Key: refine.Write, Text: liveHooks}, folder) {
			if rule.Path.Base == real {
				rule = hooksRule(rule.Path)
			}
			g.rules = append(g.rules, rule)
		}
	}
	for _, entry := range g.searcher.list(real) {
		hook := path.Join(real, entry.Name())
		if _, names := identify(hook); names != 1 && !strings.HasSuffix(hook, ".sample") {
			g.deny(liveHooks, hook)
		}
	}
}

func (g *repositories) deny(purpose, name string) {
	g.rules = append(g.rules, g.shared(refine.Rule{Key: refine.Write, Text: purpose}, name)...)
}

// denyEntry keeps a name, and any symlink on the way from it, from being replaced. What is beneath it stays writable.
func (g *repositories) denyEntry(name string) {
	for _, p := range g.spellings(name, "") {
		if p.Exact = true; g.view.shared.covers(p.Base) && !g.seen[[2]string{p.Base}] {
			g.seen[[2]string{p.Base}] = true
			g.rules = append(g.rules, refine.Rule{Key: refine.Write, Path: p, Text: gitRedirects})
		}
	}
}

// shared resolves a deny, the first time it is asked for, and keeps the parts that the guest could reach.
func (g *repositories) shared(rule refine.Rule, name string) []refine.Rule {
	if g.seen[[2]string{"", name}] {
		return nil
	}
	g.seen[[2]string{"", name}] = true
	return slices.DeleteFunc(g.denial.rules(rule, name, ""), func(rule refine.Rule) bool { return !g.view.reaches(rule.Path.Base) })
}
