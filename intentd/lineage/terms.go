package lineage

import (
	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// Terms are what a container has committed to at one epoch, in resolved form.
type Terms struct {
	Objective string           `json:"objective"`
	Authority refine.Authority `json:"authority"`
	Plan      refine.Plan      `json:"plan,omitempty"`
	// Image is the digest of the guest's root, or empty for the host's /usr.
	Image string `json:"image,omitempty"`
	// Env is the workload's environment. It names the host's variables, and never holds their values.
	Env []intentfile.Variable `json:"env,omitempty"`
	// CeilingFiles are read again at each resume, with those in the configuration.
	CeilingFiles []string `json:"ceiling_files,omitempty"`
}
