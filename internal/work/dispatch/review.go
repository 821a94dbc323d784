package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/proof"
)

const (
	validator   = "validator"
	longestDiff = 40 << 10 // in a prompt
	bestScore   = 10
)

// diffText returns a change for a model to read.
func (h *Host) diffText(base, tree plan.ObjectID) (string, error) {
	change, err := h.patches(base, tree)
	return "<diff>\n" + change + "</diff>", err
}

// patches returns a change as a diff, with only a line for each file that would make it too long.
func (h *Host) patches(base, tree plan.ObjectID) (string, error) {
	diffs, err := Diff(h.Repo, h.scope.Workspace, base, tree)
	var b strings.Builder
	for _, d := range diffs {
		if b.Len()+len(d.Patch) > longestDiff {
			d.Patch = fmt.Sprintf("%s: +%d -%d lines, too many to show\n", d.Path, d.Added, d.Removed)
		}
		b.WriteString(d.Patch)
	}
	return text.Head(cmp.Or(b.String(), "Nothing was changed.\n"), 2*longestDiff), err
}

// review has a fresh validator judge a round whose checks have passed.
func (a *attempt) review(ctx context.Context) error {
	change, err := a.host.diffText(a.task.Base, a.Tree)
	if err != nil {
		return err
	}
	var b sections
	b.add("Task", "Judge whether the change below, which your copy of the project has, makes the criterion true. Answer through the verdict tool.")
	b.add("Criterion", a.task.Step.State)
	b.add("Constraints", bullets(a.task.Step.Constraints))
	b.add("Checks that reeve ran", plan.ListEvidence(a.Evidence))
	b.add("The change", change)
	b.add("The builder's report, which is only a claim", a.Report)
	a.note("is being reviewed")
	a.bench.used = true
	v, err := proof.Review(ctx, a.crew(), a.host.scope, a.bench.checker.Workspace, b.String())
	mask := a.host.scope.Workspace.Rights().Mask
	switch {
	case fatal(ctx, err):
		return cmp.Or(context.Cause(ctx), err)
	case err != nil:
		a.object("the validator", "no verdict: "+err.Error(), "")
	case !v.Pass:
		a.object("the validator", mask(cmp.Or(v.Diagnosis, "it said no")), mask(v.Evidence))
	default:
		a.Vouch("the validator", true, "", mask(cmp.Or(v.Evidence, "it said yes")))
	}
	return nil
}

type scores struct {
	Scores []int `json:"scores" desc:"From 1 to 10, best highest; one for each candidate, in order."`
}

// score has one judge compare the candidates that passed. If it gives no scores,
// the ranking does without them.
func (h *Host) score(ctx context.Context, t Task, attempts []plan.Attempt) error {
	var b sections
	b.add("Task", "These candidates all pass their checks. Your copy of the project has none of them. Compare them by the rubric, and answer through the score tool.")
	b.add("Criterion", t.Step.State)
	b.add("Rubric", bullets(t.Step.Rubric))
	var passing []*plan.Attempt
	for i := range attempts {
		if a := &attempts[i]; a.Passed {
			change, err := h.diffText(t.Base, a.Tree)
			if err != nil {
				return err
			}
			passing = append(passing, a)
			b.add(a.Label, change)
		}
	}
	if len(passing) < 2 {
		return nil
	}
	give := tool.New(tool.Spec[scores]{Name: "score", Doc: "Give your scores.", Run: func(_ context.Context, _ *tool.Call, s scores) (tool.Result, error) {
		if len(s.Scores) != len(passing) || slices.Min(s.Scores) < 1 || slices.Max(s.Scores) > bestScore {
			return tool.Result{}, fmt.Errorf("give %d scores, each from 1 to %d", len(passing), bestScore)
		}
		for i, a := range passing {
			a.Score = s.Scores[i]
		}
		return tool.Result{Text: "Recorded. You may stop."}, nil
	}})
	judge := accounted{h, t, &passing[0].Account, t.Step.ID + " judge"}
	_, err := judge.Run(ctx, h.scope, delegate.Request{Agent: validator, Prompt: b.String(), Input: session.Input{Tools: []*tool.Tool{give}}})
	if fatal(ctx, err) {
		return cmp.Or(context.Cause(ctx), err)
	}
	if passing[0].Score == 0 && t.Note != nil {
		t.Note(plan.Note{Step: t.Step.ID, Text: "got no scores from its judge, so the rubric is left out of the ranking"})
	}
	return nil
}
