package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/plan"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/text"
	"github.com/reeve/reeve/internal/tool"
	"github.com/reeve/reeve/internal/workspace/worktree"
)

// PlanRequest has a prompt carried out as a plan, in place of a turn of its
// agent. At most one of File, Resume and Tournament is set.
type PlanRequest struct {
	File       string `json:"file,omitempty"`       // a plan file
	Resume     string `json:"resume,omitempty"`     // a run of the prompt's session, from [Engine.FindPlan]
	Tournament int    `json:"tournament,omitempty"` // how many agents attempt the prompt
	// NoMerge keeps the result as a patch. By itself, it has one agent attempt the prompt.
	NoMerge bool `json:"noMerge,omitempty"`
}

func (e *Engine) wirePlans() error {
	e.plans = &plan.Runner{Runtime: e.rt, Crew: e.crew, Approve: e.approveStep, Attach: attach}
	e.crew.Isolator = e.plans.Isolate
	// It closes after the crew, whose background tasks may still be using it.
	e.closers = slices.Insert(e.closers, 0, e.plans.Close)
	e.addTools(e.plans.Dispatch())
	e.preparers = append(e.preparers, e.preparePlan)
	e.collectors = append(e.collectors, func(ctx context.Context, dryRun bool) (notes []string, err error) {
		n, err := worktree.Collect(ctx, e.Config.Paths.Data, e.Config.Env, dryRun)
		if n > 0 {
			notes = append(notes, text.Count(n, "abandoned worktree")+"; what was changed there is kept as a patch")
		}
		return notes, err
	})
	return nil
}

// LoadPlan reads and checks a plan file.
func (e *Engine) LoadPlan(ctx context.Context, path string) (*plan.Plan, error) {
	return plan.Load(e.Config.Paths.Abs(e.Config.Paths.Dir, path), e.plans.Names(ctx))
}

func (e *Engine) preparePlan(ctx context.Context, p *Prompt, in *session.Input) (err error) {
	if p.Plan == (PlanRequest{}) {
		return nil
	}
	if p.Schema != nil || p.Command != "" || len(p.Media) > 0 {
		return Usagef("a plan or a tournament takes no output schema, slash command or pasted image")
	}
	var run *plan.Run
	var todo *plan.Plan
	switch {
	case p.Plan.Resume != "":
		if run, err = e.stoppedPlan(p); err == nil {
			in.Message = chat.NewMessage(chat.User, chat.Text("Resume the plan "+run.ID))
		}
	case p.Plan.File != "":
		if todo, err = e.LoadPlan(ctx, p.Plan.File); err == nil {
			todo.Terms = e.planTerms(p)
			in.Message = chat.NewMessage(chat.User, chat.Text("Plan: "+cmp.Or(todo.Goal, p.Plan.File)))
		}
	default:
		todo, err = e.promptPlan(ctx, p, in)
	}
	in.Instead = func(ctx context.Context, scope *tool.Scope) error { return e.hostPlan(ctx, scope, p, todo, run) }
	return err
}

func (e *Engine) stoppedPlan(p *Prompt) (*plan.Run, error) {
	runs, err := e.Plans(p.Session)
	run := runs.Find(p.Plan.Resume)
	switch {
	case err != nil:
		return nil, err
	case run == nil:
		return nil, Usagef("session %s has no plan %s", p.Session, p.Plan.Resume)
	case p.Plan.NoMerge && !run.Plan.NoMerge:
		return nil, Usagef("this plan began by merging its steps, so it cannot go on with --no-merge")
	}
	more := e.planTerms(p)
	for _, c := range more.Checks {
		if !slices.Contains(run.Plan.Checks, c) {
			run.Plan.Checks = append(run.Plan.Checks, c)
		}
	}
	run.Plan.Protect, run.Plan.CheckTimeout = append(run.Plan.Protect, more.Protect...), cmp.Or(more.CheckTimeout, run.Plan.CheckTimeout)
	return run, nil
}

