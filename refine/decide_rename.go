package refine

// decideRename needs both names writable. A folder takes its contents along, so it also needs the denies to mean
// the same beneath both names.
func (p *Policy) decideRename(access Access) outcome {
	result := p.decidePath(Access{Key: Write, Path: access.Path, Folder: access.Folder})
	if result.cause == admitted {
		result = p.decidePath(Access{Key: Write, Path: access.To, Folder: access.Folder})
	}
	if result.cause != admitted || !access.Folder {
		return result
	}
	paths, err := p.Paths()
	if err != nil {
		return cannotDecide(access)
	}
	if paths.DenyClass(paths.Walk(access.Path)) == paths.DenyClass(paths.Walk(access.To)) {
		return result
	}
	return outcome{cause: pinnedFolder, access: access, layer: baselineLayer}
}
