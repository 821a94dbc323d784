package proof

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/checker"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/tree/history"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// ProveOptions say what [Prover.Prove] judges.
type ProveOptions struct {
	receipt.Options
	// Base is the git ref whose merge base with HEAD is the starting tree. Empty means HEAD.
	Base  string
	Watch func(receipt.Progress)
}

// Prove judges the difference between a commit and the working tree, with no
// model. It runs the options' checks and those of the settings.
func (p *Prover) Prove(ctx context.Context, o ProveOptions) (*receipt.Receipt, error) {
	for _, c := range p.Checks {
		if !slices.Contains(o.Checks, c) && c.Judge == "" {
			o.Checks = append(o.Checks, c)
		}
	}
	if len(o.Checks) == 0 {
		return nil, api.Usagef("there is no check to run; give one, as in --check 'go test ./...', or save one with `reeve init`")
	}
	w, err := p.Runtime.View("")
	if err != nil {
		return nil, err
	}
	t := p.Runtime.Undo.Tree()
	settings, root := w.Config().Algorithm, w.Root()
	w = w.With(w.Rights().Protect(slices.Concat(settings.Protect, o.Protect))).During("bash", "")
	r := &receipt.Receipt{File: ReceiptIn(o.Options, root), Require: o.Require}
	x := Examiner{Runner: checker.Runner{Workspace: w, Timeout: o.CheckTimeout}, Tree: t, Omit: []string{r.File}}
	x.Watch = o.Watch
	found, err := x.Snapshot(ctx, nil)
	if err != nil {
		return nil, err
	}
	// A base that is wrong is reported before any check is paid for.
	base, err := history.Since(ctx, root, o.Base, found)
	if err != nil {
		return nil, api.Usage(err)
	}
	var criteria []*receipt.Criterion
	for i, c := range o.Checks {
		criteria = append(criteria, UserCriterion(i+1, c))
	}
	if err := x.examine(ctx, criteria, found, nil); err != nil {
		return nil, err
	}
	if x.Left.Fingerprint() != found.Fingerprint() {
		if base, err = history.Since(ctx, root, o.Base, x.Left); err != nil {
			return nil, err
		}
	}
	if len(base.Uncompared) > 0 {
		r.Reasons = append(r.Reasons, "submodules lack their old commit, so their changes are unknown; fetch it: "+receipt.Few(base.Uncompared))
	}
	for _, c := range criteria {
		r.Criteria = append(r.Criteria, *c)
	}
	work := experiment.Work{
		Changes: base.Changes, Content: base.Content, TestGlobs: settings.Tests,
		MayChange: slices.Concat(settings.MayChangeTests, o.MayChangeTests),
	}
	if err := x.Conclude(ctx, r, work, base.Commit); err != nil {
		return nil, err
	}
	return r, nil
}

// Conclude decides a receipt whose criteria have just been examined, after the
// experiments if they all hold. Work needs only its changes, their content and its
// globs. Commit, which may be empty, is the one that the starting tree was at.
func (x *Examiner) Conclude(ctx context.Context, r *receipt.Receipt, work experiment.Work, commit string) (err error) {
	work.Runner, work.Files, work.Volatile = x.Runner, x.Left, x.Volatile
	work.Changes = slices.DeleteFunc(slices.Clone(work.Changes), func(c tree.Change) bool { return slices.Contains(x.Omit, c.Path) })
	failed := false
	for _, c := range r.Criteria {
		failed = failed || c.Status == receipt.Fails
		if c.Owner == receipt.User {
			work.Checks = append(work.Checks, c.Checks...)
		}
	}
	r.Tree, r.Volatile, r.Flaky = x.Fingerprint(x.Left), x.Volatile, x.Flaky()
	if w := x.Runner.Workspace; w.Dir() != w.Root() {
		r.Dir, _ = filepath.Rel(w.Root(), w.Dir())
	}
	if !failed {
		if r.Experiments, err = x.Weigh(ctx, work); err != nil {
			return err
		}
	}
	work.Describe(r)
	r.Start, r.MayChangeTests = work.Origin(commit, slices.Concat(x.Volatile, x.Omit)), work.MayChange
	r.Decide()
	return nil
}
