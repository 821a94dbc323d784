package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/check"
	"github.com/reeve/reeve/internal/tree/worktree"
)

// Task is one step to do on one tree. It survives a round trip through JSON.
type Task struct {
	Step    Step        `json:"step"`
	Terms   Terms       `json:"terms"`
	Base    worktree.ID `json:"base"`
	Attempt int         `json:"attempt"` // 1, and one more after each conflict
	Reports []Report    `json:"reports,omitempty"`
	// Guards are checks beside its own that the step must not break, if they pass on Base.
	Guards []check.Check `json:"guards,omitempty"`

	// Note, if set, is told what the step is doing, from any goroutine.
	Note func(Note) `json:"-"`
}

// Report is what a blocker's agent said of its work.
type Report struct {
	Step string `json:"step"`
	Text string `json:"text"`
}

// Task returns the task for the step with this index, given the reports of the steps that passed.
func (p *Plan) Task(index, attempt int, base worktree.ID, report func(step string) string) Task {
	t := Task{Step: p.Steps[index], Terms: p.Terms, Base: base, Attempt: attempt}
	for _, id := range t.Step.BlockedBy {
		t.Reports = append(t.Reports, Report{id, report(id)})
	}
	if t.Step.Pattern == TDD {
		t.Guards = slices.Clone(p.Checks)
		for _, other := range p.Steps {
			if slices.Contains(t.Step.BlockedBy, other.ID) {
				t.Guards = append(t.Guards, other.Checks...)
			}
		}
	}
	return t
}

// Attempt is what one agent, or one line of agents, came to in one worktree.
type Attempt struct {
	Label  string `json:"label,omitempty"` // names a tournament's candidate
	Rounds int    `json:"rounds"`

	Passed bool   `json:"passed"`
	Reason string `json:"reason,omitempty"` // why not, in a line
	// Broken says that it failed by an error, such as a provider's, and not on its merits.
	Broken bool `json:"broken,omitempty"`
	// Unanswered says that it lacks only the user's approval, which nobody refused.
	Unanswered bool `json:"unanswered,omitempty"`
	// Evidence is the last round's: one for each check that ran, then any review or approval.
	Evidence []check.Evidence `json:"evidence,omitempty"`
	Report   string           `json:"report,omitempty"`

	Tree  worktree.ID `json:"tree"`
	Patch string      `json:"patch,omitempty"` // where it is kept, if it is not to be merged

	// A tournament is ranked by these, after the checks.
	Tests int `json:"tests"` // test files touched
	Score int `json:"score,omitempty"`
	Lines int `json:"lines"` // added and removed

	Account
}

// Account is what some agents spent, and were refused.
type Account struct {
	Sessions []string       `json:"sessions,omitempty"`
	Usage    chat.Usage     `json:"usage,omitzero"`
	Cost     float64        `json:"cost,omitempty"`
	Denied   []chat.Refusal `json:"denied,omitempty"`
}

func (a *Account) add(more Account) {
	a.Usage, a.Cost = a.Usage.Add(more.Usage), a.Cost+more.Cost
	a.Sessions, a.Denied = union(a.Sessions, more.Sessions), union(a.Denied, more.Denied)
}

// union appends the items that list lacks.
func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Outcome is what a [Task] came to. It survives a round trip through JSON.
type Outcome struct {
	Base    worktree.ID `json:"base"`
	Attempt             // the best one
	Losers  []Attempt   `json:"losers,omitempty"` // a tournament's others, best first
}

// Work does a step on its base tree by its pattern, in worktrees that it then
// discards. It changes nothing in the project, and keeps each attempt but
// a passing winner as a patch. An error means that the whole plan must stop: ctx
// has ended, a shared limit was reached, or the private repository failed.
func (h *Host) Work(ctx context.Context, t Task) (Outcome, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	attempts, won := make([]Attempt, t.Step.candidates()), new(atomic.Bool)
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
			t.Note(Note{Step: t.Step.ID, Text: "waits for approval"})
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
	return Outcome{Base: t.Base, Attempt: attempts[0], Losers: attempts[1:]}, err
}

// Keep saves an attempt's changes from base as a patch, and returns its id, or "" if there are none.
func (h *Host) Keep(step string, base worktree.ID, a *Attempt) (string, error) {
	origin := worktree.Origin{Session: h.scope.SessionID, Step: step, Label: a.Label}
	return h.Repo.Keep(worktree.Patch{Origin: origin, Reason: a.Reason, Base: base, Tree: a.Tree})
}

// rank puts the better candidate first.
func rank(a, b Attempt) int {
	number := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	passes := func(a Attempt) (n int) {
		for _, e := range a.Evidence {
			n += number(e.Passed)
		}
		return n
	}
	return cmp.Or(number(b.Passed)-number(a.Passed), number(a.Broken)-number(b.Broken), passes(b)-passes(a),
		a.Tests-b.Tests, b.Score-a.Score, a.Lines-b.Lines)
}

func (a *Attempt) failure() string {
	if a.Patch == "" {
		return a.Reason
	}
	return fmt.Sprintf("%s (its work is patch %s)", a.Reason, a.Patch)
}

// Summary says in a line how the step came out.
func (o *Outcome) Summary() string {
	switch {
	case !o.Passed:
		return o.failure()
	case len(o.Losers) > 0:
		return fmt.Sprintf("%s won, of %d", o.Label, len(o.Losers)+1)
	case o.Rounds > 1:
		return fmt.Sprintf("in round %d", o.Rounds)
	}
	return ""
}
