package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/cli"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/plan"
	"github.com/reeve/reeve/internal/plan/graph"
	"github.com/reeve/reeve/internal/workspace/worktree"
)

// legEvent is logged before a workflow starts, and again once its result has landed.
// A plan that is resumed after that goes on in a new leg, from the working tree as it then is.
const legEvent chat.Kind[leg] = "fleet.leg"

type leg struct {
	Site
	Run    string      `json:"run"`
	Number int         `json:"number"`
	Queue  string      `json:"queue"`
	From   worktree.ID `json:"from"`
	Job    *Job        `json:"job,omitempty"` // to start it with, should the submitter die first
	Ended  bool        `json:"ended,omitempty"`
}

// seenEvent counts the entries of a leg's log that the session has mirrored.
const seenEvent chat.Kind[seen] = "fleet.seen"

type seen struct {
	Job     string      `json:"job"`
	Entries int         `json:"entries"`
	Head    worktree.ID `json:"head"`
}

// windDown bounds the wait for a workflow that has been told to stop.
const windDown = 2 * lostAfter

// submitter runs one plan on the fleet.
type submitter struct {
	cli.PlanJob
	client        client.Client
	remote, queue string
	rollover      int

	courier *courier
	leg     leg
	seen    seen
}

func (s *submitter) run(ctx context.Context) (err error) {
	if err = s.begin(ctx); s.courier != nil {
		defer s.courier.close()
	}
	if err != nil {
		return err
	}
	_, err = s.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: s.leg.ID, TaskQueue: s.leg.Queue, WorkflowExecutionErrorWhenAlreadyStarted: true,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
	}, workflowName, s.leg.Job)
	if _, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); err != nil && !running {
		return fmt.Errorf("cannot start the workflow: %w", err)
	}
	s.note("", "on the fleet as "+s.leg.ID)
	end, err := s.follow(ctx)
	stopped := context.Cause(ctx)
	if stopped != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), windDown)
		defer cancel()
		if err = s.client.CancelWorkflow(ctx, s.leg.ID, ""); err == nil || is[*serviceerror.NotFound](err) {
			end, err = s.follow(ctx)
		}
	}
	if err == nil {
		err = s.land(context.WithoutCancel(ctx))
	}
	return errors.Join(cmp.Or(stopped, end.err()), err)
}

func (p Progress) err() error {
	switch {
	case p.Halted != "":
		return &engine.Halted{Reason: p.Halted}
	case p.Cancelled:
		return &engine.Halted{Reason: "the plan was cancelled"}
	}
	return nil
}

// begin finds the leg that is under way, or sends off the parcels of a new one.
func (s *submitter) begin(ctx context.Context) (err error) {
	log := s.Host.Scope().Log
	for _, l := range legEvent.All(log) {
		if l.Run == s.Run.ID {
			s.leg = l
		}
	}
	underWay := s.leg.Job != nil && !s.leg.Ended
	if !underWay {
		remote, number := cmp.Or(s.remote, s.leg.Remote), s.leg.Number+1
		if remote == "" {
			return engine.Usagef("this plan has not been on a fleet yet, so name the git remote with --remote")
		}
		s.leg = leg{Site: Site{ID: fmt.Sprint(s.Run.ID, "-", number), Remote: remote}, Run: s.Run.ID, Number: number, Queue: s.queue}
	}
	if s.courier, err = newCourier(ctx, s.Host.Repo, s.leg.Remote, s.leg.ID); err != nil {
		return err
	}
	if !underWay {
		err = s.dispatch(ctx)
	} else if s.Yes {
		err = s.approveAll(ctx)
	}
	if s.seen, _ = seenEvent.Last(log); s.seen.Job != s.leg.ID {
		s.seen = seen{Job: s.leg.ID, Head: s.leg.From}
	}
	return err
}

func (s *submitter) dispatch(ctx context.Context) (err error) {
	r, w := s.Run, s.Host.Scope().Workspace
	if s.leg.From = r.Head; !r.Plan.NoMerge {
		if s.leg.From, err = s.Host.Snapshot(ctx); err != nil {
			return err
		}
	}
	dir, _ := filepath.Rel(w.Root(), w.Dir())
	spec := specNote{headNote{s.leg.From}, specVersion, r.Plan, dir, s.Prompt.Model, w.Config().Worktree.Setup}
	if err := errors.Join(s.Host.Repo.Pin(r.ID, s.leg.From), s.courier.sweep(ctx)); err != nil { // a dead submitter may have sent some
		return err
	}
	if s.leg.Spec, _, err = s.courier.send(ctx, "spec", "", spec, s.leg.From); err != nil {
		return fmt.Errorf("cannot push to the remote: %w", err)
	}
	if s.leg.Job, err = s.job(ctx); err != nil {
		return err
	}
	return s.Host.Log(legEvent.New(s.leg))
}

// job returns the workflow's input, and sends the outcomes that earlier legs came to.
func (s *submitter) job(ctx context.Context) (*Job, error) {
	r := s.Run
	g, err := r.Plan.Graph()
	if err != nil {
		return nil, err
	}
	job := &Job{
		Site: s.leg.Site, State: graph.NewState(g, r.Plan.Concurrency), Start: new(r.Start()), Head: s.leg.Spec, Rollover: s.rollover,
		Results: map[string]string{}, Gated: map[string]bool{}, Awaiting: map[string]int{}, Answers: map[string]bool{},
		Budget: Spend{Turns: s.Prompt.Limits.Turns, Cost: s.Prompt.Limits.Cost},
	}
	for i, step := range r.Plan.Steps {
		if step.Approve && !s.Yes {
			job.Gated[step.ID] = true
		}
		if err == nil && (slices.Contains(job.Start.Passed, step.ID) || slices.Contains(job.Start.Checked, step.ID)) {
			result := resultNote{step.ID, *r.Steps[i].Outcome}
			job.Results[step.ID], _, err = s.courier.send(ctx, order{Index: i}.ref("work"), s.leg.Spec, result, result.trees()...)
		}
	}
	return job, err
}

func (s *submitter) approveAll(ctx context.Context) error {
	for step := range s.leg.Job.Gated {
		if err := s.client.SignalWorkflow(ctx, s.leg.ID, "", answerSignal, answer{Step: step, Yes: true}); err != nil && !is[*serviceerror.NotFound](err) {
			return err
		}
	}
	return nil
}

// land puts the leg's merged steps in the working tree, all at once, and clears the remote.
// After a crash it is harmless to do again.
func (s *submitter) land(ctx context.Context) (err error) {
	if !s.Run.Plan.NoMerge {
		_, err = s.Host.Reland(ctx, plan.Landing{Before: s.leg.From, After: s.seen.Head}, nil)
	}
	if err != nil {
		patch, failure := s.Host.Keep("", s.leg.From, &plan.Attempt{Tree: s.seen.Head, Reason: "the fleet's result could not be merged"})
		return errors.Join(fmt.Errorf("the fleet's result could not be merged, and is kept as patch %s: %w; mend that and resume", patch, err), failure)
	}
	s.leg.Ended, s.leg.Job = true, nil
	if err := s.courier.sweep(ctx); err != nil {
		s.Host.Scope().Publish(chat.NoticeEvent.New(fmt.Sprintf("refs below %s are left on the remote: %v", s.courier.prefix, err)))
	}
	return s.Host.Log(legEvent.New(s.leg))
}

func (s *submitter) note(step, text string) {
	s.Host.Scope().Publish(plan.NoteEvent.New(plan.Note{Run: s.Run.ID, Step: step, Text: text}))
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
