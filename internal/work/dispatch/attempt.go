package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/proof"
	"github.com/reeve/reeve/internal/work/proof/suite"
	"github.com/reeve/reeve/internal/workspace"
)

// attempt is the one loop that every pattern is a setting of: build, check, feed back.
type attempt struct {
	plan.Attempt
	host  *Host
	task  Task
	bench *bench
	start plan.ObjectID // if set, the task's base with earlier work on it

	approach, model string
	rounds          int
	checks          []check.Check
	// build has an agent work, and returns its report. Feedback is empty in the first round.
	build    func(ctx context.Context, feedback string) (string, error)
	builder  string                      // the session that the next round continues
	rights   atomic.Pointer[gate.Rights] // the builder's
	won      *atomic.Bool                // a candidate has passed, so the others need no further round
	tried    []plan.ObjectID
	restored []string // the protected files that the latest round changed
	cause    error    // the builder's, if it broke the attempt
}

func (h *Host) newAttempt(t Task, candidate int, won *atomic.Bool) *attempt {
	s := t.Step
	a := &attempt{host: h, task: t, won: won, model: s.Model, checks: s.Checks, rounds: 1 + h.runner.Runtime.Config.Algorithm.Retries}
	a.build = a.delegate
	switch s.Pattern {
	case plan.Gate:
		a.rounds, a.build = 1, func(context.Context, string) (string, error) { return credit(t.Reports), nil }
	case plan.TDD:
		a.rounds = tddRounds
	case plan.Escalation:
		a.rounds = len(tiers())
	case plan.Tournament:
		a.Label = fmt.Sprint("candidate ", candidate+1)
		if len(s.Approaches) > 0 {
			a.approach = s.Approaches[candidate%len(s.Approaches)]
		}
		if len(s.Models) > 0 {
			a.model = s.Models[candidate%len(s.Models)]
		}
	}
	return a
}

func (a *attempt) note(format string, args ...any) {
	if a.task.Note != nil {
		a.task.Note(plan.Note{Step: a.task.Step.ID, Label: a.Label, Text: fmt.Sprintf(format, args...)})
	}
}

// run returns an error only if the plan must stop.
func (a *attempt) run(ctx context.Context) (err error) {
	t := a.task
	a.Tree = cmp.Or(a.start, t.Base)
	a.tried = []plan.ObjectID{a.Tree}
	a.bench, err = a.host.openBench(ctx, a.Tree, plan.Origin{Step: t.Step.ID, Label: a.Label}, t.Terms, t.Step.Protect)
	if errors.As(err, new(*setupError)) {
		a.Reason, a.Broken = err.Error(), true
		return nil
	} else if err != nil {
		return err
	}
	a.bench.checker.Judge = proof.Judge(a.crew(), a.host.scope)
	if err = a.loop(ctx); !a.Passed {
		// If the work cannot be stored now, the worktree stays for a later salvage.
		var lost error
		if a.Tree, lost = a.bench.harvest(context.WithoutCancel(ctx)); lost != nil && !errors.Is(lost, worktree.ErrTooLarge) {
			return errors.Join(err, lost, a.bench.view.Close(), a.bench.Abandon())
		}
	}
	a.host.runner.discard(a.bench)
	if t.Step.Pattern == plan.Tournament {
		err = errors.Join(err, a.measure())
	}
	return err
}

func (a *attempt) loop(ctx context.Context) error {
	if a.task.Step.Pattern == plan.TDD {
		if red, err := a.baseline(ctx); !red || err != nil {
			return err
		}
	}
	for feedback := ""; a.Rounds == 0 || a.Rounds < a.rounds && !a.won.Load(); {
		if err := a.bench.discount(ctx); err != nil {
			return err
		}
		a.Rounds++
		report, err := a.build(ctx, feedback)
		switch a.Report, a.Evidence, a.Broken = cmp.Or(report, a.Report), nil, false; {
		case fatal(ctx, err):
			return cmp.Or(context.Cause(ctx), err)
		case err == nil, errors.Is(err, delegate.ErrNoAnswer) && a.task.Step.Pattern != plan.Escalation:
			if err := a.examine(ctx); err != nil {
				return err
			}
		default:
			a.Broken, a.cause = !errors.Is(err, delegate.ErrNoAnswer) && !errors.As(err, new(*session.Halted)), err
			a.object("the agent", err.Error(), "")
		}
		blocked := saysBlocked(report)
		if blocked && len(a.checks) == 0 {
			a.object("the agent", "it reported that it is blocked", "")
		}
		failure := slices.IndexFunc(a.Evidence, failed)
		if a.Passed = failure < 0; a.Passed {
			a.Reason = ""
			a.won.Store(true)
			return nil
		}
		a.Reason = text.Line(a.Evidence[failure].Source, 100) + ": " + text.Line(a.Evidence[failure].Reason, 400)
		if blocked { // another round would meet the same obstacle
			a.Reason = "its agent is blocked, and was not asked again; " + a.Reason
			break
		}
		if a.Broken && a.task.Step.Pattern != plan.Escalation {
			break
		}
		if feedback = a.feedback(); a.Rounds < a.rounds {
			a.note("round %d of %d failed: %s", a.Rounds, a.rounds, a.Reason)
		}
		a.tried = append(a.tried, a.Tree)
	}
	return nil
}

