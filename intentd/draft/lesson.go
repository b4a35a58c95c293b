package draft

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/refine"
)

// A Lesson collects what one run does, and drafts the intent that allows it.
type Lesson struct {
	// Intent is what the run is granted: the workspace, what the user named, and all that stays within the guest.
	Intent *resolve.Intent
	// Against allows only the baseline and the presets. What exceeds it is worth recording.
	Against *refine.Policy

	named Draft
	seen  map[refine.Access]bool
	// room is what is left of maxSeenBytes.
	room int
}

// NewLesson prepares to learn a command. Of the host it opens the workspace, and the presets and rules in named.
func NewLesson(request resolve.Request, named Draft, command []string) (*Lesson, error) {
	if ceilings, err := resolve.Ceilings(request); err != nil || len(ceilings) > 0 {
		return nil, cmp.Or(err, errors.New("a ceiling applies, and while it learns the guest's kernel refuses nothing\n"+
			"  start from \"intentd init\", and add what the refusals suggest"))
	}
	open := named
	open.Allow[refine.Write] = append([]string{"."}, named.Allow[refine.Write]...)
	open.Allow[refine.Exec] = []string{refine.Readable}
	intent, err := open.load(request)
	if err != nil {
		return nil, err
	}
	named.Objective = objective(command, intent.Workspace)
	intent.Layer.Objective = named.Objective

	against := intent.Authority()
	against.Layers[0].Allow = slices.DeleteFunc(slices.Clone(intent.Layer.Allow), func(rule refine.Rule) bool { return rule.Preset == "" })
	policy, err := refine.Compile(against)
	return &Lesson{Intent: intent, Against: policy, named: named, seen: map[refine.Access]bool{}, room: maxSeenBytes}, err
}

// Saw takes one access, on the guest's word. It isn't safe for concurrent use.
func (l *Lesson) Saw(access refine.Access) {
	if access.To != "" {
		l.Saw(refine.Access{Key: refine.Write, Path: access.To, Folder: access.Folder})
		access.To = ""
	}
	if access.Interpreter { // It needs only to be readable.
		access.Key, access.Interpreter = refine.Read, false
	}
	if l.room < 0 {
		return
	}
	// What no rule could allow, such as what the baseline denies, has no fix.
	if refusal := l.Against.Refine(access); refusal != nil && refusal.Fix != nil {
		if access.Key.UnmarshalText([]byte(refusal.Action)) == nil && !l.seen[access] {
			l.seen[access], l.room = true, l.room-accessBytes-len(access.Path)-len(access.Word)-len(access.Peer.Name)
		}
	}
}

// Draft returns the intent that the run needed, and the actions that it leaves out: those that reach what the user
// didn't name. A workload doesn't get to write itself a rule for the rest of the host.
func (l *Lesson) Draft() (d *Draft, leftOut []string, err error) {
	if l.room < 0 {
		return nil, nil, errors.New("the run touched too many files to learn from: learn from a shorter one, or start from \"intentd init\"")
	}
	granted, err := refine.Compile(l.Intent.Authority())
	if err != nil {
		return nil, nil, err
	}
	d = &Draft{Objective: l.named.Objective, Use: l.named.Use, Secrets: l.named.Secrets}
	workspace, names := l.Intent.Workspace, l.Intent.ProgramNames()
	var own [refine.NumKeys][]refine.Access
	for access := range l.seen {
		key, target := access.Key, access.Target()
		rule, _ := granted.AllowedBy(access)
		switch inWorkspace := key.TakesPath() && refine.Beneath(target, workspace); {
		case inWorkspace:
			own[key] = append(own[key], access)
			continue
		case key == refine.Exec && names[target] != "":
			target = names[target]
		case key == refine.Exec && isPrivate(l.Intent.Baseline, target):
			target = refine.Readable // A rule on /tmp would share the host's.
		case rule == nil && (key.TakesEndpoint() || key.TakesPath() && key != refine.Procfs):
			leftOut = append(leftOut, key.String()+" "+target)
			continue
		case key == refine.Exec || key == refine.Procfs:
			target = l.spell(target)
		case rule != nil: // One that the user named.
			target = rule.Text
		}
		d.Allow[key] = append(d.Allow[key], target)
	}
	l.draftWorkspace(d, own)
	for key, targets := range d.Allow {
		d.Allow[key] = slices.Compact(slices.Sorted(slices.Values(targets)))
	}
	d.Allow[refine.Read] = slices.DeleteFunc(d.Allow[refine.Read], func(target string) bool {
		return slices.Contains(d.Allow[refine.Write], target)
	})
	if slices.Contains(d.Allow[refine.Exec], refine.Readable) {
		d.Allow[refine.Exec] = []string{refine.Readable}
	}
	return d, slices.Compact(slices.Sorted(slices.Values(leftOut))), nil
}

func (l *Lesson) draftWorkspace(d *Draft, own [refine.NumKeys][]refine.Access) {
	workspace := l.Intent.Workspace
	written := tidy(workspace, own[refine.Write], nil)
	run := tidy(workspace, own[refine.Exec], nil)
	read := tidy(workspace, own[refine.Read], slices.Concat(written, run))
	for key, names := range map[refine.Key][]string{refine.Read: read, refine.Write: written, refine.Exec: run} {
		for _, name := range names {
			d.Allow[key] = append(d.Allow[key], l.spell(name))
		}
	}
	usedSecrets := slices.ContainsFunc(slices.Collect(maps.Keys(l.seen)), func(access refine.Access) bool {
		return strings.Contains(access.Path+"/", "/.env/")
	})
	if !usedSecrets && slices.Contains(slices.Concat(read, written, run), workspace) {
		d.Deny[refine.Read] = []string{secrets}
	}
}

func (l *Lesson) spell(name string) string {
	return spell(name, l.Intent.Workspace, l.Intent.Env.Value("HOME"))
}

func isPrivate(baseline refine.Baseline, name string) bool {
	return slices.ContainsFunc(baseline.Private, func(folder string) bool { return refine.Beneath(name, folder) }) &&
		!slices.ContainsFunc(baseline.Shared, func(shared refine.Path) bool { return refine.Beneath(name, shared.Base) })
}
