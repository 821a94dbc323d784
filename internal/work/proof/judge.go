package proof

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/workspace"
)

// Crew starts child agents.
type Crew interface {
	Run(context.Context, *tool.Scope, delegate.Request) (api.Task, error)
}

// Verdict is a validator's answer.
type Verdict struct {
	Pass      bool   `json:"pass"`
	Evidence  string `json:"evidence,omitempty" desc:"The output or the path:line that decides it."`
	Diagnosis string `json:"diagnosis,omitempty" desc:"On a fail: the cause, and what must change."`
}

// Review has a fresh validator, which cannot change w, judge what the brief asks. No verdict is an error.
func Review(ctx context.Context, crew Crew, parent *tool.Scope, w *workspace.Workspace, brief string) (Verdict, error) {
	var given *Verdict
	verdict := tool.New(tool.Spec[Verdict]{
		Name: "verdict", Doc: "Give your verdict, once you have looked.",
		Run: func(_ context.Context, _ *tool.Call, v Verdict) (tool.Result, error) {
			given = &v
			return tool.Result{Text: "Recorded. You may stop."}, nil
		},
	})
	confine := func(own *workspace.Workspace) *workspace.Workspace { return own.Beside(w) }
	_, err := crew.Run(ctx, parent, delegate.Request{
		Description: "Judge a criterion", Agent: "validator", Prompt: brief,
		Input: session.Input{Tools: []*tool.Tool{verdict}, Confine: confine},
	})
	switch {
	case err != nil:
		return Verdict{}, err
	case given == nil:
		return Verdict{}, errors.New("it ended without calling verdict")
	}
	return *given, nil
}

// Judge returns the judge of checks that run in a session.
func Judge(crew Crew, parent *tool.Scope) checker.Judge {
	return func(ctx context.Context, w *workspace.Workspace, question string) (bool, string, error) {
		brief := "Look at the project as it is now, and answer through verdict: pass for yes, with evidence.\n\n" + question
		v, err := Review(ctx, crew, parent, w, brief)
		if v.Diagnosis != "" {
			v.Evidence += "\n" + v.Diagnosis
		}
		return v.Pass, w.Rights().Mask(v.Evidence), err
	}
}
