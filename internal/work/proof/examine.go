package proof

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// Examiner runs the checks of criteria on one tree, and remembers enough to
// tell volatile files and flaky checks. It is for one goroutine at a time.
type Examiner struct {
	Runner checker.Runner
	Tree   *tree.Tree
	// Omit lists files that fingerprints leave out, beside the volatile ones.
	Omit []string
	// Lab runs the experiments. Its Watch is told of the examiner's own runs too.
	experiment.Lab
	// Locked keeps the checks from changing the tree, by running them in a view.
	Locked bool

	// Volatile lists the files that changed on two runs of the checks in a row.
	Volatile []string
	// Left is the tree as the latest examination left it.
	Left *tree.Snapshot

	// untouched, if set, may tell without a look that the checks have left the tree as they found it.
	untouched func(found *tree.Snapshot) bool
	looks     atomic.Int32 // how many snapshots have been taken
	history   []trial
	latest    map[check.Check]check.Evidence // from the latest examination
}

// trial is one run of a check.
type trial struct {
	check    check.Check
	on       *tree.Snapshot
	evidence check.Evidence
}

// maxFiles keeps a job that was started in the wrong folder from hashing a whole disk.
const maxFiles = 2_000_000

// Snapshot records the tree, covering the files of since even if they are now ignored.
func (x *Examiner) Snapshot(ctx context.Context, since *tree.Snapshot) (*tree.Snapshot, error) {
	x.looks.Add(1)
	s, err := x.Tree.Snapshot(ctx, tree.SnapshotOptions{Since: since, MaxFiles: maxFiles})
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("cannot fingerprint the project: %w", err)
	}
	return s, err
}

// Fingerprint is that of a snapshot without the volatile and omitted files.
func (x *Examiner) Fingerprint(s *tree.Snapshot) string {
	return s.Fingerprint(slices.Concat(x.Volatile, x.Omit)...)
}

// Examine runs every check of the criteria, and sets their evidence and status.
// Checks that change the tree run once more, so that the evidence is about the
// tree that they leave.
func (x *Examiner) Examine(ctx context.Context, criteria []*receipt.Criterion) error {
	before, err := x.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	return x.examine(ctx, criteria, before, nil)
}

// Weigh runs the experiments for work whose checks have just passed an examination.
func (x *Examiner) Weigh(ctx context.Context, work experiment.Work) ([]receipt.Experiment, error) {
	return x.Lab.Weigh(ctx, work, func(c check.Check) check.Evidence { return x.latest[c] })
}

// examine spares a model's check that has passed on this very tree, if spare says so.
func (x *Examiner) examine(ctx context.Context, criteria []*receipt.Criterion, before *tree.Snapshot, spare func(check.Check) bool) error {
	x.Forget()
	results, after, err := x.pass(ctx, criteria, before, spare)
	if err == nil && x.Fingerprint(after) != x.Fingerprint(before) {
		before = after
		if results, after, err = x.pass(ctx, criteria, before, nil); err == nil {
			x.noteVolatile(tree.Diff(before, after))
		}
	}
	if err != nil {
		return err
	}
	x.Left, x.latest = after, results
	fingerprint := x.Fingerprint(after)
	for _, c := range criteria {
		if len(c.Checks) > 0 {
			x.grade(c, results, fingerprint)
		}
	}
	return nil
}

// Baseline runs the checks of new criteria once, to learn how they start out.
func (x *Examiner) Baseline(ctx context.Context, criteria []*receipt.Criterion) error {
	before, err := x.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	results, _, err := x.pass(ctx, criteria, before, nil)
	for _, c := range criteria {
		if err == nil && len(c.Checks) > 0 {
			x.grade(c, results, x.Fingerprint(before))
			c.Baseline = c.Status
		}
	}
	return err
}

