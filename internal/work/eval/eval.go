// Package eval measures how often an agent can redo a project's own commits.
//
// A task is a commit whose tests fail on its parent's code and pass on its own. An agent gets
// a new repository that ends at the parent, and the commit's message. Its work is then scored
// by the commit's tests, whatever it did to the tests that it had.
//
// Each agent is a separate program, reeve included, which finds that repository at the
// project's own path, where the machine allows. So installed packages lead to its code, and the
// project with the later commits is not there to be read. Nothing here writes to the project.
//
// Every result is saved as soon as it is known, and a later run goes on from there.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/workspace"
)

// Options say what to measure.
type Options struct {
	api.Eval
	// Contenders each attempt every task.
	Contenders []Contender
	// Progress is told what is happening, a line at a time.
	Progress func(string)
}

// Contender is reeve with a model, or another agent.
type Contender struct {
	// Name is the model, or else the command line.
	Name string
	// Args are further flags for reeve run. They are nil for another agent.
	Args []string
}

// ErrBudget means that the cost limit ended a run before every task was attempted.
var ErrBudget = errors.New("the cost limit was reached; run the same command again to go on")

// NoTasksError means that no commit makes a task.
type NoTasksError struct{ Why string }

func (e *NoTasksError) Error() string { return "no commit makes a task: " + e.Why }

// SetupError means that an agent could not start at all, so no other task was tried.
type SetupError struct{ Contender, Said string }

func (e *SetupError) Error() string { return e.Contender + " could not start: " + e.Said }

// run is one call of [Run].
type run struct {
	Options
	workspace *workspace.Workspace
	ledger    *ledger
	// ignored are the project's ignored names, and home the folder for its copies.
	ignored []string
	home    string
	// inPlace says that agents find their copy at the project's path.
	inPlace bool
	spent   float64
}

// Run has each contender attempt each task. With an error, the report has the results so far, if there are any.
func Run(ctx context.Context, w *workspace.Workspace, project *tree.Tree, o Options) (_ *Report, err error) {
	o.CheckTimeout = cmp.Or(o.CheckTimeout, checker.DefaultTimeout)
	r := &run{Options: o, workspace: w}
	if r.ledger, err = openLedger(w.Config().Paths, o.Check, o.Fresh); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.clear(), r.ledger.close()) }()
	if err := r.prepare(ctx, project); err != nil {
		return nil, err
	}
	tasks, err := r.findTasks(ctx)
	if err != nil {
		return nil, err
	}
	results, err := r.attemptAll(ctx, tasks)
	return summarise(o, results), err
}

// attemptAll goes task by task, so that a run which is cut short still compares its contenders on the same ones.
func (r *run) attemptAll(ctx context.Context, tasks []task) (results []Result, err error) {
	broken := 0
	for i, t := range tasks {
		for _, c := range r.Contenders {
			label := fmt.Sprintf("[%d/%d] %.8s %s:", i+1, len(tasks), t.ID, text.Line(c.Name, 60))
			if saved, ok := r.ledger.Results[resultKey(t, c)]; ok && !r.allowsLonger(saved) {
				r.Progress(fmt.Sprint(label, " ", saved, " (from an earlier run)"))
				results = append(results, saved)
				continue
			}
			if err != nil { // what is saved is still reported
				continue
			}
			var result Result
			if result, err = r.attemptAndSave(ctx, t, c, label); err == nil {
				results = append(results, result)
			}
			if result.Error != "" {
				broken++
			}
		}
	}
	if err == nil && broken > 0 {
		err = fmt.Errorf("%s ended in an error and did not count; run the same command again to repeat just those", text.Count(broken, "attempt"))
	}
	return results, err
}

// allowsLonger reports whether an attempt ran out of time that this run would have given it.
// Under the same limit it stands, or else a slow agent would get more tries than a quick one.
func (r *run) allowsLonger(saved Result) bool {
	raised := func(ranOut float64, limit time.Duration) bool { return ranOut > 0 && limit.Seconds() > ranOut }
	return raised(saved.TimedOutAfter, r.Timeout) || raised(saved.CheckTimedOutAfter, r.CheckTimeout)
}

func (r *run) attemptAndSave(ctx context.Context, t task, c Contender, label string) (Result, error) {
	if r.MaxCost > 0 && r.spent >= r.MaxCost {
		return Result{}, ErrBudget
	}
	r.Progress(label + " " + text.Line(t.Subject(), 80))
	result, err := r.attempt(ctx, t, c)
	if err != nil {
		return Result{}, err
	}
	r.Progress(fmt.Sprint(label, " ", result))
	if result.Error != "" {
		return result, nil
	}
	r.ledger.Results[resultKey(t, c)] = result
	return result, r.ledger.save()
}
