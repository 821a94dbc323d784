package dispatch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/proof"
)

// Driver takes a run to where each step has passed, failed or been blocked,
// with the merges made. Nil stands for [Host.Run], on this machine.
type Driver func(*Host, context.Context, *plan.Run) error

// Run carries out p.Plan with a driver, then checks the result and logs the
// receipt.
func (r *Runner) Run(ctx context.Context, p api.Prompt, drive Driver) (reply api.Reply, err error) {
	run, words, err := r.requestedPlan(ctx, &p)
	if err != nil {
		return reply, err
	}
	if drive == nil {
		if drive = (*Host).Run; run.Away {
			return reply, api.Usagef("this plan is on a fleet, and its result has not landed here; go on with: reeve-fleet resume %s", run.ID)
		}
	}
	p.Text, p.Files = words, nil
	err = r.HostIn(ctx, p, r.Keyless || !run.Plan.NeedsModel(), func(ctx context.Context, h *Host) (err error) {
		for _, warning := range run.Plan.Warnings {
			r.Runtime.Publish(p.Session, chat.NoticeEvent.New(warning))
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
			reply, err = r.concludePlan(ctx, p, h, run, err)
		}
		return err
	})
	return reply, err
}

// HostIn logs the prompt's text in its session and, in place of a turn of its agent, calls work with
// a host that has that agent's rights and the prompt's limits. If keyless, it does without a usable model.
func (r *Runner) HostIn(ctx context.Context, p api.Prompt, keyless bool, work func(context.Context, *Host) error) error {
	in, err := r.Intake.Input(ctx, &p)
	if err != nil {
		return err
	}
	hosted := func(ctx context.Context, scope *tool.Scope) error {
		h, err := r.Host(ctx, scope)
		if err != nil {
			return err
		}
		return work(ctx, h)
	}
	return r.Runtime.Drive(ctx, p.Session, func(ctx context.Context, s *session.Session) error {
		if keyless {
			return s.DoWithoutModel(ctx, in, hosted)
		}
		return s.Do(ctx, in, hosted)
	})
}

// requestedPlan returns the run to resume, or one that has only its Plan, and the words to log.
func (r *Runner) requestedPlan(ctx context.Context, p *api.Prompt) (run *plan.Run, words string, err error) {
	var log chat.Log
	if err := r.Runtime.Store.Walk(p.Session, log.Apply); err != nil {
		return nil, "", err
	}
	terms := plan.Terms{CheckTimeout: p.Proof.CheckTimeout, NoMerge: p.Plan.NoMerge, Dir: r.Runtime.Config.Paths.Below(r.Runtime.Config.Paths.Dir)}
	terms.Add(plan.Terms{Checks: r.Prover.ChecksFor(&log, p.Proof.Checks), Protect: slices.Concat(p.Proof.Protect, r.Runtime.Config.Algorithm.Protect)})
	terms.MayChangeTests = p.Proof.MayChangeTests
	switch run = new(plan.Run); {
	case p.Schema != nil || p.Command != "" || len(p.Media) > 0:
		err = api.Usagef("a plan or a tournament takes no output schema, slash command or pasted image")
	case p.Proof.Challenge:
		err = api.Usagef("a plan or a tournament takes no --challenge; give a step `pattern: pair` to have a fresh agent judge it")
	case p.Plan.Resume != "":
		run, err = r.stoppedPlan(p)
		words = "Resume the plan " + p.Plan.Resume
	case p.Plan.File != "":
		if run.Plan, err = r.Load(ctx, p.Plan.File); err == nil {
			words = "Plan: " + cmp.Or(run.Plan.Goal, p.Plan.File)
		}
	default:
		run.Plan, err = r.promptPlan(ctx, p, terms.Checks)
		words, p.Agent = p.Text, "" // a named agent does the step, and the usual one hosts it
	}
	if err == nil {
		run.Plan.Add(terms)
	}
	return run, words, err
}

func (r *Runner) stoppedPlan(p *api.Prompt) (*plan.Run, error) {
	runs, err := r.Runs(p.Session)
	run := runs.Find(p.Plan.Resume)
	switch {
	case err != nil:
		return nil, err
	case run == nil:
		return nil, api.Usagef("session %s has no plan %s", p.Session, p.Plan.Resume)
	case p.Plan.NoMerge && !run.Plan.NoMerge:
		return nil, api.Usagef("this plan began by merging its steps, so it cannot go on with --no-merge")
	}
	return run, r.Prover.StaysIn(run.Plan.Dir)
}

// promptPlan makes a prompt into a plan of one step.
func (r *Runner) promptPlan(ctx context.Context, p *api.Prompt, checks []check.Check) (*plan.Plan, error) {
	for _, path := range p.Files {
		if _, err := os.Stat(r.Runtime.Config.Paths.Abs(r.Runtime.Config.Paths.Dir, path)); err != nil {
			return nil, api.Usagef("cannot attach %s: %w", path, errors.Unwrap(err))
		}
	}
	step := plan.Step{ID: "job", Prompt: p.Text, Context: p.Files, Checks: checks, Agent: p.Agent}
	switch n := p.Plan.Tournament; {
	case n == 0:
	case n < 1 || n > MaxCandidates:
		return nil, api.Usagef("a tournament has 1 to %d candidates, not %d", MaxCandidates, n)
	case len(step.Checks) == 0:
		return nil, api.Usagef("a tournament needs a check to decide it; add --check 'go test ./...', or set algorithm.checks")
	default:
		step.Pattern, step.Candidates = plan.Tournament, n
	}
	todo, err := Compile(File{Goal: text.Line(p.Text, 200), Steps: []plan.Step{step}}, r.Names(ctx))
	if err == nil {
		todo.Warnings = nil
	}
	return todo, err
}

// concludePlan logs a plan's summary and its receipt. Cause is what stopped it early, if anything did.
func (r *Runner) concludePlan(ctx context.Context, p api.Prompt, h *Host, run *plan.Run, cause error) (_ api.Reply, err error) {
	var judged *receipt.Receipt
	if cause == nil {
		judged, cause = h.Conclude(ctx, run, proof.ReceiptIn(p.Proof, r.Runtime.Config.Paths.Root))
	}
	if cause != nil {
		if p.Proof.Receipt == "" {
			return api.Reply{}, cause
		}
		judged = h.Unfinished(run, cause) // or an older receipt would stay in the file
	}
	if judged.Require = p.Proof.Require; cmp.Or(p.Proof.Mode, r.Runtime.Config.Algorithm.Mode) == receipt.Strict && judged.Require == "" {
		judged.Require = receipt.SelfChecked
	}
	s, said := r.Runtime.Live(p.Session), chat.NewMessage(chat.Assistant, chat.Text(run.Summary(false)))
	said.Agent, said.Model, said.Finish, said.End = s.Info().Agent, s.Info().Model, chat.FinishStop, said.Start
	err = errors.Join(r.Runtime.Store.Vouch(judged.Digest()), s.Record(chat.MessageEvent.New(said), receipt.Event.New(judged)), cmp.Or(cause, run.Broken()))
	return api.Reply{Text: said.Text(), Receipt: judged}, err
}
