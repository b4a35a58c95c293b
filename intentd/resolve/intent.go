// Package resolve turns an intent file into authority. It looks at the host once: it makes paths absolute, follows
// symlinks, finds programs, adds the baseline, and holds the result against every ceiling.
//
// Start at [Load]. layer.go resolves one file, by way of allow.go and deny.go; view.go says what the guest sees;
// baseline.go adds what every intent has; ceiling.go bounds it.
package resolve

import (
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// DefaultFile is the intent file's usual name.
const DefaultFile = "intent.yaml"

// Request says which intent to resolve.
type Request struct {
	// File is the intent file. It is named in refusals as it is spelled here.
	File string
	// Content stands in for the file's bytes, if it isn't nil.
	Content []byte
	// Workspace defaults to the file's folder.
	Workspace string
	// Image is the id of a cached image that is the guest's root, in place of the host's /usr.
	Image string
	// Ceilings apply besides the user's and the system's.
	Ceilings []string
	// Now is when lifetimes start. It defaults to the present.
	Now time.Time
}

// Intent is an intent file, resolved and within its ceilings.
type Intent struct {
	// Source is the file's absolute path, Content its bytes, and File what they say.
	Source  string           `json:"source"`
	Content []byte           `json:"-"`
	File    *intentfile.File `json:"-"`

	Workspace string          `json:"workspace"`
	Image     string          `json:"image,omitempty"`
	Baseline  refine.Baseline `json:"baseline"`
	Ceilings  []refine.Layer  `json:"ceilings,omitempty"`
	// CeilingFiles has the absolute paths of the request's ceilings, to read them again at a resume.
	CeilingFiles []string     `json:"ceiling_files,omitempty"`
	Layer        refine.Layer `json:"intent"`
	// Plan has each step after those that it needs.
	Plan refine.Plan `json:"plan,omitempty"`

	// Env has HOME, PATH and what the file and its presets name. It holds no value of a variable from the host.
	Env Environment `json:"env"`
	// Notes tell the author of what is legal but may not be meant.
	Notes []string `json:"notes,omitempty"`
	// Reach is what the intent asks for beyond its workspace and the guest's root.
	Reach []Reach `json:"reach,omitempty"`

	resolver *resolver
}

// Authority is the baseline, the ceilings and the intent.
func (i *Intent) Authority() refine.Authority {
	return refine.Authority{Workspace: i.Workspace, Baseline: i.Baseline, Layers: append(slices.Clone(i.Ceilings), i.Layer)}
}

// FindStep finds a step of a plan by its name.
func FindStep(plan refine.Plan, name string) (refine.Step, error) {
	var names []string
	for _, step := range plan {
		if step.Name == name {
			return step, nil
		}
		names = append(names, step.Name)
	}
	if len(names) == 0 {
		return refine.Step{}, fmt.Errorf("there is no step %q: the intent has no plan", name)
	}
	return refine.Step{}, fmt.Errorf("the plan has no step %q: %s", name, refine.Printable(intentfile.Suggest(name, names)))
}

// AuthorityOf is the authority of one step of the plan, or of the whole intent if step is empty.
func (i *Intent) AuthorityOf(step string) (refine.Authority, error) {
	authority := i.Authority()
	if step == "" {
		return authority, nil
	}
	found, err := FindStep(i.Plan, step)
	authority.Layers = append(authority.Layers, found.Layer)
	return authority, err
}
