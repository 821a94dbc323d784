package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/dispatch"
	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

const (
	pollEvery    = 250 * time.Millisecond
	answerWithin = 10 * time.Second
)

// look returns a workflow's log from an entry on, and whether it has ended. The
// log of one that has ended needs no worker.
func look(ctx context.Context, c client.Client, id string, from int) (p Progress, ended bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	described, err := c.DescribeWorkflow(ctx, id, "")
	if errors.As(err, new(*serviceerror.NotFound)) { // past the namespace's retention, or never started
		return Progress{Lost: true}, true, nil
	} else if err != nil {
		return p, false, err
	}
	switch described.Status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		value, err := c.QueryWorkflow(ctx, id, "", progressQuery, from)
		if err == nil {
			err = value.Get(&p)
		}
		return p, false, err
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		err = c.GetWorkflow(ctx, id, "").Get(ctx, &p)
		p.Log = p.Log[min(from, len(p.Log)):]
		return p, err == nil, err
	}
	return Progress{Lost: true}, true, nil // by Temporal's own tools
}

// follow mirrors the workflow's log into the session until it ends. It outwaits
// a server or workers that have gone away, and says so once each time.
func (s *submitter) follow(ctx context.Context) (Progress, error) {
	for silent := false; ; {
		p, ended, err := look(ctx, s.client, s.leg.ID, s.seen.Entries)
		if err != nil && !silent && ctx.Err() == nil {
			s.Host.Scope().Publish(chat.NoticeEvent.New(fmt.Sprintf("the fleet does not answer (%v); waiting for the server and for a worker on the queue %q", err, s.leg.Queue)))
		}
		silent = err != nil
		for _, entry := range p.Log {
			if err := s.mirror(ctx, entry); err != nil {
				return p, err
			}
			s.seen.Entries++
			if err := s.Host.Log(seenEvent.New(s.seen)); err != nil {
				return p, err
			}
		}
		if ended {
			return p, nil
		}
		if !wait.Sleep(ctx, pollEvery) {
			return Progress{}, errors.New("the fleet did not confirm that it has stopped")
		}
	}
}

// mirror records an entry as a local run would have. Recording one twice changes nothing.
func (s *submitter) mirror(ctx context.Context, e Entry) (err error) {
	now, p := s.Run.Step(e.Step), plan.Progress{Step: e.Step, Attempt: e.Attempt, Status: plan.Failed}
	switch e.What {
	case Started:
		p.Status = plan.Working
	case Awaiting:
		s.note(e.Step, fmt.Sprintf("waits for approval: reeve-fleet approve %s %s", s.leg.ID, e.Step))
		return nil
	case Checked, Failed, Rejected, Unanswered:
		err = s.outcome(ctx, e, &p)
	case Merged:
		var head headNote
		if err = s.courier.open(ctx, e.Parcel, &head); err == nil {
			p = now.Merged(plan.Landing{Before: s.Run.Head, After: head.Tree})
		}
	case Conflict:
		p, err = s.Host.Unmerged(*now, &worktree.ConflictError{Paths: []string{"what another step changed"}})
	case Broken:
		// If it was the merge that broke, the work still stands, and a resumed plan only merges it.
		p.Detail, p.Outcome = e.Note, new(*cmp.Or(now.Outcome, &plan.Outcome{}))
		p.Outcome.Broken, p.Outcome.Reason = true, e.Note
	case GivenUp:
		p = dispatch.Dropped(s.Run, graph.Command{Kind: graph.GiveUp, Step: e.Step, Attempt: e.Attempt})
	case Blocked:
		p = dispatch.Dropped(s.Run, graph.Command{Kind: graph.Block, Step: e.Step, Attempt: e.Attempt, Cause: e.Note})
	}
	if err != nil {
		return err
	}
	return s.Host.Record(s.Run, p)
}

func (s *submitter) outcome(ctx context.Context, e Entry, p *plan.Progress) (err error) {
	var result resultNote
	if err := s.courier.open(ctx, e.Parcel, &result); err != nil {
		return err
	}
	o := &result.Outcome
	if p.Outcome = o; e.What == Checked {
		p.Status = plan.Checked
	}
	switch {
	case e.What == Rejected:
		dispatch.RecordAnswer(&o.Attempt, errors.New("it was not approved"))
	case e.What == Unanswered:
		dispatch.RecordAnswer(&o.Attempt, dispatch.ErrUnanswered)
	case e.What == Checked && s.gated(e.Step):
		dispatch.RecordAnswer(&o.Attempt, nil)
	}
	if e.Note != "" {
		s.note(e.Step, "was done by "+e.Note)
	}
	// The patches of the attempts that are not to be merged belong on this machine.
	for i := 0; err == nil && i < len(o.Losers); i++ {
		o.Losers[i].Patch, err = s.Host.Keep(e.Step, o.Base, &o.Losers[i])
	}
	if err == nil && !o.Passed {
		o.Patch, err = s.Host.Keep(e.Step, o.Base, &o.Attempt)
		p.Detail = o.Summary()
	}
	return err
}

func (s *submitter) gated(id string) bool {
	return slices.ContainsFunc(s.Run.Plan.Steps, func(step plan.Step) bool { return step.ID == id && step.Approve })
}
