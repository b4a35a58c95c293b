package resolve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/refine"
)

// crowd makes the workspace too large for a commit to reach ./z/y.
func (s *scene) crowd() { s.sh(fmt.Sprintf("mkdir $(seq %d)", maxDeepSearch/folderCost)) }

// surveyed returns an intent as its actor has it.
func (s *scene) surveyed(survey *Survey, content string) *Intent {
	s.Helper()
	intent := s.load(content)
	authority, _, err := survey.Complete(s.Context(), intent.Authority(), refine.Write)
	if err != nil {
		s.Fatal(err)
	}
	intent.Baseline, intent.Layer = authority.Baseline, authority.Layers[0]
	return intent
}

func TestASurveyFindsAtAnyDepthWhatACommitFindsNearby(t *testing.T) {
	const intent = "allow: {write: .}\ndeny: {read: ['**/.env', ./key], write: './**/locked'}"
	const verdicts = `
		%[1]s write z/y/deep/live/pre-commit
		%[1]s write above/pre-commit
		%[1]s write included
		%[1]s write script
		%[1]s write z/y/bare/hooks/update
		%[1]s read secret
		%[1]s rename secrets/ moved/
		%[1]s read z/y/key-again
		%[1]s write rules
		yes read rules
		yes write z/y/deep/file
		yes write plain`
	s := newScene(t)
	s.sh(`git init -q z/y/deep; git init -q z/y/other; touch z/y/other/.gitmodules; git init -q --bare z/y/bare; put secrets/a key rules script
		git -C z/y/deep config core.hooksPath live; git -C z/y/other config core.hooksPath ../../../above
		git -C z/y/deep config include.path ../../../../included; ln -s "$PWD/script" z/y/deep/.git/hooks/pre-push
		ln -s ../../secret z/y/.env; ln -s ../../../secrets/a z/y/deep/.env; ln -s ../../rules z/y/locked; ln key z/y/key-again`)
	small := s.load(intent)
	s.expect(small, fmt.Sprintf(verdicts, "no"))
	if _, added, err := NewSurvey().Complete(t.Context(), small.Authority(), refine.Write); added || err != nil || len(small.Notes) > 0 {
		t.Errorf("a small tree has more to find (%v), or the notes %q", err, small.Notes)
	}

	s.crowd()
	if large := s.load(intent); len(large.Notes) != 3 {
		t.Errorf("a large tree has the notes %q", large.Notes)
	} else {
		s.expect(large, fmt.Sprintf(verdicts, "yes"))
	}
	surveyed := s.surveyed(NewSurvey(), intent)
	s.expect(surveyed, fmt.Sprintf(verdicts, "no"))
	if refusal := s.why(surveyed, "read", "secret").Refusal; refusal.Line != 2 || refusal.Declared != "**/.env" {
		t.Errorf("the refusal names %+v", refusal)
	}
	if slices.ContainsFunc(surveyed.Baseline.Deny, func(rule refine.Rule) bool { return rule.Path.Glob != "" && rule.Path.Base != "/" }) {
		t.Error("a repository costs a pattern, of which a few thousand would leave no folder's move decidable")
	}
	if !slices.Equal(surveyed.Baseline.GitDirs, small.Baseline.GitDirs) {
		t.Errorf("the git directories are %q, want %q", surveyed.Baseline.GitDirs, small.Baseline.GitDirs)
	}
}

func TestALinkStaysInPlaceIfOnlyItDeniesAFile(t *testing.T) {
	const intent = "allow: {write: .}\ndeny: {read: ['**/.env', '**/.aws/key']}"
	const pinned = `
		no rename z/y/ moved/
		no rename z/y/near/ z/y/moved/
		no rename z/y/between moved
		no rename z/y/cloud/.aws moved`
	const free = `
		yes write z/y/near/file
		yes rename z/y/common/ moved/
		yes rename z/y/outside/ moved/
		yes rename z/y/dangling/ moved/`
	s := newScene(t)
	s.sh(`put secret other .env keys/key ../unshared; mkdir -p z/y; cd z/y; mkdir near chain cloud common outside dangling
		ln -s ../../../secret near/.env; ln -s ../between chain/.env; ln -s ../../other between; ln -s ../../../keys cloud/.aws
		ln -s ../../../.env common/.env; ln -s ../../../../unshared outside/.env; ln -s ../../../none dangling/.env`)
	s.expect(s.load(intent), pinned+free)
	s.crowd()
	s.expect(s.surveyed(NewSurvey(), intent), pinned+free)
}

