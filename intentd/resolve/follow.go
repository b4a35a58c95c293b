package resolve

import (
	"errors"
	"os"
	"path"
	"strings"
)

var errLinkLoop = errors.New("its symlinks go round in a circle")

// route is where a name leads, and the symlinks on the way.
type route struct {
	target string
	hops   []hop
}

// hop is a symlink, and what was left of the name after it.
type hop struct{ link, rest string }

// links remembers what each name pointed to, so that all of an intent's rules see the same host.
type links map[string]string

// read returns a symlink's text, or "" for anything else.
func (l links) read(name string) string {
	text, known := l[name]
	if !known && !guestsOwn(name) {
		text, _ = os.Readlink(name) // What can't be read here can't be followed for the guest either.
		l[name] = text
	}
	return text
}

// follow resolves an absolute name as the kernel does, except that missing names count as folders: a rule holds
// for what isn't there yet, and a dangling link still has a target.
func follow(name string, readlink func(string) string) (route, error) {
	found := route{target: "/"}
	for rest := name; rest != ""; {
		var next string
		next, rest, _ = strings.Cut(rest, "/")
		at := enter(found.target, next)
		text := readlink(at)
		if text == "" {
			found.target = at
			continue
		}
		if len(found.hops) == maxLinks {
			return found, errLinkLoop
		}
		found.hops = append(found.hops, hop{at, rest})
		if rest = text + "/" + rest; path.IsAbs(text) {
			found.target = "/"
		}
	}
	return found, nil
}

// enter is path.Join for a clean folder and one name. It doesn't go over the folder again, which a deep path would pay for.
func enter(folder, name string) string {
	switch name {
	case "", ".":
		return folder
	case "..":
		return path.Dir(folder)
	default:
		return strings.TrimSuffix(folder, "/") + "/" + name
	}
}

// real returns where an absolute name leads on the host, or as far as it got.
func (l links) real(name string) string {
	found, _ := follow(name, l.read)
	return found.target
}

// Follow returns where an absolute name leads on the host now. Its end need not exist.
func Follow(name string) (string, error) {
	found, err := follow(name, links{}.read)
	return found.target, err
}

// from makes a name absolute. It doesn't clean it, since ".." after a symlink is the target's parent.
func from(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return folder + "/" + name
}