// promptPlan makes a prompt into a plan of one step.
func (e *Engine) promptPlan(ctx context.Context, p *Prompt, in *session.Input) (*plan.Plan, error) {
	terms := e.planTerms(p)
	step := plan.Step{ID: "job", Prompt: p.Text, Context: p.Files, Checks: terms.Checks, Agent: p.Agent}
	switch n := p.Plan.Tournament; {
	case n == 0:
	case n < 1 || n > plan.MaxCandidates:
		return nil, Usagef("a tournament has 1 to %d candidates, not %d", plan.MaxCandidates, n)
	case len(step.Checks) == 0:
		return nil, Usagef("a tournament needs a check to decide it; add --check 'go test ./...', or set algorithm.checks")
	default:
		step.Pattern, step.Candidates = plan.Tournament, n
	}
	in.Agent = nil // a named agent does the step, and the usual one hosts it
	todo, err := plan.Compile(plan.File{Goal: text.Line(p.Text, 200), Steps: []plan.Step{step}}, e.plans.Names(ctx))
	if err == nil {
		todo.Terms, todo.Warnings = terms, nil
	}
	return todo, err
}

func (e *Engine) hostPlan(ctx context.Context, scope *tool.Scope, p *Prompt, todo *plan.Plan, run *plan.Run) error {
	h, err := e.plans.Host(ctx, scope)
	if err == nil && run == nil {
		for _, warning := range todo.Warnings {
			scope.Publish(chat.NoticeEvent.New(warning))
		}
		run, err = h.Begin(ctx, todo)
	}
	if err != nil {
		return err
	}
	if err := h.Run(ctx, run); err != nil {
		return err
	}
	return e.concludePlan(ctx, scope, p, h, run)
}

// concludePlan logs a plan's summary and its receipt.
func (e *Engine) concludePlan(ctx context.Context, scope *tool.Scope, p *Prompt, h *plan.Host, run *plan.Run) error {
	judged, err := h.Conclude(ctx, run, p.Proof.omitted()...)
	if err != nil {
		return err
	}
	said := chat.NewMessage(chat.Assistant, chat.Text(run.Summary(false)))
	said.Agent, said.Model, said.Finish, said.End = scope.Agent.Name, scope.Model.Ref, chat.FinishStop, said.Start
	if err := e.rt.Live(scope.SessionID).Record(chat.MessageEvent.New(said)); err != nil {
		return err
	}
	return errors.Join(e.issue(scope, p, judged), run.Broken())
}

func (e *Engine) approveStep(ctx context.Context, s *tool.Scope, question, evidence string) error {
	if e.options.Yes {
		return nil
	}
	if !e.options.Interactive {
		return errors.New("it needs approval, and nobody could be asked; give it with: reeve plan resume --yes")
	}
	answer := e.ask(ctx, chat.Ask{Session: s.SessionID, Agent: s.Agent.Name, Approval: &chat.Approval{
		Tool: "plan", Key: "plan", Targets: []string{question}, Preview: evidence, Rule: "the step has approve: true",
	}})
	if answer.Reply == chat.Reject {
		return errors.New(strings.TrimSuffix("it was not approved: "+answer.Message, ": "))
	}
	return nil
}

// Plans returns the plans that a session has run, oldest first, as far as each has come.
func (e *Engine) Plans(sessionID string) (runs plan.Runs, err error) {
	err = e.store.Walk(sessionID, runs.Apply)
	return runs, err
}

// FindPlan returns the run with this id, or the last of the session with this
// id. With "", it is the project's latest.
func (e *Engine) FindPlan(id string) (*plan.Run, error) {
	sessions, err := e.Sessions(0, id != "")
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		if strings.HasPrefix(id, "ses") && s.ID != id {
			continue
		}
		if starts, err := e.store.Events(s.ID, string(plan.RunEvent)); err != nil || len(starts) == 0 {
			continue
		}
		runs, err := e.Plans(s.ID)
		if err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(runs) {
			if id == "" || id == s.ID || id == run.ID {
				run.Session = s.ID // a fork's runs name the original
				return run, nil
			}
		}
	}
	return nil, &UsageError{fmt.Errorf("this project has no plan %s; start one with: reeve plan run FILE", cmp.Or(id, "to resume"))}
}