func TestASurveyAsksEachQuestionOnce(t *testing.T) {
	const intent = "allow: {write: .}\ndeny: {read: '**/.env'}"
	s, first, restored := newScene(t), NewSurvey(), NewSurvey()
	s.sh("mkdir -p z/y ../more; ln -s ../../a z/y/.env; ln -s ../../b z/y/key")
	s.crowd()
	s.expect(s.surveyed(first, intent), "no read a\nyes read b")
	s.sh("git init -q z/y/clone; rm z/y/.env")
	must.Do(restored.UnmarshalBinary(must.Get(first.MarshalBinary())))

	s.expect(s.surveyed(restored, intent), "no read a\nyes rename z/y/clone/ moved/")
	s.expect(s.surveyed(restored, "allow: {write: .}\ndeny: {read: '**/key'}"), "yes read a\nno read b\nyes rename z/y/clone/ moved/")
	s.expect(s.surveyed(restored, "allow: {write: [., ../more]}"), "no rename z/y/clone/ moved/")
}

func TestASurveyStaysInTheShares(t *testing.T) {
	s := newScene(t)
	s.sh("mkdir -p ~/notes/a.d/deep ~/notes/other ~/unshared")
	authority := s.load("allow: {read: '~/notes/*.d'}\ndeny: {read: '~/**/.env'}").Authority()
	survey := NewSurvey()
	if _, _, err := survey.Complete(t.Context(), authority, refine.Read); err != nil {
		t.Fatal(err)
	}
	want := []string{s.home, s.home + "/notes", s.home + "/notes/a.d", s.home + "/notes/a.d/deep"}
	if got := survey.searcher.results[searchKey{s.home, anyDepth}].folders; !slices.Equal(got, want) {
		t.Errorf("it went through %q", got)
	}
}

// endsWhenAsked is a context that lets a search begin.
type endsWhenAsked struct{ context.Context }

func (endsWhenAsked) Err() error { return context.Canceled }

func TestASurveyGivesUpWaitingForAnotherSearch(t *testing.T) {
	survey := NewSurvey()
	must.Do(survey.searching.Acquire(t.Context(), 1))
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, _, err := survey.Complete(ctx, refine.Authority{}, refine.Write); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestASurveyThatFailsRemembersNothing(t *testing.T) {
	s, survey := newScene(t), NewSurvey()
	s.sh("git init -q z/y/deep; echo '[core hooksPath' >z/y/deep/.git/config")
	s.crowd()
	authority := s.load("allow: {write: .}").Authority()
	if _, _, err := survey.Complete(endsWhenAsked{t.Context()}, authority, refine.Write); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gave %v", err)
	}
	for range 2 {
		_, _, err := survey.Complete(t.Context(), authority, refine.Write)
		s.wantError(err, "z/y/deep/.git/config")
	}
	s.expect(s.surveyed(survey, "allow: {read: .}"), "yes read z")
}

func TestAStoredSurveyStillOpens(t *testing.T) {
	paths := []refine.Path{{Base: "/a\xff", Glob: "*", Exact: true}}
	rules := []refine.Rule{{Key: refine.Write, Path: paths[0], Text: "b", Except: paths, ExceptFolders: paths}}
	want := &findings{paths, paths, paths, map[denied][]refine.Rule{{refine.Read, paths[0]}: rules}, refine.Baseline{Deny: rules, GitDirs: []string{"/c"}}, true}
	var survey Survey
	if err := survey.UnmarshalBinary(must.Get(os.ReadFile("testdata/survey-1.gob"))); err != nil || !reflect.DeepEqual(survey.found.Load(), want) {
		t.Errorf("got %+v, %v, want %+v", survey.found.Load(), err, want)
	}
}
