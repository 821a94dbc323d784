package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// Isolate is a [delegate.Isolator]: it makes a child's task a plan of one step.
func (r *Runner) Isolate(ctx context.Context, parent *tool.Scope, req delegate.Request, turn delegate.Turn) (done delegate.Isolated, err error) {
	h, err := r.Host(ctx, parent)
	if err != nil {
		return done, err
	}
	t := Task{Step: plan.Step{ID: req.Description, Pattern: plan.Specialist, Checks: req.Checks}, Terms: plan.Terms{ByModel: true}}
	_, t.Terms.CheckTimeout = r.Prover.Terms(parent.PromptID)
	for t.Attempt = 1; ; t.Attempt++ {
		if t.Base, err = h.Snapshot(ctx); err != nil {
			return done, err
		}
		a := h.newAttempt(t, 0, new(atomic.Bool))
		news := afterConflict + " Make your change again."
		if t.Attempt == 1 {
			news = a.takeUp(req)
		}
		a.build = func(ctx context.Context, feedback string) (string, error) {
			var b sections
			b.add("Where you work", a.ownCopy()+" "+news)
			b.add("Checks that reeve will run", bullets(req.Checks))
			return turn(ctx, a.confine, cmp.Or(feedback, b.String()))
		}
		if done, err = h.settle(ctx, a); err == nil && parent.Level == 1 {
			r.Prover.Adopt(parent.PromptID, "task", req.Description, req.Checks)
		}
		if !errors.As(err, new(*worktree.ConflictError)) || t.Attempt > graph.MaxReruns {
			if len(a.restored) > 0 {
				done.Note = "Its changes to these files were dropped, since they may not be changed: " + strings.Join(a.restored, ", ") + "\n"
			}
			done.Note += plan.ListEvidence(a.Evidence)
			if len(done.Files) > 0 {
				done.Note += "Its changes are merged into the project: " + text.Line(strings.Join(done.Files, ", "), 600)
			}
			done.Note = strings.TrimSpace(done.Note)
			return done, err
		}
	}
}

// takeUp has a continued child start from its unmerged work, and returns what to tell it of its copy.
func (a *attempt) takeUp(req delegate.Request) string {
	if req.Resume == "" {
		return ""
	}
	earlier, err := a.host.patch(req.Patch)
	if err != nil {
		return "It is the project as it is now: what you changed earlier is there if it was merged."
	}
	if a.start, err = a.host.Repo.Merge(earlier.Base, a.task.Base, earlier.Tree); err != nil {
		a.task.Base, a.start = earlier.Base, earlier.Tree
		return "It is as you left it. The project has changed since, in ways that conflict with your work."
	}
	return "It has your earlier changes, on top of the project as it is now."
}

// settle runs an attempt, and merges its work or keeps that as a patch.
func (h *Host) settle(ctx context.Context, a *attempt) (done delegate.Isolated, err error) {
	base := a.task.Base
	if err = a.run(ctx); err == nil && a.Passed {
		if _, err = h.Land(ctx, base, a.Tree, nil); err == nil {
			done.Files, err = h.Repo.Paths(base, a.Tree)
			return done, err
		}
	}
	if err == nil && a.Broken {
		err = a.cause
	}
	err = cmp.Or(err, errors.New(a.Reason))
	a.Reason = err.Error()
	var failure error
	if done.Patch, failure = h.Keep(a.task.Step.ID, base, &a.Attempt); done.Patch != "" {
		paths, _ := h.Repo.Paths(base, a.Tree) // they only help to choose
		err = fmt.Errorf("%w. Nothing was merged. Its work on %s is patch %s: continuing the child keeps it, and dispatch with merge_patch merges it as it is",
			err, text.Line(strings.Join(paths, ", "), 500), done.Patch)
	}
	return done, errors.Join(err, failure)
}

// patch returns a patch that an agent of the host's session left.
func (h *Host) patch(id string) (plan.Patch, error) {
	patches, err := h.Repo.Patches()
	var ids []string
	for _, p := range patches {
		if p.Session == h.scope.SessionID && p.ID == id {
			return p, nil
		} else if p.Session == h.scope.SessionID {
			ids = append(ids, p.ID)
		}
	}
	return plan.Patch{}, cmp.Or(err, fmt.Errorf("this session has no patch %q; its patches are: %s", id, cmp.Or(strings.Join(ids, ", "), "none")))
}

// mergePatch merges a patch for a model, all of it or nothing.
func (h *Host) mergePatch(ctx context.Context, id string) (tool.Result, error) {
	p, err := h.patch(id)
	if err != nil {
		return tool.Result{}, err
	}
	landing, err := h.Land(ctx, p.Base, p.Tree, nil)
	if err != nil {
		return tool.Result{}, fmt.Errorf("nothing was merged: %w; make the change yourself, or delegate it again", err)
	}
	paths, err := h.Repo.Paths(landing.Before, landing.After)
	result := tool.Result{Title: "patch " + id, Text: "Merged, without running any check. Changed:\n" + bullets(paths)}
	if len(paths) == 0 {
		result.Text = "The project has these changes already."
	}
	return result, err
}
