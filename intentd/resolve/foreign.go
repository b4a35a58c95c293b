package resolve

import (
	"fmt"
	"slices"
	"time"

	"github.com/intentd/intentd/refine"
)

// Standing is an intent that was resolved earlier, or on another machine. Its workspace need not exist here.
type Standing struct {
	Workspace    string
	Image        string
	CeilingFiles []string
	Shared       []refine.Path
	Layer        refine.Layer
	Env          Environment
}

// Bound reads the ceilings as they are now. The intent must be within them.
func (s Standing) Bound(now time.Time) ([]refine.Layer, error) {
	h, err := s.host(now)
	if err != nil {
		return nil, err
	}
	layers, _, err := h.bound(s.Layer, s.Env, s.CeilingFiles)
	return layers, err
}

// Reread is Bound for an intent that may exceed them by now. No layer says which variables may be taken from the host, so
// it also returns the intent's, less those that a ceiling doesn't name.
func (s Standing) Reread(now time.Time) (layers []refine.Layer, env Environment, err error) {
	h, err := s.host(now)
	if err != nil {
		return nil, nil, err
	}
	ceilings, err := h.ceilings(s.CeilingFiles)
	env = slices.Clone(s.Env)
	for _, ceiling := range ceilings {
		layers, env = append(layers, ceiling.layer), slices.DeleteFunc(env, ceiling.withholds())
	}
	return layers, env, err
}

func (s Standing) host(now time.Time) (*host, error) {
	h, err := hostForCeilings(Request{Workspace: s.Workspace, Image: s.Image, Ceilings: s.CeilingFiles, Now: now})
	if err == nil {
		h.intentShares, h.intentAllows, h.intentPath = s.Shared, s.Layer.Allow, h.pathOf(s.Env)
	}
	return h, err
}

// CheckBaseline refuses a baseline whose allows, which count in every layer, reach anything of the host's but its root.
// A server can't take a client's word that the baseline came from this package.
func CheckBaseline(baseline refine.Baseline) error {
	shared := newPathSet(baseline.Shared...)
	for _, rule := range baseline.Allow {
		var harmless bool
		switch {
		case rule.Word != "":
		case rule.Key == refine.Connect:
			harmless = rule.Endpoint.Name == refine.GateHost
		case rule.Key == refine.Procfs, rule.Key == refine.Read && inRoot(rule.Path.Base):
			harmless = true
		case rule.Key == refine.Read && rule.Path == refine.Path{Base: rule.Path.Base, Exact: true}:
			harmless = !shared.covers(rule.Path.Base)
		case rule.Key == refine.Read, rule.Key == refine.Write:
			harmless = !reachesShare(rule, baseline.Shared)
		}
		if !harmless {
			return fmt.Errorf("the baseline would allow %s %s on the host, which only the intent may: share less", rule.Key, Target(rule))
		}
	}
	return nil
}

func reachesShare(rule refine.Rule, shared []refine.Path) bool {
	excepted := map[refine.Path]bool{}
	for _, except := range rule.Except {
		excepted[except] = true
	}
	return slices.ContainsFunc(shared, func(share refine.Path) bool {
		single := share.Exact && share.Glob == ""
		if !refine.Beneath(share.Base, rule.Path.Base) && (single || !refine.Beneath(rule.Path.Base, share.Base)) {
			return false
		}
		for folder := range ancestors(share.Base) {
			if excepted[refine.Path{Base: folder}] {
				return false
			}
		}
		return !excepted[share] && !excepted[refine.Path{Base: share.Base}]
	})
}

// KeepShared returns a baseline that still shares what an earlier one did, and so leaves that to the layers. If a share
// in a private folder were simply dropped, the folder's allow would cover the descriptors that are open on it.
func KeepShared(baseline, earlier refine.Baseline) refine.Baseline {
	was, allows := newPathSet(earlier.Shared...), baseline.Allow
	baseline.Shared, baseline.Allow = outermost(slices.Concat(baseline.Shared, earlier.Shared)), nil
	baseline.Private = slices.DeleteFunc(slices.Clone(baseline.Private), func(folder string) bool {
		return !guestsOwn(folder) && was.covers(folder)
	})
	for _, rule := range allows {
		switch folder := rule.Path.Base; {
		case !namesPath(rule) || guestsOwn(folder) || inRoot(folder):
		case was.covers(folder) && (rule.Key == refine.Write || rule.Path.Exact):
			continue
		case !rule.Path.Exact:
			rule.Except = outermost(slices.Concat(rule.Except, slices.DeleteFunc(slices.Clone(earlier.Shared), func(share refine.Path) bool {
				return !refine.Beneath(share.Base, folder) && (share.Glob == "" || !refine.Beneath(folder, share.Base))
			})))
		}
		baseline.Allow = append(baseline.Allow, rule)
	}
	return baseline
}
