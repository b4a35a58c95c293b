package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// ceilingNames are the names, in a configuration folder, of the ceiling that always applies.
var ceilingNames = []string{"ceiling.yaml", "ceiling.yml"}

// ExcessError says that a file asks for more than the layer above it gives.
type ExcessError struct {
	// File and Line are those of the rule that goes too far.
	File string `json:"file"`
	Line int    `json:"line"`
	// Witness is one action that the rule allows and the outer layer doesn't.
	Witness string `json:"witness"`
	// Refusal is the outer layer's answer to it.
	Refusal *refine.Refusal `json:"refusal"`
}

func (e *ExcessError) Error() string {
	return fmt.Sprintf("%s:%d: this allows more than the %s in %s, for example: %s\n%s", refine.Printable(e.File), e.Line,
		e.Refusal.Layer, refine.Printable(e.Refusal.File), refine.Printable(e.Witness), e.Refusal)
}

// Within returns an *ExcessError, with a witness, unless the parent admits all that the child does.
func Within(child, parent refine.Layer) error {
	excess, err := refine.Narrows(child, parent)
	if excess == nil {
		return err
	}
	excess.Refusal.Fix = nil
	return &ExcessError{File: child.File, Line: excess.Line, Witness: excess.Witness(), Refusal: excess.Refusal}
}

type ceiling struct {
	source string
	layer  refine.Layer
	env    Environment
}

// Ceilings reads the system's ceiling, the user's and the request's again, for the request's Workspace.
func Ceilings(request Request) ([]refine.Layer, error) {
	h, err := hostForCeilings(request)
	if err != nil {
		return nil, err
	}
	layers, _, err := h.bound(refine.Layer{}, nil, request.Ceilings)
	return layers, err
}

func hostForCeilings(request Request) (*host, error) {
	if standing, err := standingCeilings(); err == nil && len(standing)+len(request.Ceilings) == 0 {
		request.Image = "" // Nothing is resolved in it, and a server may not have it.
	}
	return newHost(request)
}

// ceilings resolves each ceiling in the intent's workspace, so that "." in one means whichever project is running.
func (h *host) ceilings(named []string) ([]ceiling, error) {
	standing, err := standingCeilings()
	if err != nil {
		return nil, err
	}
	var ceilings []ceiling
	for _, name := range append(standing, named...) {
		content, err := readUpTo(name, intentfile.MaxSize+1)
		if err != nil {
			return nil, fmt.Errorf("can't read a ceiling: %w", err)
		}
		file, err := intentfile.Read(name, content)
		if err != nil {
			return nil, err
		}
		r := &resolver{host: h, file: file, kind: refine.KindCeiling}
		layer, err := r.resolve()
		if err != nil {
			return nil, err
		}
		ceilings = append(ceilings, ceiling{h.entry(name), layer, r.env})
	}
	return ceilings, nil
}

// standingCeilings counts a file that can't be looked at, or a dangling link, as present: reading it then fails.
func standingCeilings() ([]string, error) {
	config, err := home.Config()
	var found []string
	for _, folder := range []string{home.SystemConfig, config} {
		for _, name := range ceilingNames {
			file := path.Join(folder, name)
			if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
				found = append(found, file)
			}
		}
		err = cmp.Or(err, noMisnamedCeiling(folder))
	}
	return found, err
}

var nearlyCeiling = regexp.MustCompile(`(?i)^ceilings?(\.(ya?ml|json|txt))*$`)

// noMisnamedCeiling refuses a file that was surely meant to be the ceiling, and would otherwise bound nothing.
func noMisnamedCeiling(folder string) error {
	entries, _ := os.ReadDir(folder) // Most machines have no such folder.
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && nearlyCeiling.MatchString(name) && !slices.Contains(ceilingNames, name) {
			return fmt.Errorf("%s would be ignored: rename it to %s, or move it elsewhere", path.Join(folder, name), ceilingNames[0])
		}
	}
	return nil
}

func (h *host) bound(layer refine.Layer, env Environment, named []string) (layers []refine.Layer, files []string, err error) {
	ceilings, err := h.ceilings(named)
	if err != nil {
		return nil, nil, err
	}
	for _, ceiling := range ceilings {
		if err := cmp.Or(Within(layer, ceiling.layer), variablesWithin(layer.File, env, ceiling)); err != nil {
			return nil, nil, err
		}
		layers, files = append(layers, ceiling.layer), append(files, ceiling.source)
	}
	return layers, files, nil
}

// withholds returns a test for the variables that take from the host what the ceiling doesn't name.
func (c ceiling) withholds() func(intentfile.Variable) bool {
	declared := c.env.FromHost()
	return func(variable intentfile.Variable) bool {
		_, named := slices.BinarySearch(declared, variable.Name)
		return !named && takesFromHost(variable)
	}
}

// variablesWithin checks that the ceiling names each variable that a file takes from the host.
func variablesWithin(file string, env Environment, outer ceiling) error {
	at := slices.IndexFunc(env, outer.withholds())
	if at < 0 {
		return nil
	}
	name, declared := env[at].Name, strings.Join(outer.env.FromHost(), ", ")
	return &ExcessError{File: file, Line: env[at].Line, Witness: "env " + name, Refusal: &refine.Refusal{
		Violation: refine.Object, Layer: refine.KindCeiling, File: outer.layer.File, Line: 1, Intent: outer.layer.Objective,
		Action: "env", Target: name, Requested: name, Declared: cmp.Or(declared, "nothing"),
	}}
}
