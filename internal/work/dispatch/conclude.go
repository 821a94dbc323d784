package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// Conclude takes back the nested plans that failed, and runs the checks of the steps
// that passed, and the plan's own, once more on the result: the working tree or, if the plan is not to be merged, a
// worktree of r.Head, which it keeps as a patch. It logs the run's end, and
// returns a decided receipt, for the caller to log. File, if not empty,
// is where in the project the receipt will be written.
func (h *Host) Conclude(ctx context.Context, r *plan.Run, file string) (_ *receipt.Receipt, err error) {
	if err := h.takeBack(ctx, r); err != nil {
		return nil, err
	}
	p, rt := r.Plan, h.runner.Runtime
	w := protected(h.scope.Workspace, p.Protect)
	x := &proof.Examiner{Runner: checker.Runner{Workspace: w, Timeout: p.CheckTimeout, Judge: proof.Judge(h.runner.Crew, h.scope)}, Tree: rt.Undo.Tree(), Omit: []string{file}}
	x.Watch = func(p receipt.Progress) { h.scope.Publish(receipt.ProgressEvent.New(p)) }
	end, result := plan.End{Run: r.ID}, r.Head
	if p.NoMerge {
		if end.Patch, err = h.Keep("", r.Base, &plan.Attempt{Tree: r.Head, Reason: "the result of " + text.Line(cmp.Or(p.Goal, r.ID), 100)}); err != nil {
			return nil, err
		}
		b, err := h.openBench(ctx, r.Head, plan.Origin{}, p.Terms, nil)
		if err != nil {
			return nil, err
		}
		defer h.runner.discard(b)
		x.Runner, x.Tree = b.checker, b.Files
	} else if w.Root() != rt.Config.Paths.Root { // a step's agent dispatched this plan
		x.Tree = tree.Open("", w.Root(), rt.Config.Env)
	}
	h.scope.Publish(plan.NoteEvent.New(plan.Note{Run: r.ID, Text: "checking the result"}))
	out := draftReceipt(r)
	out.File = file
	if err := grade(ctx, r, x, out); err != nil {
		return nil, err
	}
	if !p.NoMerge {
		if result, err = h.snapshot(ctx, r.Base); err != nil {
			return nil, err
		}
	}
	if err := h.decide(ctx, r, x, result, out); err != nil {
		return nil, err
	}
	end.Verdict, r.End = out.Verdict, &end
	return out, h.Log(plan.EndEvent.New(end))
}

// Unfinished returns the receipt of a run that was stopped. It runs no check.
func (h *Host) Unfinished(r *plan.Run, cause error) *receipt.Receipt {
	out := draftReceipt(r)
	out.Unfinished = h.scope.Workspace.Rights().Mask(text.Line(cause.Error(), 300))
	out.Decide()
	return out
}

// draftReceipt begins one, with a criterion for each step and each check of the plan's own.
func draftReceipt(r *plan.Run) *receipt.Receipt {
	out, owner := &receipt.Receipt{Tokens: r.Usage, Cost: r.Cost, Denied: r.Denied}, receipt.User
	if r.Plan.ByModel {
		owner = receipt.Model
	}
	var covered []check.Check
	for i, s := range r.Plan.Steps {
		out.Criteria = append(out.Criteria, criterion(s, r.Steps[i], owner))
		if covered = append(covered, s.Checks...); r.Steps[i].Outcome != nil {
			out.Attempts += r.Steps[i].Outcome.Rounds
		}
	}
	for i, c := range r.Plan.Checks {
		if !slices.Contains(covered, c) {
			out.Criteria = append(out.Criteria, *proof.UserCriterion(i+1, c))
		}
	}
	return out
}

// grade examines the receipt's criteria that are still open.
func grade(ctx context.Context, r *plan.Run, x *proof.Examiner, out *receipt.Receipt) error {
	var due []*receipt.Criterion
	for i := range out.Criteria {
		if c := &out.Criteria[i]; c.Status == receipt.Pending {
			due = append(due, c)
		}
	}
	if err := x.Examine(ctx, due); err != nil {
		return err
	}
	for i, p := range r.Steps {
		if c := &out.Criteria[i]; p.Status == plan.Passed && len(p.Outcome.Evidence) > len(c.Checks) {
			c.Evidence = append(c.Evidence, p.Outcome.Evidence[len(c.Checks):]...)
			if c.Status == receipt.Unchecked {
				c.Status = receipt.Attested
			}
		}
		if out.Criteria[i].Status == receipt.Unchecked {
			out.Reasons = append(out.Reasons, p.Step+" has no check")
		}
	}
	return nil
}

func criterion(s plan.Step, p plan.Progress, owner receipt.Owner) receipt.Criterion {
	c := receipt.Criterion{ID: s.ID, State: s.State, Owner: owner, Checks: s.Checks, BlockedBy: s.BlockedBy, Status: receipt.Pending}
	switch {
	case p.Status == plan.Passed && len(s.Checks) == 0:
		c.Status = receipt.Unchecked
	case p.Status == plan.Passed && s.Pattern == plan.TDD:
		c.Baseline = receipt.Fails
	case p.Status != plan.Passed:
		if c.Status = receipt.Fails; p.Status == plan.Failed && p.Outcome != nil {
			c.Evidence = slices.Clone(p.Outcome.Evidence)
		}
		if reason := cmp.Or(p.Detail, "it did not end"); !slices.ContainsFunc(c.Evidence, failed) {
			c.Evidence = append(c.Evidence, check.Evidence{Type: check.ManualCheck, Source: "the step", Reason: reason, Content: reason, Time: time.Now().UnixMilli()})
		}
	}
	return c
}

// decide runs the experiments on all that has changed since the run began, and decides the receipt.
func (h *Host) decide(ctx context.Context, r *plan.Run, x *proof.Examiner, result plan.ObjectID, out *receipt.Receipt) error {
	cfg := h.runner.Runtime.Config
	changes, err := h.Repo.Changes(r.Base, result)
	if err != nil {
		return err
	}
	for i, c := range changes {
		changes[i].After = x.Left.Lookup(c.Path)
	}
	work := experiment.Work{
		Changes: changes, Content: h.Repo.Content, TestGlobs: cfg.Algorithm.Tests,
		MayChange: slices.Concat(cfg.Algorithm.MayChangeTests, r.Plan.MayChangeTests),
	}
	return x.Conclude(ctx, out, work, history.Head(cfg.Paths.Root))
}
