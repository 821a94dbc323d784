// Package delegate runs a session's tasks: child agents, shell jobs, and the long
// work of a call.
//
// Every start and end of a task is an event in its parent's log. A result is
// handed to the parent's model in the same commit that marks it as delivered, so
// it arrives exactly once whenever the process dies. A child agent never outlives
// its parent's run: a parent that has finished waits for it, and one that is
// stopped cancels it. A top session's shell jobs last until [Crew.Close].
//
// What a child may do and spend is capped by packages session and gate. This
// package adds the limits on depth, count and concurrency.
//
// A model's call comes in at tools.go, start.go turns it into a child (child.go),
// and a [Handle] follows any task from its launch to its delivery. hooks.go ties
// tasks to their parent's run, and recover.go finds them again after a crash.
package delegate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
)

// Crew is the tasks of one project's sessions. It is safe for concurrent use.
type Crew struct {
	// Isolator runs the children that get a worktree. It is set before any task starts.
	Isolator Isolator

	rt        *session.Runtime
	scheduler *job.Scheduler

	// resuming makes the second of two calls that continue one child steer it.
	resuming sync.Mutex

	mu      sync.Mutex
	open    map[string][]*Handle     // by parent: tasks that run, or whose result is undelivered
	running map[string]*Handle       // by task id
	started map[string]int           // agents, by the prompt that led to them
	detach  map[string]chan struct{} // by session; see [Crew.Detached]
}

// New returns a crew for rt, which must be given [Crew.Tools] and [Crew.Hooks].
func New(rt *session.Runtime) *Crew {
	limits := rt.Config.BackgroundTask
	return &Crew{
		rt: rt,
		scheduler: job.New(job.Limits{
			Total: limits.DefaultConcurrency, Provider: limits.ProviderConcurrency, Model: limits.ModelConcurrency,
			Stale: time.Duration(limits.StaleTimeoutMs) * time.Millisecond,
		}),
		open: map[string][]*Handle{}, running: map[string]*Handle{}, started: map[string]int{}, detach: map[string]chan struct{}{},
	}
}

// Tasks returns the tasks that a session has started, oldest first. It works
// for a session that another process holds, too.
func (c *Crew) Tasks(sessionID string) ([]api.Task, error) {
	log := &chat.Log{}
	if s := c.rt.Live(sessionID); s != nil {
		log = s.Log()
	} else if err := c.rt.Store.Walk(sessionID, log.Apply); err != nil {
		return nil, err
	}
	tasks := api.TaskEvent.All(log)
	for _, h := range c.handles(sessionID) {
		tasks = append(tasks, h.Task())
	}
	return latest(tasks), nil
}

// Running returns the task with this id if it has not ended, or nil.
func (c *Crew) Running(id string) *Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running[id]
}

// Detach sends whatever a top session is waiting for, agent or command, to the
// background. Its call answers with a task id, and the model goes on.
func (c *Crew) Detach(sessionID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if signal := c.detach[sessionID]; signal != nil {
		close(signal)
		delete(c.detach, sessionID)
	}
}

// Detached returns a channel that closes at the session's next [Crew.Detach].
func (c *Crew) Detached(sessionID string) <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.detach[sessionID] == nil {
		c.detach[sessionID] = make(chan struct{})
	}
	return c.detach[sessionID]
}

// Pause stops the stale clock of a child that waits for something other than a call of its own.
func (c *Crew) Pause(sessionID string) (resume func()) {
	h := c.Running(sessionID)
	if h == nil {
		return func() {}
	}
	j := h.scheduled()
	j.Pause()
	return j.Resume
}

// Close cancels every task, and returns when all have ended.
func (c *Crew) Close() { cancelAll(context.Background(), c.allRunning()) }

// parentOf returns the session that a tool or a hook is running in.
func (c *Crew) parentOf(s *tool.Scope) (*session.Session, error) {
	if parent := c.rt.Live(s.SessionID); parent != nil {
		return parent, nil
	}
	return nil, fmt.Errorf("session %s is not at work in this process", s.SessionID)
}

func (c *Crew) allRunning() []*Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.running))
}

func (c *Crew) handles(parent string) []*Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.open[parent])
}

// find returns a task of this session's. One that was delivered comes from the log.
func (c *Crew) find(parent *session.Session, id string) (*Handle, error) {
	for _, h := range slices.Backward(c.handles(parent.ID)) {
		if h.id == id {
			return h, nil
		}
	}
	tasks := latest(api.TaskEvent.All(parent.Log()))
	var ids []string
	for _, t := range tasks {
		if t.ID == id {
			return c.ended(parent.ID, t), nil
		}
		ids = append(ids, t.ID)
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("there is no task %q: this session has started none", id)
	}
	return nil, fmt.Errorf("there is no task %q; this session's latest are %v", id, ids[max(len(ids)-maxListed, 0):])
}

// cancelAll stops tasks side by side, and waits for them while ctx lasts.
func cancelAll(ctx context.Context, handles []*Handle) {
	for _, h := range handles {
		h.Cancel()
	}
	for _, h := range handles {
		select {
		case <-h.done:
		case <-ctx.Done():
		}
	}
}
