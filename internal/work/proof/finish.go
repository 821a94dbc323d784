package proof

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
)

// concludeWithin bounds the receipt of a job that was interrupted.
const concludeWithin = 10 * time.Second

// Finish ends the job once its session has stopped, with the error that stopped
// it if there is one, and logs the receipt. There is none for a prompt that
// never started, or that neither changed nor checked anything and asked for none.
func (j *Case) Finish(ctx context.Context, cause error) (*receipt.Receipt, error) {
	j.prover.jobs.Delete(j.prompt)
	cause = cmp.Or(cause, j.recall())
	asked := j.Receipt != "" || j.Require != ""
	if base, _ := j.baseline(); j.scope.Log == nil || base == nil && !j.acted && !j.due && !j.held && !asked {
		return nil, j.close(nil, cause)
	}
	if cause == nil {
		cause = j.lastLook(ctx)
	}
	ctx, cancel := ctx, context.CancelFunc(func() {})
	if cause != nil {
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), concludeWithin)
	}
	defer cancel()
	if cause != nil && j.tracked {
		if err := j.survey(ctx); err != nil {
			return nil, errors.Join(cause, err)
		}
	}
	r, err := j.conclude(ctx, cause)
	j.prover.Runtime.Logger.Info("proof ended", "session", j.session.ID, "looks", j.examiner.looks.Load())
	if err != nil {
		return nil, errors.Join(cause, err)
	}
	if r.Verdict == receipt.Unverified && len(r.Changed) == 0 && r.Accepted() && !asked {
		r = nil
	}
	return r, j.close(r, cause)
}

// lastLook runs the checks if the agent stopped without passing the gate, or the
// tree has moved since. The prompt's undo journal is closed by now.
func (j *Case) lastLook(ctx context.Context) error {
	j.examiner.untouched = nil // no later look would make up for it
	if err := j.survey(ctx); err != nil || !j.due {
		return err
	}
	runner := &j.examiner.Runner
	runner.Workspace = j.prover.Runtime.Project.For(runner.Workspace.Rights(), nil)
	j.attempts = max(j.attempts, 1)
	return j.judge(ctx, false)
}

func (j *Case) conclude(ctx context.Context, cause error) (*receipt.Receipt, error) {
	r := j.account
	if c := r.Challenge; c != nil {
		r.Challenge = new(*c)
	}
	if j.Challenge && !j.hasCommand() {
		r.Challenge = &receipt.Challenge{Outcome: receipt.NoChallenge, Note: "no command of yours could run it; give one with --check"}
	}
	if cause != nil {
		r.Unfinished = j.rights.Mask(text.Line(cause.Error(), 300))
	}
	if j.tracked {
		if err := j.stamp(ctx, &r, cause == nil && j.due); err != nil {
			return nil, err
		}
	}
	if err := j.describe(ctx, &r); err != nil {
		return nil, err
	}
	if dir, err := filepath.Rel(j.scope.Workspace.Root(), j.scope.Workspace.Dir()); err == nil && dir != "." {
		r.Dir = dir
	}
	if r.Require = j.Require; j.Mode == receipt.Strict && (j.due || j.held) && r.Require.Below(receipt.SelfChecked) {
		r.Require = receipt.SelfChecked
	}
	if j.unowned && r.Ownership == nil {
		if r.Reasons = append(r.Reasons, "the agent gave no ownership of its approach, which strict mode asks for"); j.stage.Depth != receipt.Iteration {
			r.Require = receipt.Proven
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	r.Attempts, r.Tokens, r.Cost, r.Denied = j.attempts, j.usage, j.cost, slices.Clone(j.denied)
	for _, task := range j.tasks {
		r.Tokens, r.Cost = r.Tokens.Add(task.Usage), r.Cost+task.Cost
	}
	r.Decide()
	return &r, nil
}

// describe tells a receipt what the job changed, and what of that is doubtful.
func (j *Case) describe(ctx context.Context, r *receipt.Receipt) error {
	work, err := j.work(ctx, j.now)
	if err != nil {
		return err
	}
	if !j.tracked {
		r.Changed = append(r.Changed, tree.Paths(work.Changes)...)
		return nil
	}
	work.Describe(r)
	if len(r.Experiments) == 0 {
		return nil
	}
	r.Start, r.MayChangeTests = work.Origin(j.commit, slices.Concat(j.examiner.Volatile, j.examiner.Omit)), work.MayChange
	if base, _ := j.baseline(); base != nil {
		r.Reasons = append(r.Reasons, work.Unshared(base, j.began)...)
	}
	if len(j.unknownEarlier) > 0 {
		r.Reasons = append(r.Reasons, "tests were changed earlier in this session, and you have not committed that: "+receipt.Few(j.unknownEarlier))
	}
	return nil
}

// stamp gives a receipt the tree, and the criteria as they stand on it.
func (j *Case) stamp(ctx context.Context, r *receipt.Receipt, examined bool) error {
	if base, _ := j.baseline(); base == nil { // it has changed nothing, so no survey has looked
		if err := j.look(ctx); err != nil {
			return err
		}
	}
	stale := !examined && j.stale()
	if stale {
		r.Experiments = nil
	}
	live := j.live()
	holds := !stale && !slices.ContainsFunc(live, func(c *receipt.Criterion) bool { return len(c.Checks) > 0 && !c.Status.Holds() })
	for _, c := range live {
		switch {
		case len(c.Checks) == 0 || c.Forfeited():
		case !j.due && !holds: // a question gets an answer, not a verdict
			c.Status = receipt.Unchecked
		case stale:
			c.Status = receipt.Pending
		}
	}
	r.Criteria, r.Tree, r.Volatile, r.Flaky = j.checklist().Criteria, j.seen, j.examiner.Volatile, j.examiner.Flaky()
	return nil
}

// close logs how the job ended, and returns its error.
func (j *Case) close(r *receipt.Receipt, cause error) error {
	var events []chat.Event
	if j.scope.Log != nil && len(j.criteria)+len(j.Protect) > 0 {
		list := j.checklist()
		decided := r != nil && (j.due || r.Verdict != receipt.Unverified)
		list.Open = cause != nil || !decided && (j.declared() && !j.reopened || len(j.Checks) > 0) || decided && list.Blocked && r.Verdict == receipt.Failed
		if !list.Open && (r == nil || r.Verdict != receipt.Failed) {
			list.Prompts = nil
		}
		events = append(events, receipt.ChecklistEvent.New(list))
	}
	if r == nil {
		return cmp.Or(cause, j.session.Record(append(events, j.minimal()...)...))
	}
	var err error
	if j.tracked {
		err = errors.Join(j.prover.Runtime.Store.Vouch(r.Digest()), j.keepDiagnosis(r))
	}
	if j.prover.Speak != nil && cause == nil {
		j.prover.Speak(cmp.Or(r.Summary, text.Count(len(r.Changed), "file")+" changed") + ". Verdict: " + string(r.Verdict) + ".")
	}
	return cmp.Or(cause, err, j.session.Record(append(events, receipt.Event.New(r))...))
}
