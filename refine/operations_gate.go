package refine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// Gate is the part of a layer that only the tool-call gate reads. Each list is sorted by name.
type Gate struct {
	Tools   []Tool   `json:"tools,omitempty"`
	Servers []Server `json:"servers,omitempty"`
	Minters []Minter `json:"minters,omitempty"`
}

// Tool maps the calls of one MCP tool to actions.
type Tool struct {
	Name string `json:"name"`
	Line int    `json:"line,omitempty"`

	// Object has no token for a tool that only touches the files that its arguments name.
	Object Capability `json:"object,omitzero"`
	// Verb, Amounts and Tenant hold for every call. Arguments add the rest.
	Verb      string     `json:"verb,omitempty"`
	Amounts   []Amount   `json:"amounts,omitempty"`
	Tenant    string     `json:"tenant,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
}

// Argument gives one role to one argument of a tool. An argument with several roles is listed once for each.
type Argument struct {
	// Name has dots where it reaches into an object.
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Of names the parameter, amount or scope that the argument fills.
	Of string `json:"of,omitempty"`
}

// Role is what an argument means to the decision.
type Role string

// The roles, as an intent file spells them.
const (
	RoleFree   Role = "free"
	RoleRead   Role = "read"
	RoleWrite  Role = "write"
	RoleParam  Role = "param"
	RoleURL    Role = "url"
	RoleVerb   Role = "verb"
	RoleSize   Role = "size"
	RoleAmount Role = "amount"
	RoleScope  Role = "scope"
	RoleTenant Role = "tenant"
	// RoleOptional lets a call leave out a path or a URL, for which a server would otherwise choose its own.
	RoleOptional Role = "optional"
)

// The tokens of the actions that the gate makes with no mapping.
const (
	ResourceToken = "mcp.resource"
	PromptToken   = "mcp.prompt"
)

// Server is an MCP server on the host: a Command that speaks on its stdio, or a URL.
type Server struct {
	Name    string   `json:"name"`
	Line    int      `json:"line,omitempty"`
	Command []string `json:"command,omitempty"`
	// Env names the host's variables that the command is given.
	Env []string `json:"env,omitempty"`
	URL string   `json:"url,omitempty"`
}

// Minter is one operator's "may mint" lines.
type Minter struct {
	Name   string   `json:"name"`
	Line   int      `json:"line,omitempty"`
	Bounds []Intent `json:"bounds,omitempty"`
}

func (t Tool) name() string   { return t.Name }
func (s Server) name() string { return s.Name }
func (m Minter) name() string { return m.Name }

func lookUp[T named](sorted []T, name string) *T {
	at, found := slices.BinarySearchFunc(sorted, name, func(element T, name string) int {
		return cmp.Compare(element.name(), name)
	})
	if !found {
		return nil
	}
	return &sorted[at]
}

// Tool returns the named mapping, or nil.
func (g *Gate) Tool(name string) *Tool { return lookUp(g.Tools, name) }

// Server returns the named server, or nil.
func (g *Gate) Server(name string) *Server { return lookUp(g.Servers, name) }

// Minter returns the named operator's lines, or nil.
func (g *Gate) Minter(name string) *Minter { return lookUp(g.Minters, name) }

// WithoutLines returns a copy that says nothing of where in a file things stood.
func (g Gate) WithoutLines() Gate {
	var bare Gate
	for _, tool := range g.Tools {
		tool.Line = 0
		bare.Tools = append(bare.Tools, tool)
	}
	for _, server := range g.Servers {
		server.Line = 0
		bare.Servers = append(bare.Servers, server)
	}
	for _, minter := range g.Minters {
		bounds := slices.Clone(minter.Bounds)
		for at := range bounds {
			bounds[at].Line = 0
		}
		bare.Minters = append(bare.Minters, Minter{Name: minter.Name, Bounds: bounds})
	}
	return bare
}

// SameAs reports whether two mappings turn every call into the same actions.
func (t Tool) SameAs(other *Tool) bool {
	if other == nil {
		return false
	}
	t.Line = other.Line
	return reflect.DeepEqual(&t, other)
}

// SameAs reports whether two entries start or reach the same server.
func (s Server) SameAs(other *Server) bool {
	return other != nil && s.URL == other.URL && slices.Equal(s.Command, other.Command) && slices.Equal(s.Env, other.Env)
}

// narrowsGate returns an error if child remaps a tool, has a server of its own, or lets an operator mint more.
// A ceiling that maps no tools, or names no minters, leaves those to the intent. A layer that says nothing of tools
// or servers has none to hand down.
func narrowsGate(child, parent *Layer) (line int, err error) {
	isCeiling := parent.Kind == KindCeiling
	for _, tool := range child.Gate.Tools {
		if !tool.SameAs(parent.Gate.Tool(tool.Name)) && (!isCeiling || len(parent.Gate.Tools) > 0) {
			return tool.Line, fmt.Errorf("tool %q is not mapped like this in %s: copy its mapping, or leave tools out to inherit it",
				tool.Name, parent.File)
		}
	}
	for _, server := range child.Gate.Servers {
		if !server.SameAs(parent.Gate.Server(server.Name)) {
			return server.Line, fmt.Errorf("server %q is not declared like this in %s", server.Name, parent.File)
		}
	}
	if isCeiling && len(parent.Gate.Minters) == 0 {
		return 0, nil
	}
	return NarrowsMinters(child, parent)
}

// NarrowsMinters returns an error, and its line in child, if child lets an operator mint more than parent does.
func NarrowsMinters(child, parent *Layer) (line int, err error) {
	for _, minter := range child.Gate.Minters {
		var bounds []Intent
		if outer := parent.Gate.Minter(minter.Name); outer != nil {
			bounds = outer.Bounds
		}
		if excess := narrowsOperations(minter.Bounds, bounds); excess != nil {
			return excess.Declaration.Line, fmt.Errorf("%s doesn't let %q mint this: it would admit %s",
				parent.File, minter.Name, excess.Witness)
		}
	}
	return 0, nil
}
