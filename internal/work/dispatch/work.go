package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
)

// Task is one step to do on one tree. It survives a round trip through JSON.
type Task struct {
	Step    plan.Step     `json:"step"`
	Terms   plan.Terms    `json:"terms"`
	Base    plan.ObjectID `json:"base"`
	Attempt int           `json:"attempt"` // 1, and one more after each conflict
	Reports []Report      `json:"reports,omitempty"`
	// Guards are checks beside its own that the step must not break, if they pass on Base.
	Guards []check.Check `json:"guards,omitempty"`

	// Note, if set, is told what the step is doing, from any goroutine.
	Note func(plan.Note) `json:"-"`
}

// Report is what a blocker's agent said of its work.
type Report struct {
	Step string `json:"step"`
	Text string `json:"text"`
}

// NewTask returns the task for one of a plan's steps, given the reports of the steps that passed.
func NewTask(p *plan.Plan, step plan.Step, attempt int, base plan.ObjectID, report func(step string) string) Task {
	t := Task{Step: step, Terms: p.Terms, Base: base, Attempt: attempt}
	for _, id := range t.Step.BlockedBy {
		t.Reports = append(t.Reports, Report{id, report(id)})
	}
	if t.Step.Pattern == plan.TDD {
		t.Guards = slices.Clone(p.Checks)
		for _, other := range p.Steps {
			if slices.Contains(t.Step.BlockedBy, other.ID) {
				t.Guards = append(t.Guards, other.Checks...)
			}
		}
	}
	return t
}

// Work does a step on its base tree by its pattern, in worktrees that it then
// discards. It changes nothing in the project, and keeps each attempt but
// a passing winner as a patch. An error means that the whole plan must stop: ctx
// has ended, a shared limit was reached, or the private repository failed.
func (h *Host) Work(ctx context.Context, t Task) (plan.Outcome, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	attempts, won := make([]plan.Attempt, candidateCount(t.Step)), new(atomic.Bool)
	var group sync.WaitGroup
	for i := range attempts {
		group.Go(func() {
			a := h.newAttempt(t, i, won)
			if err := a.run(ctx); err != nil {
				stop(err)
			}
			attempts[i] = a.Attempt
		})
	}
	group.Wait()
	err := context.Cause(ctx)
	if err == nil && len(t.Step.Rubric) > 0 {
		err = h.score(ctx, t, attempts)
	}
	slices.SortStableFunc(attempts, rank)
	if err == nil && t.Step.Approve && attempts[0].Passed {
		if t.Note != nil {
			t.Note(plan.Note{Step: t.Step.ID, Text: "waits for approval"})
		}
		err = h.approve(ctx, t.Step, t.Base, &attempts[0])
	}
	for i := range attempts {
		a := &attempts[i]
		if i == 0 && a.Passed && err == nil {
			continue
		}
		var failure error
		a.Reason = cmp.Or(a.Reason, "it lost to "+attempts[0].Label)
		if err != nil {
			a.Reason = "the plan was stopped"
		}
		if a.Patch, failure = h.Keep(t.Step.ID, t.Base, a); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	return plan.Outcome{Base: t.Base, Attempt: attempts[0], Losers: attempts[1:]}, err
}

// Keep saves an attempt's changes from base as a patch, and returns its id, or "" if there are none.
func (h *Host) Keep(step string, base plan.ObjectID, a *plan.Attempt) (string, error) {
	origin := plan.Origin{Session: h.scope.SessionID, Step: step, Label: a.Label}
	return h.Repo.Keep(plan.Patch{Origin: origin, Reason: a.Reason, Base: base, Tree: a.Tree})
}

// rank puts the better candidate first.
func rank(a, b plan.Attempt) int {
	number := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	passes := func(a plan.Attempt) (n int) {
		for _, e := range a.Evidence {
			n += number(e.Passed)
		}
		return n
	}
	return cmp.Or(number(b.Passed)-number(a.Passed), number(a.Broken)-number(b.Broken), passes(b)-passes(a),
		a.Tests-b.Tests, b.Score-a.Score, a.Lines-b.Lines)
}
