package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/engine"
	"github.com/reeve/reeve/internal/guard/gate"
	"github.com/reeve/reeve/internal/host"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/tree/worktree"
	"github.com/reeve/reeve/internal/work/dispatch"
)

const (
	heartbeat = 2 * time.Second
	// deliverWithin is how long finished work waits for a remote that does not take it.
	deliverWithin = 5 * time.Minute
)

// crewman is one worker process.
type crewman struct {
	name    string
	client  client.Client
	host    *host.Host // has the machine's own settings; each step gets its project's on top
	yes     bool
	remotes []string // if any, the only ones that it serves
	depots  *depots
	log     *slog.Logger
}

// serve takes work from a queue, slots steps at a time, until ctx ends.
func (c *crewman) serve(ctx context.Context, queue string, slots int) (err error) {
	if c.depots, err = openDepots(c.host.Config); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.depots.close()) }()
	// Stopping cancels the activities at once, so that they start elsewhere, and waits for them.
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: slots, MaxHeartbeatThrottleInterval: heartbeat, DisableEagerActivities: true,
		BackgroundActivityContext: ctx, WorkerStopTimeout: lostAfter,
	}
	steps := worker.New(c.client, queue, options)
	steps.RegisterWorkflowWithOptions(planWorkflow, workflow.RegisterOptions{Name: workflowName})
	steps.RegisterActivityWithOptions(c.activity(c.work), activity.RegisterOptions{Name: workActivity})
	options.MaxConcurrentActivityExecutionSize, options.DisableWorkflowWorker = 2, true
	merges := worker.New(c.client, queue+mergeQueueSuffix, options)
	merges.RegisterActivityWithOptions(c.activity(merge), activity.RegisterOptions{Name: mergeActivity})
	for _, w := range []worker.Worker{steps, merges} {
		if err := w.Start(); err != nil {
			return err
		}
		defer w.Stop()
	}
	c.log.Info("waiting for work", "queue", queue, "slots", slots)
	<-ctx.Done()
	return nil
}

// activity gives do its job's depot and a heartbeat. What went wrong stays in
// this machine's log, since an error may quote a file.
func (c *crewman) activity(do func(context.Context, *depot, order) (done, error)) func(context.Context, order) (done, error) {
	return func(ctx context.Context, o order) (d done, err error) {
		if c.remotes != nil && !slices.Contains(c.remotes, o.Remote) {
			return d, temporal.NewApplicationError(fmt.Sprintf("worker %s does not serve this remote", c.name), "")
		}
		defer every(heartbeat, func() { activity.RecordHeartbeat(ctx) })()
		stage := "fetch the plan"
		err = c.depots.use(ctx, o.Site, func(at *depot) (err error) {
			stage = "do its part"
			d, err = do(ctx, at, o)
			return err
		})
		if d.Worker = c.name; err == nil {
			return d, nil
		}
		if errors.Is(context.Cause(ctx), context.Canceled) || temporal.IsCanceledError(context.Cause(ctx)) {
			return d, ctx.Err()
		}
		c.log.Error("failed", "job", o.ID, "step", o.Index, "error", err)
		return d, temporal.NewApplicationError(fmt.Sprintf("worker %s could not %s; its log says why", c.name, stage), "")
	}
}

// every calls fn at intervals until the function that it returns is called.
func every(interval time.Duration, fn func()) (stop func()) {
	ticker, stopping := time.NewTicker(interval), make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				fn()
			case <-stopping:
				return
			}
		}
	})
	return func() { close(stopping); ticking.Wait() }
}

// merge lays a step's changes on the head. Its result follows from its order alone.
func merge(ctx context.Context, at *depot, o order) (d done, err error) {
	var head headNote
	var result resultNote
	if err := errors.Join(at.open(ctx, o.Head, &head), at.open(ctx, o.Result, &result)); err != nil {
		return d, err
	}
	head.Tree, err = at.repo.Merge(result.Outcome.Base, head.Tree, result.Outcome.Tree)
	if errors.As(err, new(*worktree.ConflictError)) {
		return d, nil
	}
	if err == nil {
		d.Parcel, _, err = at.send(ctx, o.ref("merge"), o.Head, head, head.Tree)
	}
	return d, err
}

// work does a step, unless an earlier try has already stored what it came to.
func (c *crewman) work(ctx context.Context, at *depot, o order) (d done, err error) {
	var result resultNote
	fresh := false
	if activity.GetInfo(ctx).Attempt > 1 {
		d.Parcel, err = at.find(ctx, o.ref("work"))
	}
	if err == nil && d.Parcel == "" {
		result, d.Spent, err = c.attempt(ctx, at, o)
		if err != nil && result.Outcome.Tree != result.Outcome.Base {
			c.spare(ctx, at, o, result)
		}
		if errors.As(err, new(*session.Halted)) {
			return d, nil
		}
		if err == nil {
			d.Parcel, fresh, err = c.deliver(ctx, at, o, result)
		}
	}
	if err == nil && !fresh {
		result = resultNote{}
		err = at.open(ctx, d.Parcel, &result)
	}
	d.Passed = result.Outcome.Passed
	return d, err
}

