package resolve

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"github.com/intentd/intentd/intentd/home"
	"github.com/intentd/intentd/refine"
)

// credentials are the variables with which intentd reaches a server or its database.
var credentials = []string{"INTENTD_TOKEN", "INTENTD_DB"}

// OnNode holds an authority from a server to this machine, and returns it with this machine's ceilings added. Their
// lifetimes count from start.
func OnNode(authority refine.Authority, env Environment, image, state string, start time.Time) (refine.Authority, error) {
	if len(authority.Layers) == 0 {
		return authority, errors.New("the grant has no intent")
	}
	if err := sparesNode(authority, env, state); err != nil {
		return authority, err
	}
	standing := Standing{
		Workspace: authority.Workspace, Image: image, Shared: authority.Baseline.Shared, Layer: authority.Layers[len(authority.Layers)-1], Env: env,
	}
	ceilings, err := standing.Bound(start)
	if err == nil && len(ceilings) > 0 {
		err = CheckBaseline(authority.Baseline)
	}
	if err != nil {
		return authority, fmt.Errorf("this node's ceiling doesn't admit the grant: %w", err)
	}
	authority.Layers = append(ceilings, authority.Layers...)
	return authority, nil
}

// sparesNode refuses a grant that reaches this machine's own intentd: its state, its credentials, or what its next run
// would start. The baseline protects only those of the machine that resolved the intent.
func sparesNode(authority refine.Authority, env Environment, state string) error {
	if err := keepsOut(authority.Baseline, state); err != nil {
		return err
	}
	for _, name := range takenVariables(authority, env) {
		if slices.Contains(credentials, name) {
			return fmt.Errorf("the grant takes $%s, which is this node's own credential: give the workload's variable another name", name)
		}
	}
	// What can't be found, this machine doesn't use.
	config, _ := home.Config()
	cache, _ := home.Cache()
	program, _ := os.Executable()
	for _, name := range append(programFiles(program), config, home.SystemConfig, cache) {
		if path.IsAbs(name) && couldWrite(authority, links{}.real(name)) {
			return fmt.Errorf("the grant could let the workload change %s, which this node's intentd depends on: move that, or add it to deny.write", name)
		}
	}
	return nil
}

func takenVariables(authority refine.Authority, env Environment) (names []string) {
	for _, variable := range env {
		if variable.FromHost {
			names = append(names, variable.Name)
		}
	}
	for _, layer := range authority.Layers {
		for _, secret := range layer.Web.Secrets {
			if layer.Kind == refine.KindIntent {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// couldWrite is true when in doubt: a pattern counts as all that is beneath its folder.
func couldWrite(authority refine.Authority, name string) bool {
	tree := refine.Rule{Path: refine.Path{Base: name}}
	denies := func(rule refine.Rule) bool {
		return (rule.Key == refine.Read || rule.Key == refine.Write) && rule.Path == refine.Path{Base: rule.Path.Base} && refine.Beneath(name, rule.Path.Base)
	}
	allows := func(rule refine.Rule) bool {
		return rule.Key == refine.Write && reachesShare(tree, []refine.Path{rule.Path})
	}
	forbids := func(layer refine.Layer) bool {
		return !slices.ContainsFunc(layer.Allow, allows) || slices.ContainsFunc(layer.Deny, denies)
	}
	return reachesShare(tree, authority.Baseline.Shared) &&
		!slices.ContainsFunc(authority.Baseline.Deny, denies) && !slices.ContainsFunc(authority.Layers, forbids)
}

// keepsOut refuses a baseline from another machine that would show the workload this one's state folder.
func keepsOut(baseline refine.Baseline, state string) error {
	state = links{}.real(state)
	denied := slices.ContainsFunc(baseline.Deny, func(rule refine.Rule) bool {
		return rule.Key == refine.Read && rule.Path == refine.Path{Base: state} && len(rule.Except) == 0
	})
	if !denied && (inRoot(state) || reachesShare(refine.Rule{Path: refine.Path{Base: state}}, baseline.Shared)) {
		return fmt.Errorf("the grant could show the workload %s, where this node keeps its actors: set INTENTD_HOME to a folder elsewhere", state)
	}
	return nil
}
