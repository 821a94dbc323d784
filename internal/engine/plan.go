package engine

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/proof"
)

func (e *Engine) wirePlans() {
	e.plans = &dispatch.Runner{Runtime: e.rt, Crew: e.crew, Approve: e.approveStep, Attach: attach, Keyless: e.options.Keyless}
	e.plans.Adopt = func(prompt, id, state string, checks []check.Check) { e.prover.Adopt(prompt, id, state, checks) }
	e.crew.Isolator = e.plans.Isolate
	// It closes after the crew, whose background tasks may still be using it.
	e.closers = slices.Insert(e.closers, 0, e.plans.Close)
	e.addTools(e.plans.Dispatch())
	e.collectors = append(e.collectors, func(ctx context.Context, dryRun bool) (notes []string, err error) {
		n, err := worktree.Collect(ctx, e.Config.Paths.Data, e.Config.Env, dryRun)
		if n > 0 {
			notes = append(notes, text.Count(n, "abandoned worktree")+"; what was changed there is kept as a patch")
		}
		return notes, err
	})
}

// LoadPlan reads and checks a plan file.
func (e *Engine) LoadPlan(ctx context.Context, path string) (*plan.Plan, error) {
	return dispatch.Load(e.Config.Paths.Abs(e.Config.Paths.Dir, path), e.plans.Names(ctx))
}

// PlanDriver takes a run to where each step has passed, failed or been blocked,
// with the merges made. Nil stands for [dispatch.Host.Run], on this machine.
type PlanDriver func(*dispatch.Host, context.Context, *plan.Run) error

// RunPlan carries out p.Plan with a driver, then checks the result and logs the
// receipt. [Engine.Run] calls it for any prompt that has a plan.
func (e *Engine) RunPlan(ctx context.Context, p api.Prompt, drive PlanDriver) (reply api.Reply, err error) {
	run, words, err := e.requestedPlan(ctx, &p)
	if err != nil {
		return reply, err
	}
	if drive == nil {
		if drive = (*dispatch.Host).Run; run.Away {
			return reply, api.Usagef("this plan is on a fleet, and its result has not landed here; go on with: reeve-fleet resume %s", run.ID)
		}
	}
	p.Text, p.Files = words, nil
	err = e.hostPlan(ctx, p, e.options.Keyless || !run.Plan.NeedsModel(), func(ctx context.Context, h *dispatch.Host) (err error) {
		for _, warning := range run.Plan.Warnings {
			e.Publish(p.Session, chat.NoticeEvent.New(warning))
		}
		if run.ID == "" {
			run, err = h.Begin(ctx, run.Plan)
		} else if !run.Away {
			err = h.Reconsider(ctx, run)
		}
		if err == nil {
			err = drive(h, ctx, run)
		}
		if run != nil && run.ID != "" {
			reply, err = e.concludePlan(ctx, p, h, run, err)
		}
		return err
	})
	return reply, err
}

// HostPlan logs the prompt's text in its session and, in place of a turn of its
// agent, calls work with a host that has that agent's rights and the prompt's limits.
func (e *Engine) HostPlan(ctx context.Context, p api.Prompt, work func(context.Context, *dispatch.Host) error) error {
	return e.hostPlan(ctx, p, false, work)
}

// hostPlan is [Engine.HostPlan] that, if keyless, does without a usable model.
func (e *Engine) hostPlan(ctx context.Context, p api.Prompt, keyless bool, work func(context.Context, *dispatch.Host) error) error {
	in, err := e.input(ctx, &p)
	if err != nil {
		return err
	}
	hosted := func(ctx context.Context, scope *tool.Scope) error {
		h, err := e.plans.Host(ctx, scope)
		if err != nil {
			return err
		}
		return work(ctx, h)
	}
	return e.drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		if keyless {
			return s.DoWithoutModel(ctx, in, hosted)
		}
		return s.Do(ctx, in, hosted)
	})
}

// requestedPlan returns the run to resume, or one that has only its Plan, and the words to log.
func (e *Engine) requestedPlan(ctx context.Context, p *api.Prompt) (run *plan.Run, words string, err error) {
	terms := plan.Terms{CheckTimeout: p.Proof.CheckTimeout, NoMerge: p.Plan.NoMerge, Dir: e.Config.Paths.Below(e.Config.Paths.Dir)}
	terms.Add(plan.Terms{Checks: slices.Concat(p.Proof.Checks, e.prover.Checks), Protect: slices.Concat(p.Proof.Protect, e.Config.Algorithm.Protect)})
	terms.MayChangeTests = p.Proof.MayChangeTests
	switch run = new(plan.Run); {
	case p.Schema != nil || p.Command != "" || len(p.Media) > 0:
		err = api.Usagef("a plan or a tournament takes no output schema, slash command or pasted image")
	case p.Proof.Challenge:
		err = api.Usagef("a plan or a tournament takes no --challenge; give a step `pattern: pair` to have a fresh agent judge it")
	case p.Plan.Resume != "":
		run, err = e.stoppedPlan(p)
		words = "Resume the plan " + p.Plan.Resume
	case p.Plan.File != "":
		if run.Plan, err = e.LoadPlan(ctx, p.Plan.File); err == nil {
			words = "Plan: " + cmp.Or(run.Plan.Goal, p.Plan.File)
		}
	default:
		run.Plan, err = e.promptPlan(ctx, p, terms.Checks)
		words, p.Agent = p.Text, "" // a named agent does the step, and the usual one hosts it
	}
	if err == nil {
		run.Plan.Add(terms)
	}
	return run, words, err
}