// deliver stores what a step came to. It outwaits a remote that fails, since
// another try of the activity would do the whole step again.
func (c *crewman) deliver(ctx context.Context, at *depot, o order, result resultNote) (hash string, fresh bool, err error) {
	for deadline := time.Now().Add(deliverWithin); ; {
		hash, fresh, err = at.send(ctx, o.ref("work"), o.Head, result, result.trees()...)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return hash, fresh, err
		}
		c.log.Warn("cannot push yet", "job", o.ID, "step", result.Step, "error", err)
		wait.Sleep(ctx, heartbeat)
	}
}

// spare stores the work of a step that was stopped midway, for the submitter to keep as a patch.
func (c *crewman) spare(ctx context.Context, at *depot, o order, result resultNote) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerWithin)
	defer cancel()
	result.Outcome.Passed = false
	if _, _, err := at.send(ctx, o.ref("stopped"), o.Head, result, result.trees()...); err != nil {
		c.log.Warn("unfinished work is lost", "job", o.ID, "step", result.Step, "error", err)
	}
}

func (c *crewman) attempt(ctx context.Context, at *depot, o order) (result resultNote, unreported Spend, err error) {
	task, err := at.task(ctx, o)
	if err != nil {
		return result, unreported, err
	}
	e, release, err := c.open(at)
	if err != nil {
		return result, unreported, err
	}
	defer func() { err = errors.Join(err, release()) }()
	c.log.Info("started", "job", o.ID, "step", task.Step.ID, "attempt", o.Attempt)
	m := &meter{}
	if o.Budget != (Spend{}) { // without a budget, the signals would only lengthen the history
		defer every(heartbeat, func() {
			if spent := m.take(); spent != (Spend{}) && c.client.SignalWorkflow(ctx, o.ID, "", spentSignal, spent) != nil {
				m.add(spent)
			}
		})()
	}
	limits := api.Limits{Turns: o.Budget.Turns, Cost: o.Budget.Cost}
	result.Step = task.Step.ID
	if c.yes {
		ctx = gate.WithYes(ctx)
	}
	result.Outcome, err = workOn(ctx, e, task, api.Prompt{Text: "Step " + task.Step.ID + " of " + o.ID, Model: at.spec.Model, Limits: limits}, m)
	c.log.Info("ended", "job", o.ID, "step", task.Step.ID, "passed", result.Outcome.Passed, "error", err)
	return result, m.take(), err
}

func (at *depot) task(ctx context.Context, o order) (dispatch.Task, error) {
	var head headNote
	err, reports := at.open(ctx, o.Head, &head), map[string]string{}
	for _, parcel := range o.Blockers {
		var blocker resultNote
		err = errors.Join(err, at.open(ctx, parcel, &blocker))
		reports[blocker.Step] = blocker.Outcome.Report
	}
	if err != nil {
		return dispatch.Task{}, err
	}
	task := dispatch.NewTask(at.spec.Plan, at.spec.Plan.Steps[o.Index], o.Attempt, head.Tree, func(step string) string { return reports[step] })
	task.Step.Approve = false // the workflow waits for that, without holding a worker
	return task, nil
}

// workOn does a task in a session of its own.
func workOn(ctx context.Context, e *engine.Engine, task dispatch.Task, p api.Prompt, m *meter) (outcome plan.Outcome, err error) {
	top, err := e.NewSession(chat.Session{})
	if err != nil {
		return outcome, err
	}
	p.Session, m.family = top.ID, map[string]bool{top.ID: true}
	defer e.Subscribe(0, m.observe).Close()
	err = e.Plans.HostIn(ctx, p, false, func(ctx context.Context, h *dispatch.Host) (err error) {
		outcome, err = h.Work(ctx, task)
		return err
	})
	return outcome, err
}

// open returns an engine for one step, so that the step's processes end with it.
func (c *crewman) open(at *depot) (e *engine.Engine, release func() error, err error) {
	place := api.Place{Dir: filepath.Join(at.root, at.spec.Dir), Audience: api.Nobody, Yes: c.yes}
	cfg, err := host.Settings(c.host.Config.Env, place)
	if err != nil {
		return nil, nil, err
	}
	// The submitter can run any command as a check, and setup runs in the same sandbox.
	cfg.Worktree = config.Worktree{Setup: at.spec.Setup}
	cfg.Features.GarbageCollection = false
	return c.host.Engine(place, cfg)
}

// meter counts what a step's agents have spent since it was last read.
type meter struct {
	family map[string]bool // the step's sessions

	mu    sync.Mutex
	spent Spend
}

// observe is a subscription's filter, which sees each event in turn and wants none.
func (m *meter) observe(e chat.Event) bool {
	if s, ok := chat.SessionEvent.Of(e); ok && m.family[s.ParentID] {
		m.family[s.ID] = true
	}
	if reply, ok := chat.MessageEvent.Of(e); ok && reply.Role == chat.Assistant && m.family[e.Session] {
		m.add(Spend{Turns: 1, Cost: reply.Cost})
	}
	return false
}

func (m *meter) add(more Spend) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent = m.spent.plus(more)
}

func (m *meter) take() (spent Spend) {
	m.mu.Lock()
	defer m.mu.Unlock()
	spent, m.spent = m.spent, Spend{}
	return spent
}
