package refine

func (p *Policy) decidePath(access Access) outcome {
	if !resolved(access.Path) {
		return cannotDecide(access)
	}
	var found [usualMatches]int32
	var rules [usualMatches]placed
	return p.judge(p.coveringPath(access, p.paths.match(access.Path, found[:0]), rules[:0]))
}

// coveringPath appends the rules that speak of an access. It also returns the access under the key that governs it:
// reading is procfs in /proc and /sys, and read everywhere else.
func (p *Policy) coveringPath(access Access, matches pathMatches, covering []placed) (Access, []placed) {
	procfs := matches.has(isProcfs, builtIn.Rule)
	switch {
	case access.Key == Read && procfs:
		access.Key = Procfs
	case access.Key == Procfs && !procfs:
		access.Key = Read
	}
	// A loader runs whatever it is handed, so only a rule that names it exactly lets it start.
	allowing := covers
	if access.Key == Exec && matches.has(isLoader, builtIn.Rule) {
		allowing = namesExactly
	}
	onFolder := access.Key == Write && access.Folder

	for _, at := range matches.found {
		rule, role := p.paths.patterns[at].placed, p.paths.patterns[at].role
		var applies bool
		switch {
		case len(rule.Except) > 0 && matches.has(excepts, rule.Rule): // The rule leaves this path alone.
		case rule.deny && role == guards:
			applies = rule.denies(access.Key, procfs) && !onFolder
		case rule.deny && role == covers:
			applies = rule.denies(access.Key, procfs) && (!onFolder || !matches.has(exceptsFolder, rule.Rule))
		case rule.deny, role != allowing: // This match only qualifies another.
		case procfs:
			applies = rule.allowsInProcfs(access.Key)
		case rule.allows(access):
			applies = true
		case access.Key == Exec && rule.Key != Procfs: // The rule lets the program be read.
			covering = p.appendReadable(covering, rule.layer)
		}
		if applies {
			covering = append(covering, rule)
		}
	}
	return access, covering
}

// denies reports whether a deny rule speaks of a key. What can't be read can't be written or run either.
func (r placed) denies(key Key, procfs bool) bool {
	return r.Key == key || r.Key == Read || r.Key == Procfs && procfs
}

// allows is for a path outside /proc and /sys. Write and exec imply read, which is all that an interpreter needs.
func (r placed) allows(access Access) bool {
	needsOnlyRead := access.Key == Read || access.Key == Exec && access.Interpreter
	return r.Key != Procfs && (r.Key == access.Key || needsOnlyRead)
}

// allowsInProcfs lets only the baseline grant more than reading, which it does for a process's own settings.
func (r placed) allowsInProcfs(key Key) bool {
	if r.layer == baselineLayer && r.Key == Write {
		return key == Write || key == Procfs
	}
	return r.Key == Procfs && key == Procfs
}

// appendReadable appends each "exec: readable" that applies to a program which one layer, or the baseline, may read.
func (p *Policy) appendReadable(covering []placed, layer int) []placed {
	for _, readable := range p.words[keyWord{Exec, Readable}] {
		if layer == readable.layer || layer == baselineLayer {
			covering = append(covering, readable)
		}
	}
	return covering
}
