package intentfile

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/intentd/intentd/refine"
)

// Gate is what a file declares for the gate, besides its operations.
type Gate struct {
	Tools   []refine.Tool
	Servers []refine.Server
	// mayMint is read by Bind, since its lines can name operations that come later in the file.
	mayMint *node
}

// readers returns the readers of the gate's top-level keys.
func (g *Gate) readers() readers {
	return readers{
		"tools":    func(n node) (err error) { g.Tools, err = readNamed(n, readTool); return err },
		"servers":  func(n node) (err error) { g.Servers, err = readNamed(n, readServer); return err },
		"may_mint": func(n node) error { g.mayMint = &n; return nil },
	}
}

// Bind completes the "may mint" lines from the file's operations.
func (g *Gate) Bind(operations []refine.Intent) (refine.Gate, error) {
	bound := refine.Gate{Tools: g.Tools, Servers: g.Servers}
	if g.mayMint == nil {
		return bound, nil
	}
	var err error
	declared := refine.NewOperations(operations)
	bound.Minters, err = readNamed(*g.mayMint, func(n node) (refine.Minter, error) {
		minter := refine.Minter{Name: n.key, Line: n.keyLine}
		for _, item := range n.items() {
			limit, err := readMintBound(item, declared)
			if err != nil {
				return minter, err
			}
			limit.Line, limit.Approval = item.line, false
			minter.Bounds = append(minter.Bounds, limit)
		}
		return minter, nil
	})
	return bound, err
}

func readMintBound(item node, declared *refine.Operations) (refine.Intent, error) {
	if item.kind == yaml.MappingNode {
		item.keyLine = item.line
		return readOperation(item)
	}
	spelled, ceilings, err := item.capability()
	if err != nil {
		return refine.Intent{}, err
	}
	selected, err := declared.Select(spelled, ceilings)
	if err != nil {
		return refine.Intent{}, item.errorf("%w", err)
	}
	return selected, nil
}

// Reach describes each server, since it runs on the host or is reached from it.
func (g *Gate) Reach() []Name {
	var reach []Name
	for _, server := range g.Servers {
		text := fmt.Sprintf("%s at %s", server.Name, server.URL)
		if server.URL == "" {
			text = fmt.Sprintf("%s runs %q on the host", server.Name, server.Command)
		}
		if len(server.Env) > 0 {
			text += ", with " + strings.Join(server.Env, ", ")
		}
		reach = append(reach, Name{Text: text, Line: server.Line})
	}
	return reach
}

func readServer(n node) (refine.Server, error) {
	server := refine.Server{Name: n.key, Line: n.keyLine}
	if !refine.ValidName(n.key) {
		return server, errorAt(n.keyLine, "%q can't name a server: use letters, digits, _ and -", n.key)
	}
	err := n.fields(readers{
		"command": func(n node) (err error) {
			if n.kind == yaml.ScalarNode && strings.Contains(n.value, " ") {
				return n.errorf("no shell runs a server's command: write its words as a list, such as [npx, server, .]")
			}
			server.Command, err = n.texts()
			return err
		},
		"env": func(n node) error {
			return n.eachText(func(name string, _ node) error {
				server.Env = append(server.Env, name)
				if !refine.ValidName(name) {
					return fmt.Errorf("%s is not the name of a variable: the value comes from the host", strconv.Quote(name))
				}
				return nil
			})
		},
		"url": func(n node) (err error) {
			if server.URL, err = n.text(); err != nil {
				return err
			}
			address, err := url.Parse(server.URL)
			if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
				return n.errorf("a server's url starts with https:// or http://, and holds no password")
			}
			return nil
		},
	})
	if err == nil && ((len(server.Command) == 0) == (server.URL == "") || server.URL != "" && len(server.Env) > 0) {
		err = errorAt(n.keyLine, "the server %s needs either a command, with its env, or a url", n.key)
	}
	return server, err
}
