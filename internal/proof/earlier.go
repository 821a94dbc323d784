package proof

import (
	"bytes"
	"context"
	"slices"

	"github.com/reeve/reeve/internal/proof/receipt"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/workspace"
	"github.com/reeve/reeve/internal/workspace/tree"
)

// prompts lists the session's prompts, oldest first.
func (j *Job) prompts() (ids []string) {
	for _, prompt := range session.PromptEvent.All(j.scope.Log) {
		ids = append(ids, prompt.ID)
	}
	return ids
}

// inspectEarlier adds to a receipt the tests that the session's earlier prompts
// changed, so that one prompt cannot weaken what the next is proven by. A change
// that has been committed counts as accepted.
func (j *Job) inspectEarlier(ctx context.Context, r *receipt.Receipt) error {
	const maxReasons = 10
	work := j.work()
	earlier := slices.DeleteFunc(j.prompts(), func(id string) bool { return id == j.prompt })
	if len(work.Checks) == 0 || len(earlier) == 0 {
		return nil
	}
	changes, err := j.changes(ctx, earlier)
	work.Changes = slices.DeleteFunc(changes, func(c tree.Change) bool { return slices.Contains(r.ChangedTests, c.Path) })
	var found receipt.Receipt
	work.Inspect(&found)
	for _, path := range j.uncommitted(ctx, found.ChangedTests) {
		if r.ChangedTests = append(r.ChangedTests, path); len(r.ChangedTests) <= maxReasons {
			r.Reasons = append(r.Reasons, path+": a test or its runner was changed earlier in this session, and that is not committed")
		}
	}
	return err
}

// uncommitted returns the paths that differ from the last commit, or all of them if git cannot tell.
func (j *Job) uncommitted(ctx context.Context, paths []string) []string {
	if len(paths) == 0 {
		return nil
	}
	w := j.prover.Runtime.Project.For(j.rights, nil)
	argv := []string{"git", "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z", "--no-renames", "--ignored", "-uall", "--"}
	out, err := w.Exec(ctx, workspace.Program{Argv: append(argv, paths...), Dir: w.Root(), Confined: true, Analyses: true}, nil)
	if err != nil || out.Exit != 0 {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !bytes.Contains(out.Stdout, []byte(path+"\x00")) })
}
