package dispatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

// Begin logs the start of a plan, on the working tree as it is.
func (h *Host) Begin(ctx context.Context, p *plan.Plan) (*plan.Run, error) {
	base, err := h.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	r := plan.NewRun(chat.NewID("plan"), h.scope.SessionID, p, base)
	if err := h.Repo.Pin(r.ID, base); err != nil {
		return nil, err
	}
	return r, h.Log(plan.RunEvent.New(plan.Run{ID: r.ID, Session: r.Session, Plan: p, Base: base}))
}

// Scope returns the hosting session's scope.
func (h *Host) Scope() *tool.Scope { return h.scope }

// Log adds an event to the hosting session's log.
func (h *Host) Log(e chat.Event) error { return h.runner.Runtime.Live(h.scope.SessionID).Record(e) }

// Record pins the trees that a step's progress names, logs it, and advances the run.
func (h *Host) Record(r *plan.Run, p plan.Progress) error {
	p.Run, p.Time = r.ID, time.Now().UnixMilli()
	if err := h.record(p); err != nil {
		return err
	}
	r.Advance(p)
	return nil
}

func (h *Host) record(p plan.Progress) error {
	var trees []plan.ObjectID
	if p.Outcome != nil {
		trees = append(trees, p.Outcome.Base, p.Outcome.Tree)
	}
	if p.Landing != nil {
		trees = append(trees, p.Landing.Before, p.Landing.After)
	}
	if len(trees) > 0 {
		if err := h.Repo.Pin(p.Run, trees...); err != nil {
			return err
		}
	}
	return h.Log(plan.StepEvent.New(p))
}

// driver carries out the graph's commands on this machine. Only the goroutine
// of [Host.Run] touches it; the others send it answers.
type driver struct {
	*Host
	run     *plan.Run
	state   graph.State
	answers chan answer
	open    int
}

// answer is how a command ended.
type answer struct {
	event    graph.Event
	progress plan.Progress
	err      error // stops the plan
}

// Run takes a run, new or stopped, to where every step has passed, failed or been
// blocked. Steps that failed before are tried again. After an error it can be
// resumed, and nothing is left at work.
func (h *Host) Run(ctx context.Context, r *plan.Run) error {
	g, err := GraphOf(r.Plan)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	d := &driver{Host: h, run: r, state: graph.NewState(g, r.Plan.Concurrency), answers: make(chan answer)}
	err = d.finishLandings(ctx)
	if err == nil {
		err = d.handle(ctx, StartEvent(r))
	}
	for ; d.open > 0; d.open-- {
		if err != nil {
			stop(err)
		}
		a := <-d.answers
		// What was achieved while the plan was being stopped still counts.
		if a.progress.Step != "" {
			a.err = cmp.Or(a.err, h.Record(r, a.progress))
		}
		if err == nil {
			if err = a.err; err == nil && ctx.Err() == nil {
				err = d.handle(ctx, a.event)
			}
		}
	}
	if err == nil && !d.state.Done() {
		err = context.Cause(ctx)
	}
	return err
}

// StartEvent returns the event that has the graph carry on from where the run stands.
func StartEvent(r *plan.Run) graph.Event {
	event := graph.Event{Kind: graph.Start}
	for _, p := range r.Steps {
		if p.Status == plan.Passed {
			event.Passed = append(event.Passed, p.Step)
		} else if p.Outcome != nil && p.Outcome.Passed {
			event.Checked = append(event.Checked, p.Step)
		}
	}
	return event
}

// finishLandings completes a merge that a crash cut short, before any step can start from half of it.
func (d *driver) finishLandings(ctx context.Context) error {
	for _, p := range d.run.Steps {
		if p.Status != plan.Merging {
			continue
		}
		a := d.merge(ctx, graph.Command{Step: p.Step, Attempt: p.Attempt}, p, d.run.Head)
		if a.err == nil {
			a.err = d.Record(d.run, a.progress)
		}
		if a.err != nil {
			return a.err
		}
	}
	return nil
}

func (d *driver) handle(ctx context.Context, event graph.Event) (err error) {
	var commands []graph.Command
	d.state, commands = graph.Next(d.state, event)
	for _, c := range commands {
		r := d.run
		switch now, head := *r.Step(c.Step), r.Head; c.Kind {
		case graph.Work:
			if err = d.Record(r, plan.Progress{Step: c.Step, Attempt: c.Attempt, Status: plan.Working}); err == nil {
				t := NewTask(r.Plan, r.Definition(c.Step), c.Attempt, head, func(id string) string { return r.Step(id).Outcome.Report })
				d.launch(func() answer { return d.work(ctx, c, t) })
			}
		case graph.Merge:
			d.launch(func() answer { return d.merge(ctx, c, now, head) })
		case graph.GiveUp, graph.Block:
			err = d.Record(r, Dropped(r, c))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) launch(do func() answer) {
	d.open++
	go func() { d.answers <- do() }()
}

func (d *driver) work(ctx context.Context, c graph.Command, t Task) (a answer) {
	t.Note = func(n plan.Note) {
		n.Run = d.run.ID
		d.scope.Publish(plan.NoteEvent.New(n))
	}
	if !t.Terms.NoMerge {
		if t.Base, a.err = d.Snapshot(ctx); a.err != nil {
			return a
		}
	}
	outcome, err := d.Work(ctx, t)
	a = answer{c.Answer(graph.Worked), plan.Progress{Step: c.Step, Attempt: c.Attempt, Status: plan.Checked, Outcome: &outcome}, err}
	if err != nil {
		outcome.Passed, outcome.Reason = false, "the plan was stopped"
		a.progress.Status, a.progress.Detail = plan.Waiting, outcome.Summary()
	} else if !outcome.Passed {
		a.event, a.progress.Status, a.progress.Detail = c.Answer(graph.Fail), plan.Failed, outcome.Summary()
	}
	return a
}

func (d *driver) merge(ctx context.Context, c graph.Command, now plan.Progress, head plan.ObjectID) answer {
	outcome := now.Outcome
	intend := func(l plan.Landing) error {
		return d.record(plan.Progress{Run: d.run.ID, Step: c.Step, Attempt: c.Attempt, Status: plan.Merging, Time: time.Now().UnixMilli(), Landing: &l})
	}
	landing, err := plan.Landing{Before: head}, error(nil)
	switch {
	case d.run.Plan.NoMerge:
		landing.After, err = d.Repo.Merge(outcome.Base, head, outcome.Tree)
	case now.Status == plan.Merging:
		landing, err = *now.Landing, d.Reland(ctx, *now.Landing)
	default:
		landing, err = d.Land(ctx, outcome.Base, outcome.Tree, intend)
	}
	if err == nil {
		return answer{c.Answer(graph.Merged), now.Merged(landing), nil}
	}
	if ctx.Err() != nil {
		return answer{err: context.Cause(ctx)}
	}
	kind := graph.Fail
	if errors.As(err, new(*worktree.ConflictError)) {
		kind = graph.Conflict
	}
	p, err := d.Unmerged(now, err)
	return answer{c.Answer(kind), p, err}
}
