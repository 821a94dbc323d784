package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/guard/policy"
	"github.com/reeve/reeve/internal/work/proof/experiment"
)

// ChildTools is a [tool.Source] of criteria and verify, for the subagents that may
// change a job's tree. One in a worktree has the checks of its step instead.
func (p *Prover) ChildTools(_ context.Context, s *tool.Scope) []*tool.Tool {
	w := s.Workspace
	if top := p.job(s.PromptID); s.Level == 1 || top == nil || top.Mode == receipt.Off || w.Root() != p.Runtime.Config.Paths.Root || !w.Rights().Offers("edit", policy.Edit) {
		return nil
	}
	p.offering.Do(func() { p.childTools = criteriaTools(false, p.childJob) })
	return p.childTools
}

// childJob returns a subagent's own job, which begins with its first use of the tools.
func (p *Prover) childJob(s *tool.Scope) *Case {
	if j := p.job(s.SessionID); j != nil {
		return j
	}
	top := p.job(s.PromptID) // which outlasts its agents
	j := &Case{
		Options: receipt.Options{Mode: receipt.Auto, CheckTimeout: top.CheckTimeout}, prover: p, top: top, session: p.Runtime.Live(s.SessionID),
		prompt: top.prompt, began: top.began, acted: true, examiner: Examiner{Tree: p.Runtime.Undo.Tree()},
	}
	j.starts = map[check.Check]experiment.Trial{}
	p.jobs.Store(s.SessionID, j)
	return j
}

// handOver ends a subagent's job. Unless the agent was stopped, the top job then answers for its criteria.
func (j *Case) handOver(cause error) error {
	j.prover.jobs.Delete(j.session.ID)
	list := j.checklist()
	for _, c := range list.Criteria {
		if c.BlockedBy = nil; cause == nil && (c.Forfeited() || len(c.Checks) > 0 && c.Status != receipt.Dropped) {
			j.top.adopt(&c)
		}
	}
	list.Open = false
	return j.session.Record(receipt.ChecklistEvent.New(list))
}

// Adopt makes checks that a model wrote for another tool a criterion of the
// prompt's job, from when the agent next tries to finish. Any goroutine may call it.
func (p *Prover) Adopt(prompt, id, state string, checks []check.Check) {
	if j := p.job(prompt); j != nil && j.Mode != receipt.Off && len(checks) > 0 {
		j.adopt(&receipt.Criterion{ID: id, State: state, Owner: receipt.Model, Checks: checks})
	}
}

func (j *Case) adopt(c *receipt.Criterion) {
	reset(c)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.adopted = append(j.adopted, c)
}

// takeAdopted adds the criteria that wait. None replaces one that the job has.
func (j *Case) takeAdopted(ctx context.Context) error {
	j.mu.Lock()
	waiting := j.adopted
	j.adopted = nil
	for _, c := range waiting {
		if !c.Forfeited() && slices.ContainsFunc(j.criteria, func(known *receipt.Criterion) bool { return slices.Equal(known.Checks, c.Checks) }) {
			continue
		}
		for id, n := c.ID, 2; j.find(c.ID) != nil; n++ {
			c.ID = fmt.Sprint(id, "-", n)
		}
		j.criteria = append(j.criteria, c)
	}
	j.mu.Unlock()
	if len(waiting) == 0 {
		return nil
	}
	return j.track(ctx)
}
