package refine

// A Plan is a graph of steps, each within the intent.
type Plan []Step

// Step is one node of a plan. Its layer goes after all others.
type Step struct {
	Name string `json:"name"`
	// Needs names the steps that come before this one.
	Needs     []string          `json:"needs,omitempty"`
	Arguments map[string]string `json:"arguments,omitempty"`
	Layer     Layer             `json:"layer"`
}
