package proof

import (
	"context"
	"slices"
	"time"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// RecheckOptions say how a receipt's checks run again.
type RecheckOptions struct {
	// Own says that this installation made the receipt, so the user need not be
	// asked again about their own commands. A deny still holds.
	Own     bool
	Timeout time.Duration
	Omit    []string // files that were not in the tree, such as a copy of the receipt
	Watch   func(receipt.Progress)
}

// Recheck runs a receipt's checks on the tree as it is now and, where it can put
// the starting tree together, the experiments too.
func (p *Prover) Recheck(ctx context.Context, r *receipt.Receipt, o RecheckOptions) (receipt.Rechecked, error) {
	w, err := p.Runtime.View("")
	if err != nil {
		return receipt.Rechecked{}, err
	}
	t := p.Runtime.Undo.Tree()
	x := Examiner{Runner: checker.Runner{Workspace: w.During("bash", ""), Timeout: o.Timeout}, Tree: t, Volatile: r.Volatile}
	x.Watch = o.Watch
	if r.File != "" {
		x.Omit = []string{r.File}
	}
	found, err := x.Snapshot(ctx, nil)
	if err != nil {
		return receipt.Rechecked{}, err
	}
	done := receipt.Rechecked{Passed: true, Tree: x.Fingerprint(found), Criteria: []receipt.Criterion{}, Skipped: []string{}}
	done.SameTree = r.Tree == done.Tree || r.Tree == found.Fingerprint(slices.Concat(x.Volatile, x.Omit, o.Omit)...)
	denied := func(k check.Check) bool {
		return k.Run != "" && w.Rights().Judge(policy.Request{Key: "bash", Tool: "bash", Target: k.Run, Dir: w.Dir()}).Action == config.Deny
	}
	var criteria []*receipt.Criterion
	var owners []receipt.Owner
	for _, c := range r.Criteria {
		if c.Status == receipt.Dropped {
			continue
		}
		runnable := slices.DeleteFunc(slices.Clone(c.Checks), func(k check.Check) bool { return k.Judge != "" })
		if len(runnable) == 0 || len(runnable) < len(c.Checks) {
			done.Skipped = append(done.Skipped, c.ID)
		}
		if c.Checks = runnable; len(runnable) == 0 {
			continue
		}
		if owners = append(owners, c.Owner); !o.Own || slices.ContainsFunc(c.Checks, denied) {
			c.Owner = receipt.Model // whose checks pass the gate
		}
		criteria = append(criteria, &c)
	}
	if err := x.examine(ctx, criteria, found, nil); err != nil {
		return done, err
	}
	gated := false
	for i, c := range criteria {
		gated = gated || c.Owner != owners[i]
		c.Owner = owners[i]
		done.Criteria, done.Passed = append(done.Criteria, *c), done.Passed && c.Status.Holds()
	}
	if !done.Passed {
		return done, nil
	}
	return done, p.repeat(ctx, &done, &x, r, o, gated)
}

// repeat runs the experiments again. The receipt holds only if they bear it out.
func (p *Prover) repeat(ctx context.Context, done *receipt.Rechecked, x *Examiner, r *receipt.Receipt, o RecheckOptions, gated bool) error {
	if r.Start == nil {
		done.NotRepeated = "the receipt has none"
		return nil
	}
	w := x.Runner.Workspace
	omit := slices.Concat(r.Volatile, x.Omit)
	changes, err := experiment.Since(ctx, w.Root(), r.Start, x.Left, omit)
	if err != nil && len(o.Omit) > 0 { // the receipt's own file may or may not have been there at the start
		changes, err = experiment.Since(ctx, w.Root(), r.Start, x.Left, append(omit, o.Omit...))
	}
	if err != nil {
		done.NotRepeated = err.Error()
		return context.Cause(ctx)
	}
	work := experiment.Work{
		Changes: changes, Content: experiment.OrCommitted(ctx, p.Runtime.Undo.Content, w.Root(), r.Start.Commit, x.Left),
		Gated: gated, TestGlobs: w.Config().Algorithm.Tests, MayChange: r.MayChangeTests,
	}
	for _, c := range changes {
		if !c.Before.Exists() {
			continue
		}
		if _, err := work.Content(c.Before); err != nil {
			done.NotRepeated = "the starting content of " + c.Path + " is not to be had here"
			return context.Cause(ctx)
		}
	}
	again := receipt.Receipt{Criteria: done.Criteria}
	if err := x.Conclude(ctx, &again, work, r.Start.Commit); err != nil {
		return err
	}
	done.Verdict, done.Reasons, done.Experiments = again.Verdict, again.Reasons, again.Experiments
	// A copy can show less than a view at the project's path did, and that is no fault of the receipt's.
	// Nor is a lower verdict on another tree.
	copied := slices.ContainsFunc(again.Experiments, func(e receipt.Experiment) bool {
		return slices.ContainsFunc(e.Runs, func(run receipt.Run) bool { return run.Copy })
	})
	done.Passed = again.Verdict != receipt.Failed && (copied || !done.SameTree || !again.Verdict.Below(r.Verdict))
	return nil
}
