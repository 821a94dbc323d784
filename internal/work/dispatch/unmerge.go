package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/tree/worktree"
)

// Unmerged returns what becomes of a step whose work could not be merged, and keeps
// that as a patch. After a [*worktree.ConflictError] the step is to be done again.
// After any other cause its work still stands, and a resumed plan only merges it.
func (h *Host) Unmerged(now plan.Progress, cause error) (p plan.Progress, err error) {
	o := *now.Outcome
	p = plan.Progress{Step: now.Step, Attempt: now.Attempt, Status: plan.Failed, Outcome: &o}
	if o.Reason = "it could not be merged: " + cause.Error(); errors.As(cause, new(*worktree.ConflictError)) {
		p.Status, o.Passed, o.Reason = plan.Waiting, false, cause.Error()
	}
	o.Patch, err = h.Keep(p.Step, o.Base, &o.Attempt)
	p.Detail = o.Failure()
	return p, err
}

// LandLeg puts what a leg has merged on other machines into the working tree. A step
// that conflicts with what has changed here meanwhile goes back to [plan.Waiting], with the
// steps that it blocks, and again is true. After a crash it is harmless to repeat.
func (h *Host) LandLeg(ctx context.Context, r *plan.Run, from plan.ObjectID) (again bool, err error) {
	if err := h.Reland(ctx, plan.Landing{Before: from, After: r.Head}); !errors.As(err, new(*worktree.ConflictError)) {
		return false, err
	}
	now, err := h.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	tree := now
	for _, id := range r.MergedAway() {
		p, blockers := *r.Step(id), r.Definition(id).BlockedBy
		if i := slices.IndexFunc(blockers, func(b string) bool { return r.Step(b).Status != plan.Passed }); i >= 0 {
			p = plan.Progress{Step: id, Attempt: p.Attempt, Status: plan.Waiting, Detail: "it waits for " + blockers[i]}
		} else if merged, conflict := h.Repo.Merge(p.Landing.Before, tree, p.Landing.After); conflict == nil {
			tree = merged
			continue
		} else if p, err = h.Unmerged(p, conflict); err != nil {
			return false, err
		}
		if again, err = true, h.Record(r, p); err != nil {
			return false, err
		}
	}
	_, err = h.Land(ctx, now, tree, nil)
	return again, err
}

// takeBack undoes the merges of the steps of each nested plan that has not passed as
// a whole. Their work still stands, so a resumed plan only merges it again.
func (h *Host) takeBack(ctx context.Context, r *plan.Run) (err error) {
	orphans := slices.DeleteFunc(r.Merged(), func(id string) bool { return failedAbove(r, id) == "" })
	if len(orphans) == 0 {
		return nil
	}
	l := plan.Landing{Before: r.Head}
	if !r.Plan.NoMerge {
		l.Before, err = h.Snapshot(ctx)
	}
	slices.Reverse(orphans)
	l.After = l.Before
	for i := 0; err == nil && i < len(orphans); i++ {
		merge := r.Step(orphans[i]).Landing
		l.After, err = h.Repo.Merge(merge.After, l.After, merge.Before)
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		h.scope.Publish(chat.NoticeEvent.New(fmt.Sprintf("the steps of %s stay merged although it failed, because of later %v", failedAbove(r, orphans[0]), conflict)))
		return nil
	} else if err != nil || l.After == l.Before {
		return err
	}
	patch, err := h.Keep(failedAbove(r, orphans[0]), l.After, &plan.Attempt{Tree: l.Before, Reason: "its own steps passed, and it did not"})
	// The log comes first: a crash may then leave a merge in place, but never has a step pass without it.
	for i := 0; err == nil && i < len(orphans); i++ {
		id := orphans[i]
		p := plan.Progress{Step: id, Attempt: r.Step(id).Attempt, Status: plan.Waiting, Detail: fmt.Sprintf("taken back, since %s did not pass (patch %s)", failedAbove(r, id), patch)}
		if i == len(orphans)-1 {
			p.Landing = &l
		}
		err = h.Record(r, p)
	}
	if err == nil && !r.Plan.NoMerge {
		_, err = h.Land(ctx, l.Before, l.After, nil)
	}
	return err
}

// failedAbove returns the outermost step that has this one in its own plan and has not passed, or "".
func failedAbove(r *plan.Run, id string) string {
	for i, c := range id {
		if c == '/' && r.Step(id[:i]).Status != plan.Passed {
			return id[:i]
		}
	}
	return ""
}