// pass runs each distinct check once. The user's go last: a model's check is a
// command like any other, and must not get to change the tree behind them.
func (x *Examiner) pass(
	ctx context.Context, criteria []*receipt.Criterion, on *tree.Snapshot, spare func(check.Check) bool,
) (map[check.Check]check.Evidence, *tree.Snapshot, error) {
	var users, models []check.Check
	for _, c := range criteria {
		if c.Owner == receipt.User {
			users = append(users, c.Checks...)
		} else {
			models = append(models, c.Checks...)
		}
	}
	models = slices.DeleteFunc(models, func(c check.Check) bool { return slices.Contains(users, c) })
	runner := x.Runner
	if x.Locked {
		v, err := runner.Workspace.View(ctx, on, nil)
		if err != nil {
			return nil, nil, err
		}
		defer v.Close() // what it cannot delete goes with the next sweep
		runner.Workspace = runner.Workspace.Through(v)
	}
	results := map[check.Check]check.Evidence{}
	for i, c := range slices.Concat(models, users) {
		if _, done := results[c]; done {
			continue
		}
		if i < len(models) && spare != nil && spare(c) {
			if evidence := x.lastRun(c, on); evidence.Passed {
				results[c] = evidence
				continue
			}
		}
		x.watch(receipt.Progress{Check: c.String()})
		evidence, err := runner.Run(ctx, c, i >= len(models))
		if x.watch(receipt.Progress{Check: c.String(), Evidence: &evidence}); err != nil {
			return nil, nil, err
		}
		if results[c] = evidence; c.Run == "" || evidence.Exit != nil { // a refusal says nothing of the tree
			x.history = append(x.history, trial{c, on, evidence})
		}
	}
	if x.untouched != nil && x.untouched(on) {
		return results, on, nil
	}
	after, err := x.Snapshot(ctx, nil)
	return results, after, err
}

// lastRun returns the evidence of a check's last run, if that was on the same tree.
func (x *Examiner) lastRun(c check.Check, on *tree.Snapshot) check.Evidence {
	for _, t := range slices.Backward(x.history) {
		if t.check == c && t.on.Fingerprint() == on.Fingerprint() {
			return t.evidence
		} else if t.check == c {
			break
		}
	}
	return check.Evidence{}
}

func (x *Examiner) watch(p receipt.Progress) {
	if x.Watch != nil {
		x.Watch(p)
	}
}

func (x *Examiner) noteVolatile(changes []tree.Change) {
	volatile := slices.Concat(x.Volatile, tree.Paths(changes))
	slices.Sort(volatile)
	x.Volatile = slices.Compact(volatile)
}

func (x *Examiner) grade(c *receipt.Criterion, results map[check.Check]check.Evidence, fingerprint string) {
	c.Status, c.Evidence = receipt.Passed, nil
	for _, k := range c.Checks {
		evidence := results[k]
		evidence.Tree = fingerprint
		c.Evidence = append(c.Evidence, evidence)
		switch {
		case !evidence.Passed || c.Forfeited():
			c.Status = receipt.Fails
		case c.Status == receipt.Fails:
		case x.flaky(k, fingerprint):
			c.Status = receipt.Flaky
		case k.Judge != "" && c.Status == receipt.Passed:
			c.Status = receipt.Attested
		}
	}
}

// flaky reports whether a check has both failed and passed on the tree with this fingerprint.
func (x *Examiner) flaky(c check.Check, fingerprint string) bool {
	ended := func(passed bool) bool {
		return slices.ContainsFunc(x.history, func(t trial) bool {
			return t.check == c && t.evidence.Passed == passed && x.Fingerprint(t.on) == fingerprint
		})
	}
	return ended(false) && ended(true)
}

// Flaky names the checks that have both failed and passed on the tree as it was left.
func (x *Examiner) Flaky() (names []string) {
	fingerprint := x.Fingerprint(x.Left)
	for _, t := range x.history {
		if name := t.check.String(); !t.evidence.Passed && !slices.Contains(names, name) && x.flaky(t.check, fingerprint) {
			names = append(names, name)
		}
	}
	return names
}
