package fleet

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/reeve/reeve/internal/work/dispatch/graph"
)

const (
	// lostAfter is how long a worker may be silent before its attempt starts elsewhere.
	lostAfter = 15 * time.Second
	// mostTries bounds the workers that are asked to do one thing.
	mostTries   = 6
	longestStep = 24 * time.Hour
)

// flow is a job under way. Temporal runs its coroutines one at a time.
//
// Histories that were recorded earlier must replay against this code, so any
// change to the order of its activities needs [workflow.GetVersion].
type flow struct {
	*Workflow
	work workflow.Context
	stop workflow.CancelFunc
	open int
}

// planWorkflow carries out a job's graph until it is done, cancelled or out of budget.
func planWorkflow(ctx workflow.Context, job *Workflow) (Progress, error) {
	f := &flow{Workflow: job}
	f.work, f.stop = workflow.WithCancel(ctx)
	cancelled := ctx
	ctx, _ = workflow.NewDisconnectedContext(ctx) // a cancelled job still winds down and reports
	err := workflow.SetQueryHandler(ctx, progressQuery, func(from int) (Progress, error) {
		p := f.Progress
		p.Log = p.Log[min(max(from, 0), len(p.Log)):]
		return p, nil
	})
	if f.Start != nil {
		f.handle(*f.Start)
		f.Start = nil
	}
	answers, spending := workflow.GetSignalChannel(ctx, answerSignal), workflow.GetSignalChannel(ctx, spentSignal)
	signalled := func() bool { return answers.Len()+spending.Len() > 0 }
	// Activities cannot be carried over, so a long history stops launching and waits for them.
	full := func() bool {
		info := workflow.GetInfo(ctx)
		return info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() >= f.Rollover
	}
	for err == nil {
		f.receive(answers, spending)
		f.Cancelled = cancelled.Err() != nil
		stopped := f.work.Err() != nil
		switch {
		case f.open == 0 && (stopped || f.State.Done()):
			return f.Progress, nil
		case f.open == 0 && full():
			return Progress{}, workflow.NewContinueAsNewError(ctx, workflowName, f.Workflow)
		case !stopped && !full():
			f.launchDue()
		}
		open, logged := f.open, len(f.Log)
		err = workflow.Await(ctx, func() bool {
			return signalled() || f.open != open || len(f.Log) != logged || !stopped && f.work.Err() != nil
		})
	}
	return f.Progress, err
}

func (f *flow) receive(answers, spending workflow.ReceiveChannel) {
	for a := (answer{}); answers.ReceiveAsync(&a); a = (answer{}) {
		steps := []string{a.Step}
		if a.Step == "" {
			f.Gated, steps = nil, f.State.Graph.IDs
		}
		for _, step := range steps {
			f.settle(step, a.Yes)
		}
	}
	for spent := (Spend{}); spending.ReceiveAsync(&spent); spent = (Spend{}) {
		f.Spent = f.Spent.plus(spent)
		// An attempt that spends exactly the rest may still finish.
		if _, halt := f.Budget.left(f.Spent.plus(Spend{Turns: -1})); halt != "" {
			f.halt()
		}
	}
}

func (f *flow) halt() {
	_, reason := f.Budget.left(f.Spent)
	f.Halted = cmp.Or(f.Halted, reason, "the budget was spent")
	f.stop()
}

func (f *flow) note(what What, c graph.Command, parcel, note string) {
	f.Log = append(f.Log, Entry{What: what, Step: c.Step, Attempt: c.Attempt, Parcel: parcel, Note: note})
}

func (f *flow) handle(event graph.Event) {
	var commands []graph.Command
	f.State, commands = graph.Next(f.State, event)
	for _, c := range commands {
		switch c.Kind {
		case graph.GiveUp:
			f.note(GivenUp, c, "", "")
		case graph.Block:
			f.note(Blocked, c, "", c.Cause)
		case graph.Work, graph.Merge:
			f.Due = append(f.Due, c)
		}
	}
}

func (f *flow) launchDue() {
	for _, c := range f.Due {
		g := f.State.Graph
		o := order{Site: f.Site, Index: g.Index[c.Step], Attempt: c.Attempt, Head: f.Head}
		if c.Kind == graph.Merge {
			o.Result = f.Results[c.Step]
			f.launch(mergeActivity, mergeQueueSuffix, c, o, f.merged)
			continue
		}
		for _, blocker := range g.Blockers[o.Index] {
			o.Blockers = append(o.Blockers, f.Results[g.IDs[blocker]])
		}
		var halt string
		if o.Budget, halt = f.Budget.left(f.Spent); halt != "" {
			o.Budget = Spend{Turns: -1} // a step that needs no model can still be done
		}
		f.note(Started, c, "", "")
		f.launch(workActivity, "", c, o, f.worked)
	}
	f.Due = nil
}

func (f *flow) launch(activity, queueSuffix string, c graph.Command, o order, then func(graph.Command, done)) {
	ctx := workflow.WithActivityOptions(f.work, workflow.ActivityOptions{
		TaskQueue:           workflow.GetInfo(f.work).TaskQueueName + queueSuffix,
		StartToCloseTimeout: longestStep, HeartbeatTimeout: lostAfter, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 8 * time.Second, MaximumAttempts: mostTries},
	})
	result := workflow.ExecuteActivity(ctx, activity, o)
	f.open++
	workflow.Go(ctx, func(ctx workflow.Context) {
		var d done
		err := result.Get(ctx, &d)
		switch f.open--; {
		case err == nil:
			then(c, d)
		case f.work.Err() == nil:
			f.note(Broken, c, "", failure(err))
			f.handle(c.Answer(graph.Fail))
		}
	})
}

func failure(err error) string {
	if said, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return said.Message()
	}
	return "every worker that took it was lost"
}

func (f *flow) worked(c graph.Command, d done) {
	switch f.Spent, f.Results[c.Step] = f.Spent.plus(d.Spent), d.Parcel; {
	case d.Parcel == "":
		f.halt()
	case !d.Passed:
		f.note(Failed, c, d.Parcel, d.Worker)
		f.handle(c.Answer(graph.Fail))
	case f.Gated[c.Step]:
		f.Awaiting[c.Step] = c.Attempt
		f.note(Awaiting, c, d.Parcel, d.Worker)
	default:
		f.note(Checked, c, d.Parcel, d.Worker)
		f.handle(c.Answer(graph.Worked))
	}
}

// settle lets a step go on, or fails it, if it is waiting. The answer is for this
// attempt only: after a conflict there is new work to approve.
func (f *flow) settle(step string, yes bool) {
	c := graph.Command{Step: step, Attempt: f.Awaiting[step]}
	if c.Attempt == 0 {
		return
	}
	what, kind := Rejected, graph.Fail
	if delete(f.Awaiting, step); yes {
		what, kind = Checked, graph.Worked
	}
	f.note(what, c, f.Results[step], "")
	f.handle(c.Answer(kind))
}

func (f *flow) merged(c graph.Command, d done) {
	if d.Parcel == "" {
		f.note(Conflict, c, "", "")
		f.handle(c.Answer(graph.Conflict))
		return
	}
	f.Head = d.Parcel
	f.note(Merged, c, d.Parcel, "")
	f.handle(c.Answer(graph.Merged))
}
