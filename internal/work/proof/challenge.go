package proof

import (
	"cmp"
	"context"
	_ "embed" // the brief
	"fmt"
	"strings"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/proof/experiment"
	"github.com/reeve/reeve/internal/workspace"
)

//go:embed challenge.md
var challengeBrief string

// longestTask is how much of the user's words a challenger is given.
const longestTask = 32 << 10

// challenge has a fresh agent try, once in a job, to write a test that the task
// implies and the code fails. It is due when nothing else is wrong with the work.
func (j *Case) challenge(ctx context.Context) error {
	if !j.Challenge || !j.hasCommand() || j.account.Challenge != nil || !j.weighed || len(j.undermined()) > 0 {
		return nil
	}
	work, err := j.work(ctx, j.examiner.Left)
	if err != nil || len(work.Changes) == 0 {
		return err
	}
	words, err := j.runChallenger(ctx, work)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	j.mu.Lock()
	j.acted = false // the challenger's calls did not reach the project
	j.mu.Unlock()
	j.account.Challenge = &receipt.Challenge{Outcome: receipt.NoChallenge, Note: text.Line(j.rights.Mask(words), 600)}
	if err != nil {
		j.account.Challenge.Note = text.Line(j.rights.Mask(err.Error()), 300)
		return nil
	}
	j.challengeTest.Try(ctx, &j.examiner.Lab, work, j.account.Challenge)
	return context.Cause(ctx)
}

// runChallenger keeps the tests that the challenger writes, and returns its last words.
func (j *Case) runChallenger(ctx context.Context, work experiment.Work) (words string, err error) {
	var commands []string
	for _, c := range work.Commands() {
		commands = append(commands, "- "+c.String())
	}
	changed := tree.Paths(work.Changes)
	draft, err := j.scope.Workspace.Draft(ctx, work.Files)
	if err != nil {
		return "", err
	}
	defer draft.Close() // what it cannot delete goes with the next sweep
	brief := fmt.Sprintf("%s\n## The checks\n%s\n\n## The task\n%s\n\n## The change\n<diff>\n%s</diff>",
		challengeBrief, strings.Join(commands, "\n"), j.task(), work.Diff(changed))
	task, err := j.prover.Crew.Run(ctx, new(j.scope), delegate.Request{
		Description: "Challenge the change", Prompt: j.rights.Mask(brief), Planned: true,
		Input: session.Input{Confine: func(w *workspace.Workspace) *workspace.Workspace { return w.Through(draft) }},
	})
	var harvestErr error
	j.challengeTest, harvestErr = work.Harvest(ctx, draft.Root())
	if j.challengeTest.Empty() {
		return task.Result, cmp.Or(harvestErr, err)
	}
	return task.Result, nil // a test is worth trying, however its author ended
}

// task returns the user's words since the job, or the work that it carries on, began.
func (j *Case) task() string {
	prompts := j.scope.Log.Prompts()
	first := len(prompts) - 1
	for i, m := range prompts {
		if m.ID == j.prompt || len(j.earlier) > 0 && m.ID == j.earlier[0] {
			first = min(first, i)
		}
	}
	var words []string
	for _, m := range prompts[max(first, 0):] {
		if len(m.Parts) > 0 {
			words = append(words, m.Parts[0].Text)
		}
	}
	return text.Head(strings.Join(words, "\n\n"), longestTask)
}

// retryChallenge runs the challenger's test again on code that has changed since.
func (j *Case) retryChallenge(ctx context.Context, work experiment.Work) {
	if j.account.Challenge.Outcome != receipt.NoChallenge {
		j.challengeTest.Try(ctx, &j.examiner.Lab, work, j.account.Challenge)
	}
}

// openChallenge tells the author of a challenger's test that its code fails.
func (j *Case) openChallenge() string {
	c := j.account.Challenge
	if c == nil || c.Outcome != receipt.OpenFault || !j.weighed {
		return ""
	}
	return fmt.Sprintf("A fresh agent wrote a test for the task, and %s fails with it. Its reason, which is only a claim: %s\n"+
		"<diff>\n%s</diff>\n<output>\n%s\n</output>\n"+
		"That test is not in the project, and reeve will run it again. Mend the code, and add the test if it is worth keeping. "+
		"If the task does not imply it, tell the user why.", c.Check, c.Note, c.Diff, c.Output)
}