var blockedStatus = text.Pattern(`(?im)(?:^|\. )\W*status\W+blocked\b`)

// saysBlocked reports whether an agent's report has the status that it was told to give for an outside obstacle.
func saysBlocked(report string) bool { return blockedStatus().MatchString(report) }

func failed(e check.Evidence) bool { return !e.Passed }

// fatal reports whether an agent's error is one that every other agent would meet too.
func fatal(ctx context.Context, err error) bool {
	halted, _ := errors.AsType[*session.Halted](err)
	return ctx.Err() != nil || halted != nil && halted.Shared
}

// object records a failure that no check of the step's found.
func (a *attempt) object(source, reason, content string) { a.Vouch(source, false, reason, content) }

func (a *attempt) approved(c check.Check) bool {
	return !a.task.Terms.ByModel || slices.Contains(a.task.Terms.Checks, c)
}

// baseline reports whether a check fails before any work, and adds the guards that pass to the checks.
func (a *attempt) baseline(ctx context.Context) (red bool, err error) {
	guards := slices.DeleteFunc(slices.Clone(a.task.Guards), func(c check.Check) bool { return slices.Contains(a.checks, c) })
	own := len(a.checks)
	found, err := a.bench.examine(ctx, slices.Concat(a.checks, guards), a.approved)
	if err != nil {
		return false, err
	}
	for i, guard := range guards {
		if found[own+i].Passed {
			a.checks = append(slices.Clip(a.checks), guard)
		}
	}
	// After a conflict, the step that won may have done this one's work too.
	if a.Evidence = found[:own]; !slices.ContainsFunc(a.Evidence, failed) && a.task.Attempt <= 1 {
		a.Reason = "its checks pass before any work, so they would prove nothing; tdd needs one that fails first"
		a.object("tdd", a.Reason, "")
		return false, nil
	}
	return true, nil
}

// examine judges a round's work.
func (a *attempt) examine(ctx context.Context) (err error) {
	if a.Tree, err = a.bench.harvest(ctx); errors.Is(err, worktree.ErrTooLarge) {
		a.object("the merge", err.Error(), "")
		return nil
	} else if err != nil {
		return err
	}
	if a.restored, err = a.closed(); err != nil {
		return err
	}
	if len(a.restored) > 0 {
		if ok, err := a.restore(ctx); !ok {
			return err
		}
	}
	if a.Evidence, err = a.bench.examine(ctx, a.checks, a.approved); err != nil {
		return err
	}
	if a.task.Step.Pattern == plan.Pair && !slices.ContainsFunc(a.Evidence, failed) {
		return a.review(ctx)
	}
	return nil
}

// closed returns the changed files that may not be changed.
func (a *attempt) closed() ([]string, error) {
	paths, err := a.host.Repo.Paths(a.task.Base, a.Tree)
	host := a.bench.checker.Workspace
	builder := cmp.Or(a.rights.Load(), host.Rights()).Delegated() // one that is called by name may exceed the host
	return slices.DeleteFunc(paths, func(name string) bool {
		edit := policy.Request{Key: policy.Edit, Target: filepath.Join(host.Root(), name)}
		return host.Rights().Judge(edit).Action != config.Deny || builder.Judge(edit).Action != config.Deny
	}), err
}

// confine moves the builder to the bench, and notes its rights.
func (a *attempt) confine(w *workspace.Workspace) *workspace.Workspace {
	w = a.bench.confine(w)
	a.rights.Store(w.Rights())
	return w
}

// restore takes back changes to protected files before the checks can profit from
// them. The agent could not: once such a file exists, the sandbox guards it.
func (a *attempt) restore(ctx context.Context) (ok bool, err error) {
	a.note("changed protected files, which are put back: %s", strings.Join(a.restored, ", "))
	for _, name := range a.restored {
		_ = a.bench.Restore(name) // what stays changed is found below
	}
	if a.Tree, err = a.bench.harvest(ctx); err != nil {
		return false, err
	}
	left, err := a.closed()
	if len(left) > 0 {
		a.object("protected files", "these may not be changed, and could not be put back: "+strings.Join(left, ", "), "")
	}
	return len(left) == 0 && err == nil, err
}

// measure counts what a tournament is ranked by.
func (a *attempt) measure() error {
	diffs, err := Diff(a.host.Repo, a.host.scope.Workspace, a.task.Base, a.Tree)
	for _, d := range diffs {
		if a.Lines += max(d.Added+d.Removed, 1); suite.AboutTests(d.Path, a.host.runner.Runtime.Config.Algorithm.Tests) {
			a.Tests++
		}
	}
	return err
}
