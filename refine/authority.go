package refine

import "time"

// Authority is everything that governs an actor, in resolved form. Every layer must admit an action.
type Authority struct {
	// Workspace is the folder that suggested edits are written relative to.
	Workspace string   `json:"workspace"`
	Baseline  Baseline `json:"baseline"`
	// Layers run from the outermost, a ceiling, to the innermost. With none, everything is refused.
	Layers []Layer `json:"layers"`
}

// Baseline keeps ordinary programs working. Its allows count in every layer, and its denies bind every layer.
type Baseline struct {
	Allow []Rule `json:"allow,omitempty"`
	Deny  []Rule `json:"deny,omitempty"`

	// Shared lists what the guest sees of the host besides its root: the workspace, and what allow rules name.
	Shared []Path `json:"shared,omitempty"`
	// Private lists the folders that are the guest's own, apart from what is shared beneath them.
	Private []string `json:"private,omitempty"`
	// Image lists the folders whose paths mean an image's files and not the host's, apart from what is shared there.
	Image []string `json:"image,omitempty"`
	// GitDirs lists the shared git directories that existed at the commit. The host guards what their config says.
	GitDirs []string `json:"git_dirs,omitempty"`
}

// LayerKind says where a layer came from.
type LayerKind string

// The sources of a refusal. KindBaseline names the baseline, which is not itself a layer.
const (
	KindBaseline LayerKind = "baseline"
	KindCeiling  LayerKind = "ceiling"
	KindAncestor LayerKind = "ancestor"
	KindIntent   LayerKind = "intent"
	KindStep     LayerKind = "step"
)

// Layer is one intent file, or one step of its plan, with its paths resolved.
type Layer struct {
	Kind      LayerKind `json:"kind"`
	File      string    `json:"file"`
	Objective string    `json:"objective"`
	// Expires is zero for a layer that never does. The holder of the clock enforces it.
	Expires time.Time `json:"expires,omitzero"`
	Allow   []Rule    `json:"allow,omitempty"`
	Deny    []Rule    `json:"deny,omitempty"`
	// InternalOnly refuses public addresses, whatever the rules allow.
	InternalOnly bool `json:"internal_only,omitempty"`
	// Literal is set if the paths were taken as written, by a machine that hasn't the files.
	Literal bool `json:"literal,omitempty"`
	// Operations govern the gate and the Go surface, never a syscall.
	Operations []Intent `json:"operations,omitempty"`
	// Gate says how tool calls become actions, which servers there are, and who may mint.
	Gate  Gate  `json:"gate,omitzero"`
	Web   Web   `json:"web,omitzero"`
	Lines Lines `json:"lines"`

	// Source identifies the file's content, since two layers can come from one name. Text is that content, for people to
	// read: it decides nothing, and is left out of grants and for a large file.
	Source string `cbor:"source,omitempty" json:"-"`
	Text   string `cbor:"text,omitempty" json:"-"`
}

// Lines are the places in a file that a refusal names when no rule matched.
type Lines struct {
	// Allow is the line of "allow:", or 1 if the file has none.
	Allow int `json:"allow"`
	// Keys has the line of each key under "allow:".
	Keys        map[Key]int `json:"keys,omitempty"`
	Constraints int         `json:"constraints,omitempty"`
	Operations  int         `json:"operations,omitempty"`
}

// Rule is one entry under allow or deny. It has a Path, an Endpoint or a Word, as its key demands.
type Rule struct {
	Key      Key      `json:"key"`
	Path     Path     `json:"path,omitzero"`
	Endpoint Endpoint `json:"endpoint,omitzero"`
	Word     string   `json:"word,omitempty"`

	// Text is the rule as its author wrote it. In the baseline it says what the rule is for.
	Text string `json:"text"`
	Line int    `json:"line,omitempty"`
	// Preset names the preset that brought the rule in, if one did.
	Preset string `json:"preset,omitempty"`
	// Verbatim is set if the author vouches for each byte of Text, so that nothing is taken for a slip.
	Verbatim bool `json:"verbatim,omitempty"`

	// Except lists the paths that a baseline rule leaves alone.
	Except []Path `json:"except,omitempty"`
	// ExceptFolders lists where a baseline deny still lets a plain folder be made or removed.
	ExceptFolders []Path `json:"except_folders,omitempty"`
}

// IsGuard reports whether a deny rule only keeps a folder from being replaced, as by a symlink.
func (r Rule) IsGuard() bool {
	return r.Path.Exact && len(r.Except) == 0 && len(r.ExceptFolders) == 1 && r.ExceptFolders[0] == r.Path
}

// Expiry returns the earliest expiry of all layers, or zero if none expires.
func (a Authority) Expiry() time.Time {
	var earliest time.Time
	for _, layer := range a.Layers {
		if !layer.Expires.IsZero() && (earliest.IsZero() || layer.Expires.Before(earliest)) {
			earliest = layer.Expires
		}
	}
	return earliest
}
