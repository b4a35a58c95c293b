package resolve

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/share/gitguard"
)

// Git has no way to escape or break a name, so a file without these words needs no parsing, and no git to do it.
var (
	namesFiles = regexp.MustCompile(`(?i)hookspath|fsmonitor|worktree|\[include`)
	namesUser  = regexp.MustCompile(`(?i)\[user|\[include|worktree`)
)

// gitSetting is one line of git's configuration. In its name, * stands for the subsection: "includeif.*.path".
type gitSetting struct {
	name, value string
	// conditions are those of the includes that led to it, one each.
	conditions []string
}

// gitConfig is a configuration file with all that it includes, whatever the conditions.
type gitConfig struct {
	// wanted matches the files whose settings are worth reading.
	wanted   *regexp.Regexp
	files    []string
	settings []gitSetting
	// err is set if there may be more settings than were read.
	err error
}

func (h *host) readGitConfig(config *gitConfig, name string, conditions []string) {
	if slices.Contains(config.files, name) {
		return
	}
	config.files = append(config.files, name)
	var err error
	switch content := readSmall(name); {
	case len(config.files) > maxGitFiles:
		err = fmt.Errorf("more than %d files are included", maxGitFiles)
	case sizeOf(name) > maxSmallFile:
		err = fmt.Errorf("it is larger than %d bytes", maxSmallFile)
	case config.wanted.Match(content):
		err = h.visitGitConfig(content, func(pattern, subsection, value string) {
			config.settings = append(config.settings, gitSetting{pattern, value, conditions})
			if (pattern == "include.path" || pattern == "includeif.*.path") && value != "" {
				inner := conditions
				if subsection != "" {
					inner = append(slices.Clone(conditions), subsection)
				}
				h.readGitConfig(config, h.gitPath(h.links.real(path.Dir(name)), value), inner)
			}
		})
	}
	if err != nil && config.err == nil {
		config.err = fmt.Errorf("can't tell which files %s makes git run, so they can't be protected: %w\n"+
			"  to see what git makes of it, run: git config --list --file %[1]q", name, err)
	}
}

type gitEntry struct{ pattern, subsection, value string }

// visitGitConfig has git parse each content once, however many repositories and ceilings ask.
func (h *host) visitGitConfig(content []byte, visit func(pattern, subsection, value string)) (err error) {
	entries, known := h.gitSettings[string(content)]
	if !known {
		err = gitguard.Visit(content, func(pattern, subsection, value string) {
			entries = append(entries, gitEntry{pattern, subsection, value})
		})
	}
	if err == nil {
		h.gitSettings[string(content)] = entries
	}
	for _, entry := range entries {
		visit(entry.pattern, entry.subsection, entry.value)
	}
	return err
}

func sizeOf(name string) int64 {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// gitPath expands a path in a setting as git does, and starts a relative one at folder.
func (h *host) gitPath(folder, value string) string {
	first, rest, _ := strings.Cut(value, "/")
	if first == "%(prefix)" {
		return from("/usr", rest)
	}
	if name, found := strings.CutPrefix(first, "~"); found && name != "" {
		if account, err := user.Lookup(name); err == nil {
			return account.HomeDir + "/" + rest
		}
	}
	return h.absolute(folder, value)
}

// userGitConfig reads the system's configuration and then the user's.
func (h *host) userGitConfig(wanted *regexp.Regexp) gitConfig {
	config := gitConfig{wanted: wanted}
	folder := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), h.home+"/.config")
	for _, name := range []string{"/etc/gitconfig", folder + "/git/config", cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), h.home+"/.gitconfig")} {
		h.readGitConfig(&config, from(h.folder, name), nil)
	}
	return config
}

func (c gitConfig) values(name string) []string {
	var values []string
	for _, setting := range c.settings {
		if setting.name == name && setting.value != "" {
			values = append(values, setting.value)
		}
	}
	return values
}

func gitLine(name string) string { return strings.TrimRight(string(readSmall(name)), "\r\n") }

// gitDirOf returns the git directory of a working tree, or "".
func (h *host) gitDirOf(folder string) string {
	entry := path.Join(folder, ".git")
	if isFolder(entry) {
		return h.links.real(entry)
	}
	if target, found := strings.CutPrefix(gitLine(entry), "gitdir: "); found {
		return h.links.real(from(folder, target))
	}
	return ""
}

// commonDirOf returns the directory that has the objects, hooks and configuration: for a linked worktree, the main one.
func (h *host) commonDirOf(dir string) string {
	if target := gitLine(dir + "/commondir"); target != "" {
		return h.links.real(from(dir, target))
	}
	return dir
}
