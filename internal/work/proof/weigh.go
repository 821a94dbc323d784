package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// judge brings all of the job's evidence up to date: the checks on the final
// tree and, once they pass, the experiments.
func (j *Case) judge(ctx context.Context, force bool) error {
	if err := j.examine(ctx, force); err != nil {
		return err
	}
	if j.weighed || len(j.userChecks()) == 0 || failures(j.live(), nil) != "" {
		return nil
	}
	work, err := j.work(ctx, j.examiner.Left)
	if err != nil {
		return err
	}
	work.Earlier, j.unknownEarlier = j.earlierTests(ctx, work)
	if j.account.Experiments, err = j.examiner.Weigh(ctx, work); err != nil {
		j.account.Experiments = nil
		return err
	}
	if j.account.Challenge != nil {
		j.retryChallenge(ctx, work)
	}
	j.weighed = true
	return context.Cause(ctx)
}

// undermined returns the experiments in which a pass rests on changed or lost tests.
func (j *Case) undermined() []receipt.Experiment {
	return slices.DeleteFunc(slices.Clone(j.account.Experiments), func(e receipt.Experiment) bool { return e.Finding != receipt.Undermined })
}

// objections tells the model which passes do not count, with the output of the old tests.
func (j *Case) objections() string {
	var parts []string
	for _, e := range j.undermined() {
		part := fmt.Sprintf("%s does not count as passing: %s.", e.Check, e.Reason)
		for _, run := range e.Runs {
			if run.Tree == receipt.OldTests && run.Output != "" {
				part += " With the tests as they were at the start, on your code:\n<output>\n" + run.Output + "\n</output>"
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return ""
	}
	const advice = "Put back what you took from the tests, and make them pass by changing the code. " +
		"Where the task changes behaviour, update the test and keep its name, or most of it. " +
		"If a test is itself wrong or must go, only the user can allow that (--may-change-tests): tell them, and stop."
	return strings.Join(append(parts, advice), "\n\n")
}

// askLeave lets a user who is present allow the tests' changes. Each objection is put to them once.
func (j *Case) askLeave(ctx context.Context) error {
	var reasons []string
	for _, e := range j.undermined() {
		reasons = append(reasons, e.Check+": "+e.Reason)
	}
	question := strings.Join(reasons, "\n")
	if question == "" || j.prover.Ask == nil || slices.Contains(j.refusedLeave, question) {
		return nil
	}
	work, err := j.work(ctx, j.examiner.Left)
	if err != nil {
		return err
	}
	var described receipt.Receipt
	work.Describe(&described)
	files := described.ChangedTests
	if len(files) == 0 { // the code is what keeps tests from running
		files = described.Changed
	}
	approval := &chat.Approval{Tool: "verify", Key: "tests", Targets: files, Preview: work.Diff(files), Rule: j.rights.Mask(question), Insist: true}
	answer := j.prover.Ask(ctx, chat.Ask{Session: j.session.ID, Agent: j.scope.Agent.Name, Approval: approval})
	if answer.Unattended {
		return nil
	}
	if ctx.Err() == nil {
		j.rights.AuditAnswer(approval, answer.Reply != chat.Reject, string(answer.Reply))
	}
	if answer.Reply == chat.Reject {
		j.refusedLeave = append(j.refusedLeave, question)
		j.refusal = text.Line(answer.Message, 2000)
		return context.Cause(ctx)
	}
	for _, name := range described.Changed {
		j.MayChangeTests = append(j.MayChangeTests, experiment.Glob(name))
	}
	j.weighed = false
	if err := j.look(ctx); err != nil {
		return err
	}
	return j.judge(ctx, false)
}

// atStart says how each command that fails now came out on the starting tree.
// That is learned once, so a job that keeps failing pays for one more run in all.
func (j *Case) atStart(ctx context.Context) (func(check.Check, check.Evidence) string, error) {
	var work *experiment.Work
	for _, c := range j.live() {
		for i, k := range c.Checks {
			_, known := j.starts[k]
			if known || k.Run == "" || c.Owner != receipt.User || i >= len(c.Evidence) || c.Evidence[i].Passed {
				continue
			}
			if work == nil {
				found, err := j.work(ctx, j.examiner.Left)
				if err != nil {
					return nil, err
				}
				work = &found
			}
			if len(work.Changes) == 0 {
				j.starts[k] = experiment.Trial{Evidence: c.Evidence[i]}
			} else if trial := j.examiner.On(ctx, *work, k, receipt.Start); ctx.Err() == nil {
				j.starts[k] = trial
			}
		}
	}
	return func(k check.Check, now check.Evidence) string {
		if start, known := j.starts[k]; known {
			return experiment.Compare(now, start)
		}
		return ""
	}, context.Cause(ctx)
}

// shortfall says what the verdict lacks for --require, if the agent could supply it. Each tree is told once.
func (j *Case) shortfall(ctx context.Context) (string, error) {
	if j.Require == "" || j.top != nil {
		return "", nil
	}
	r, err := j.conclude(ctx, nil)
	if err != nil || !r.Verdict.Below(j.Require) || slices.Contains(j.fellShort, r.Tree) {
		return "", err
	}
	var missing string
	switch {
	case !j.hasCommand() && j.Require != receipt.SelfChecked:
		return "", nil // only the user can give one
	case r.Verdict == receipt.Unverified && (len(r.Changed) == 0 || j.Mode == receipt.Off):
		return "", nil
	case r.Verdict == receipt.Unverified:
		missing = "Call criteria, with a check that shows the work to be done."
	case r.Verdict == receipt.Pass:
		missing = "It needs a test that fails without your change and passes with it, and that the user's check runs."
	default:
		missing = "Remove that cause if you can."
	}
	j.fellShort = append(j.fellShort, r.Tree)
	return fmt.Sprintf("The user requires the verdict %s, and this is %s: %s. %s If the task does not allow for that, say so and stop.",
		j.Require, r.Verdict, strings.Join(r.Reasons, "; "), missing), nil
}

// repairs reports whether one of a criterion's new checks fails without the job's change.
func (j *Case) repairs(ctx context.Context, fresh []check.Check) (bool, error) {
	now, err := j.examiner.Snapshot(ctx, nil)
	if err != nil {
		return false, err
	}
	work, err := j.work(ctx, now)
	if err != nil {
		return false, err
	}
	j.examiner.Forget() // commands may have run since
	for _, k := range fresh {
		if work.FailsWithout(ctx, &j.examiner.Lab, k) {
			return true, nil
		}
	}
	return false, context.Cause(ctx)
}