func (e *Engine) stoppedPlan(p *api.Prompt) (*plan.Run, error) {
	runs, err := e.Plans(p.Session)
	run := runs.Find(p.Plan.Resume)
	switch {
	case err != nil:
		return nil, err
	case run == nil:
		return nil, api.Usagef("session %s has no plan %s", p.Session, p.Plan.Resume)
	case p.Plan.NoMerge && !run.Plan.NoMerge:
		return nil, api.Usagef("this plan began by merging its steps, so it cannot go on with --no-merge")
	}
	return run, e.staysIn(run.Plan.Dir)
}

// promptPlan makes a prompt into a plan of one step.
func (e *Engine) promptPlan(ctx context.Context, p *api.Prompt, checks []check.Check) (*plan.Plan, error) {
	for _, path := range p.Files {
		if _, err := os.Stat(e.Config.Paths.Abs(e.Config.Paths.Dir, path)); err != nil {
			return nil, api.Usagef("cannot attach %s: %w", path, errors.Unwrap(err))
		}
	}
	step := plan.Step{ID: "job", Prompt: p.Text, Context: p.Files, Checks: checks, Agent: p.Agent}
	switch n := p.Plan.Tournament; {
	case n == 0:
	case n < 1 || n > dispatch.MaxCandidates:
		return nil, api.Usagef("a tournament has 1 to %d candidates, not %d", dispatch.MaxCandidates, n)
	case len(step.Checks) == 0:
		return nil, api.Usagef("a tournament needs a check to decide it; add --check 'go test ./...', or set algorithm.checks")
	default:
		step.Pattern, step.Candidates = plan.Tournament, n
	}
	todo, err := dispatch.Compile(dispatch.File{Goal: text.Line(p.Text, 200), Steps: []plan.Step{step}}, e.plans.Names(ctx))
	if err == nil {
		todo.Warnings = nil
	}
	return todo, err
}

// concludePlan logs a plan's summary and its receipt. Cause is what stopped it early, if anything did.
func (e *Engine) concludePlan(ctx context.Context, p api.Prompt, h *dispatch.Host, run *plan.Run, cause error) (_ api.Reply, err error) {
	var judged *receipt.Receipt
	if cause == nil {
		judged, cause = h.Conclude(ctx, run, proof.ReceiptIn(p.Proof, e.Config.Paths.Root))
	}
	if cause != nil {
		if p.Proof.Receipt == "" {
			return api.Reply{}, cause
		}
		judged = h.Unfinished(run, cause) // or an older receipt would stay in the file
	}
	if judged.Require = p.Proof.Require; cmp.Or(p.Proof.Mode, e.Config.Algorithm.Mode) == receipt.Strict && judged.Require == "" {
		judged.Require = receipt.SelfChecked
	}
	s, said := e.rt.Live(p.Session), chat.NewMessage(chat.Assistant, chat.Text(run.Summary(false)))
	said.Agent, said.Model, said.Finish, said.End = s.Info().Agent, s.Info().Model, chat.FinishStop, said.Start
	err = errors.Join(e.Vouch(judged), s.Record(chat.MessageEvent.New(said), receipt.Event.New(judged)), cmp.Or(cause, run.Broken()))
	return api.Reply{Text: said.Text(), Receipt: judged}, err
}

func (e *Engine) approveStep(ctx context.Context, s *tool.Scope, question, evidence string) error {
	approval := &chat.Approval{Tool: "plan", Key: "plan", Targets: []string{question}, Preview: evidence, Rule: "the step has approve: true"}
	if e.options.Yes {
		s.Workspace.Rights().AuditAnswer(approval, true, "--yes")
		return nil
	}
	if !e.interactive() {
		return dispatch.ErrUnanswered
	}
	answer := e.options.Ask(ctx, chat.Ask{Session: s.SessionID, Agent: s.Agent.Name, Approval: approval})
	if ctx.Err() == nil {
		s.Workspace.Rights().AuditAnswer(approval, answer.Reply != chat.Reject, string(answer.Reply))
	}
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
	return nil, api.Usagef("this project has no plan %s; start one with: reeve plan run FILE", cmp.Or(id, "to resume"))
}
