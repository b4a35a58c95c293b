package resolve

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/intentd/intentd/refine"
)

// Names match as bytes, but people and their editors don't write bytes. So that no deny is lost to the difference, one
// also covers what its author can't be expected to tell from it.

// readings returns a deny's text, the same with its accents composed and taken apart, and a program's name in lower case.
func readings(rule refine.Rule) []string {
	texts := []string{rule.Text}
	if rule.Verbatim {
		return texts
	}
	if texts = append(texts, norm.NFC.String(rule.Text), norm.NFD.String(rule.Text)); isBareName(rule.Key, rule.Text) {
		texts = append(texts, strings.ToLower(rule.Text))
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// look is the same for names that differ only in letter case, in how accents are encoded, or in kinds of space.
func look(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(norm.NFKC.String(name))), "’", "'")
}

// onLookalikes returns the rules that some resolved denies add for the names that look like theirs.
func (d *denial) onLookalikes(denies ...refine.Rule) (added []refine.Rule) {
	for _, rule := range denies {
		if !namesPath(rule) || rule.Verbatim || rule.IsGuard() || guestsOwn(rule.Path.Base) {
			continue
		}
		for _, other := range d.lookalikes(rule.Path.Base) {
			d.note(rule, "nothing has the name %q, so %q, which looks like it, is denied too: !verbatim turns that off", rule.Text, other)
			added = append(added, d.rules(rule, other, rule.Path.Glob)...)
		}
	}
	return added
}

// lookalikes respells a path that isn't there with the names that are.
func (d *denial) lookalikes(name string) []string {
	if exists(d.onDisk(name)) {
		return nil
	}
	var ended []string
	folders, rest := []string{"/"}, name[1:]
	for rest != "" && len(folders) > 0 {
		next, after, _ := strings.Cut(rest, "/")
		var found []string
		for _, folder := range folders {
			entries := d.entriesLike(d.real(folder), next)
			if len(entries) == 0 {
				ended = append(ended, path.Join(folder, rest))
			}
			for _, entry := range entries {
				found = append(found, path.Join(folder, entry))
			}
		}
		folders, rest = found[:min(len(found), maxLookalikes)], after
	}
	return slices.DeleteFunc(append(ended, folders...), func(other string) bool { return other == name })
}

// entriesLike returns a name if a folder has it, and otherwise the entries that look like it.
func (d *denial) entriesLike(folder, name string) []string {
	if exists(d.onDisk(path.Join(folder, name))) {
		return []string{name}
	}
	if d.looks[folder] == nil {
		d.looks[folder] = map[string][]string{}
		for _, entry := range d.searcher.list(folder) {
			alike := look(entry.Name())
			d.looks[folder][alike] = append(d.looks[folder][alike], entry.Name())
		}
	}
	return d.looks[folder][look(name)]
}
