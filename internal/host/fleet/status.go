package fleet

import (
	"context"
	"fmt"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/lists"
)

// latest returns each step's last entry, in the order in which the steps began.
func latest(log []Entry) []Entry {
	return lists.NotNil(lists.Latest(log, func(e Entry) string { return e.Step }))
}

// LastJob returns the id of the last workflow of a plan, which id names as for [api.FindPlan].
func LastJob(ctx context.Context, conn api.Conn, id string) (string, error) {
	run, err := api.FindPlan.Do(ctx, conn, id)
	if err != nil {
		return "", err
	}
	events, err := api.Events.Do(ctx, conn, run.Session)
	job := ""
	for _, event := range events {
		if l, ok := legEvent.Of(event); ok && l.Run == run.ID {
			job = l.ID
		}
	}
	if err == nil && job == "" {
		err = api.Usagef("the plan %s has not been on a fleet", run.ID)
	}
	return job, err
}

// Status says in a word how a workflow stands, and gives the last entry of each step.
func (f *Fleet) Status(ctx context.Context, job string) (state string, steps []Entry, err error) {
	progress, ended, err := look(ctx, f.client, job, 0)
	if err != nil {
		return "", nil, fmt.Errorf("%w; a running plan's status needs a worker", err)
	}
	state, steps = "running", latest(progress.Log)
	if ended {
		state = "ended"
	}
	if stopped := progress.err(); stopped != nil {
		state = stopped.Error()
	}
	return state, steps, nil
}

// Cancel stops a workflow. The steps that passed are kept.
func (f *Fleet) Cancel(ctx context.Context, job string) error {
	return f.client.CancelWorkflow(ctx, job, "")
}

// Approve answers for a step that waits for approval.
func (f *Fleet) Approve(ctx context.Context, job, id string, yes bool) error {
	progress, _, err := look(ctx, f.client, job, 0)
	if err != nil {
		return err
	}
	for _, step := range latest(progress.Log) {
		if step.Step == id && step.What == Awaiting {
			return f.client.SignalWorkflow(ctx, job, "", answerSignal, answer{Step: step.Step, Yes: yes})
		}
	}
	return api.Usagef("no step %q is waiting for approval; `reeve-fleet status` shows which are", id)
}
