package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/internal/sys/report"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/work/proof/suite"
)

const (
	// The search looks at this many commits for each task that is wanted, and at no fewer than leastSearched.
	searchedPerTask, leastSearched = 30, 200
	// maxFailing is how many commits in a row may fail their own tests before the search
	// gives up: the check is wrong then, or the installed packages are too new for them.
	maxFailing = 8
)

// task is a commit that an agent is to redo.
type task struct {
	history.Commit
	examination
	touched []string
}

// examination is what the check made of a commit.
type examination struct {
	// Unfit says why the commit is no task, if it is none.
	Unfit string `json:"unfit,omitempty"`
	// Failing are the tests that fail even with the commit, and so are asked of nobody.
	Failing []string `json:"failing,omitempty"`
	// Passed is how many tests pass with the commit, or 0 if the runner does not say.
	Passed int `json:"passed,omitempty"`

	// broken says that the check fails on the commit itself. That is not saved, since the user may mend the cause.
	broken bool
}

// findTasks returns the newest commits that make tasks, oldest first: a later task's tree
// holds the answers to earlier ones, which an agent with a memory would keep.
func (r *run) findTasks(ctx context.Context) (tasks []task, err error) {
	root := r.workspace.Root()
	commits, err := history.Commits(ctx, root, max(min(r.Commits, 1<<20)*searchedPerTask, leastSearched))
	if err != nil {
		return nil, err
	}
	why, failing := fmt.Sprintf("none of the latest %s changes both tests and code", text.Count(len(commits), "commit")), 0
	for _, commit := range commits {
		if len(tasks) == r.Commits || failing == maxFailing {
			break
		}
		t := task{Commit: commit}
		if t.touched, err = history.Touched(ctx, root, commit); err != nil {
			return nil, err
		}
		if !r.promising(t) {
			continue
		}
		if t.examination, err = r.examineOnce(ctx, t); err != nil {
			return nil, err
		}
		if t.Unfit == "" {
			tasks, failing = append(tasks, t), 0
			continue
		}
		if t.broken {
			failing++
		}
		why = fmt.Sprintf("of the last one tried, %.8s, %s", t.ID, t.Unfit)
	}
	if len(tasks) == 0 {
		return nil, &NoTasksError{why}
	}
	if len(tasks) < r.Commits {
		r.Progress(fmt.Sprintf("found only %d of the %d tasks asked for", len(tasks), r.Commits))
	}
	slices.Reverse(tasks)
	return tasks, r.clear()
}

// promising judges by names alone whether a commit may have both tests and code.
func (r *run) promising(t task) bool {
	isTest := func(name string) bool {
		return suite.AboutTests(name, r.workspace.Config().Algorithm.Tests) || strings.Contains(r.Check, name)
	}
	mayHoldTests := func(name string) bool { return isTest(name) || strings.HasSuffix(name, ".rs") }
	return t.Message != "" && slices.ContainsFunc(t.touched, mayHoldTests) &&
		slices.ContainsFunc(t.touched, func(name string) bool { return !isTest(name) })
}

func (r *run) examineOnce(ctx context.Context, t task) (examination, error) {
	if saved, ok := r.ledger.Examined[t.ID]; ok {
		return saved, nil
	}
	r.Progress(fmt.Sprintf("trying %.8s %s", t.ID, text.Line(t.Subject(), 80)))
	found, err := r.examine(ctx, t)
	if err != nil {
		return found, err
	}
	if found.Unfit != "" {
		r.Progress("  not a task: " + found.Unfit)
	}
	if found.broken {
		return found, nil
	}
	r.ledger.Examined[t.ID] = found
	return found, r.ledger.save()
}

// examine runs the commit's tests on its parent's code, and then on its own.
func (r *run) examine(ctx context.Context, t task) (examination, error) {
	before, err := r.checkCommit(ctx, t, false)
	if err != nil || before.Passed {
		return examination{Unfit: "its tests pass without its code"}, err
	}
	after, err := r.checkCommit(ctx, t, true)
	if err != nil {
		return examination{}, err
	}
	found := examination{Failing: after.Report.Failing(), Passed: passedTests(after.Report)}
	switch {
	case !found.metBy(after):
		cause := cmp.Or(strings.Join(slices.Concat(after.Report.Unloaded, found.Failing), ", "), text.Tail(after.Content, 200))
		found = examination{broken: true, Unfit: fmt.Sprintf("the check fails even with it (%s): %s", after.Reason, text.Line(cause, 200))}
	case found.metBy(before):
		found = examination{Unfit: "the same tests fail with its code and without"}
	}
	return found, nil
}

// checkCommit runs the check on a new copy, with the commit's tests and perhaps its code.
func (r *run) checkCommit(ctx context.Context, t task, withCode bool) (check.Evidence, error) {
	c, err := r.checkOut(ctx, t, true)
	if err == nil && withCode {
		err = c.takeAll()
	} else if err == nil {
		err = c.takeTests(ctx, nil)
	}
	if err != nil {
		return check.Evidence{}, err
	}
	return c.check(ctx)
}

// passedTests leaves doctests out of the count, since they lie in the commit's code, which no attempt is given.
func passedTests(r report.Report) int {
	passed := r.Passed - r.Repeats
	for _, test := range r.Tests {
		if test.Doc && test.Outcome == report.Passed {
			passed--
		}
	}
	return passed
}

// metBy reports whether a run of the check did as well as the commit itself.
func (x examination) metBy(e check.Evidence) bool {
	// A run that ends early may well exit 0.
	if passedTests(e.Report) < x.Passed {
		return false
	}
	if e.Passed {
		return true
	}
	failing := e.Report.Failing()
	whole := !e.TimedOut && !e.Report.Partial && len(e.Report.Unloaded) == 0 && e.Report.Passed > 0
	return whole && len(failing) > 0 && !slices.ContainsFunc(failing, func(name string) bool { return !slices.Contains(x.Failing, name) })
}
