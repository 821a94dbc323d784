package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/delegate"
	"github.com/reeve/reeve/internal/work/intake"
)

// longestReport is how much of an agent's last words is passed on.
const longestReport = 16 << 10

// delegate has the step's agent do a round. An escalation gives each round to a
// fresh agent; the other patterns go on with the same one.
func (a *attempt) delegate(ctx context.Context, feedback string) (string, error) {
	s := a.task.Step
	req := delegate.Request{Agent: s.Agent, Category: s.Category, Input: session.Input{Model: chat.ParseModel(a.model), Confine: a.confine}}
	if s.Pattern == plan.Escalation {
		req.Agent, a.builder = tiers()[a.Rounds-1], ""
		a.note("goes to %s", req.Agent)
	} else if s.Category == "" {
		req.Agent = cmp.Or(s.Agent, usualAgent)
	}
	if req.Resume, req.Prompt = a.builder, feedback; a.builder == "" {
		req.Prompt, req.Timing = strings.TrimSpace(a.brief()+feedback), s.Timing
		req.Input.Prepare = append(req.Input.Prepare, a.attachContext)
	}
	task, err := a.crew().Run(ctx, a.host.scope, req)
	a.builder = task.ID
	return text.Head(task.Result, longestReport), err
}

// accounted starts a step's agents, and keeps their account.
type accounted struct {
	host    *Host
	task    Task
	account *plan.Account
	name    string
}

func (a *attempt) crew() accounted {
	return accounted{a.host, a.task, &a.Account, strings.TrimSpace(a.task.Step.ID + " " + a.Label)}
}

// Run implements [proof.Crew].
func (c accounted) Run(ctx context.Context, parent *tool.Scope, req delegate.Request) (api.Task, error) {
	req.Description, req.Planned = c.name, !c.task.Terms.ByModel
	task, err := c.host.runner.Crew.Run(ctx, parent, req)
	if task.ID == "" {
		return task, err
	}
	spent := plan.Account{Usage: task.Usage, Cost: task.Cost, Sessions: []string{task.ID}}
	events, _ := c.host.runner.Runtime.Store.Events(task.ID, string(chat.RefusalEvent)) // the audit log has them too
	for _, e := range events {
		refusal, _ := chat.RefusalEvent.Of(e)
		spent.Denied = append(spent.Denied, refusal)
	}
	c.account.Add(spent)
	return task, err
}

// attachContext adds the context files that exist and that the agent may plainly
// read. The brief names the others, which may be globs, or files still to be written.
func (a *attempt) attachContext(ctx context.Context, s *tool.Scope, m *chat.Message) error {
	for _, path := range a.task.Step.Context {
		if _, err := s.Workspace.Peek(path, 1); err == nil {
			_ = intake.Attach(ctx, s, m, path) // a binary file, say, which the agent can still look into
		}
	}
	return context.Cause(ctx)
}

// sections writes a prompt under headings, leaving out those with nothing to say.
type sections struct{ strings.Builder }

func (b *sections) add(heading, body string) {
	if body = strings.TrimSpace(body); body != "" {
		fmt.Fprintf(b, "## %s\n%s\n\n", heading, body)
	}
}

func bullets[T any](items []T) string {
	var b strings.Builder
	for _, item := range items {
		fmt.Fprintf(&b, "- %v\n", item)
	}
	return b.String()
}

// brief is all that a step's agent is told: nothing of the plan but its direct blockers.
func (a *attempt) brief() string {
	s := a.task.Step
	var b sections
	b.add("Task", s.Prompt)
	b.add("Your approach", a.approach)
	b.add("True when you are done", s.State)
	b.add("Checks that reeve will run", bullets(a.checks))
	if s.Pattern == plan.TDD {
		b.add("How the checks fail now", plan.ListEvidence(slices.DeleteFunc(slices.Clone(a.Evidence), func(e check.Evidence) bool { return e.Passed })))
	}
	b.add("Constraints", bullets(s.Constraints))
	b.add("Files that you may not change", bullets(slices.Concat(a.task.Terms.Protect, s.Protect)))
	b.add("Context", bullets(s.Context))
	b.add("Reports of the steps that yours builds on", credit(a.task.Reports))
	how := a.ownCopy() + " End with a short report for whoever builds on your work."
	if len(a.task.Reports) > 1 {
		how += " In it, say what you took from each of those steps, by its id."
	}
	if a.task.Attempt > 1 {
		how += " " + afterConflict
	}
	b.add("Where you work", how)
	return b.String()
}

// ownCopy tells an agent where it works.
func (a *attempt) ownCopy() string {
	return strings.TrimSpace("Your working folder holds your own copy of the project, with its installed dependencies but without its git history. " +
		"Use relative paths. When you finish, reeve runs the checks, and merges your changes if they pass. If something that you cannot mend stops you, " +
		"say what it is and end with the line \"Status: blocked\". " + a.bench.limits())
}

const afterConflict = "An earlier attempt conflicted with changes that were made meanwhile, and is gone. This copy has those changes: keep them."

// credit quotes reports under their steps' names.
func credit(reports []Report) string {
	var b strings.Builder
	for _, r := range reports {
		fmt.Fprintf(&b, "<report step=%q>\n%s\n</report>\n", r.Step, text.Head(r.Text, longestReport))
	}
	return b.String()
}

// feedback tells the next round what failed in this one.
func (a *attempt) feedback() string {
	var b sections
	b.add("Protected files that reeve put back before the checks", bullets(a.restored))
	if a.task.Step.Pattern == plan.Escalation {
		b.add("What failed for the agent before you", plan.ListEvidence(a.Evidence)+"\nIts changes are still in your copy. Keep, mend or replace them.")
		return b.String()
	}
	advice := "Say what the cause is and what you will do differently, then do it."
	if slices.Contains(a.tried, a.Tree) {
		advice = "The files are as they were before, or as a failed attempt had them, so that attempt was wasted. " + advice
	}
	b.add("Not done yet", fmt.Sprintf("%s\n%s You have %s left.", plan.ListEvidence(a.Evidence), advice, text.Count(a.rounds-a.Rounds, "attempt")))
	return b.String()
}
