package container

import (
	"fmt"
	"slices"

	"github.com/intentd/intentd/refine"
	"github.com/intentd/intentd/refine/intentfile"
)

// passesNoMore checks that a proposal takes no variable from the host that the container doesn't. No layer says so,
// but that is authority too.
func passesNoMore(proposal Proposal, outer current) error {
	at := slices.IndexFunc(proposal.Env, notPassedBy(outer.terms.Env))
	if at < 0 {
		return nil
	}
	variable := proposal.Env[at]
	return &refine.RuleError{
		File: intentOf(proposal).File, Line: variable.Line,
		Err: fmt.Errorf("env %s exceeds %s, which doesn't take that variable from the host", variable.Name, outer.Label()),
	}
}

// keepingHome returns a narrowing's variables. The guest's private folders stay as they were, so $HOME does too, whoever
// narrows it, unless a line of the file says otherwise.
func keepingHome(env, before []intentfile.Variable) []intentfile.Variable {
	isHome := func(variable intentfile.Variable) bool { return variable.Name == "HOME" }
	is, was := slices.IndexFunc(env, isHome), slices.IndexFunc(before, isHome)
	if is >= 0 && was >= 0 && env[is].Line == 0 {
		env = slices.Clone(env)
		env[is] = before[was]
	}
	return env
}

// notPassedBy returns a test for the host's variables that an environment doesn't pass on.
func notPassedBy(env []intentfile.Variable) func(intentfile.Variable) bool {
	passed := map[string]bool{}
	for _, variable := range env {
		passed[variable.Name] = variable.FromHost
	}
	return func(variable intentfile.Variable) bool { return variable.FromHost && !passed[variable.Name] }
}
