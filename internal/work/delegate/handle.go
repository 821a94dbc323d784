package delegate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

// ErrEnded is returned for a task that can no longer be steered.
var ErrEnded = errors.New("the task has ended")

// Handle is a task that this process knows. It is safe for concurrent use.
type Handle struct {
	crew       *Crew
	id, parent string
	queued     bool
	done       chan struct{} // closed once the end is logged
	cancel     context.CancelFunc
	process    *workspace.Process // a shell job's
	starter    string             // the agent that started a shell job

	mu       sync.Mutex
	task     api.Task
	err      error
	job      *job.Ticket
	progress func() string   // nil once it has ended
	unread   map[string]bool // ids of steering messages; nil once no more are taken
}

// Task returns the task as it stands. While it runs, Result is its progress.
func (h *Handle) Task() api.Task {
	h.mu.Lock()
	t, j, progress := h.task, h.job, h.progress
	h.mu.Unlock()
	if progress != nil {
		t.Result = progress()
		if t.State = api.TaskRunning; j.State() == api.TaskPending {
			t.State = api.TaskPending
		}
	}
	return t
}

// Cancel stops the task and those under it, and does not wait.
func (h *Handle) Cancel() { h.cancel() }

// Wait returns the task once it has ended, with the reason if it did not
// complete. If ctx ends first, the task is cancelled. A background task's result
// still goes to its parent's model as well.
func (h *Handle) Wait(ctx context.Context) (api.Task, error) {
	h.await(ctx, nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.task, h.err
}

// await reports whether the task ended before detach closed.
func (h *Handle) await(ctx context.Context, detach <-chan struct{}) (ended bool) {
	wait := func() {
		select {
		case <-detach:
			return
		case <-ctx.Done():
			h.Cancel()
		case <-h.done:
		}
		<-h.done
		ended = true
	}
	if above := h.crew.Running(h.parent); above != nil {
		above.scheduled().Yield(ctx, wait)
	} else {
		wait()
	}
	return ended
}

// Steer gives a running agent more words, which it reads before its next request.
func (h *Handle) Steer(text string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unread == nil {
		return ErrEnded
	}
	m := chat.NewMessage(chat.User, chat.Text(text))
	h.unread[m.ID] = true
	return h.crew.rt.Post(h.id, m.ID, chat.MessageEvent.New(m))
}

func (h *Handle) scheduled() *job.Ticket {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.job
}

func (h *Handle) hasEnded() bool { return wait.Over(h.done) }

// status is [Handle.Task] without the cost of finding its progress.
func (h *Handle) status() api.Task {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.task
}

// launch logs the start of h's task in its parent, and schedules it. Conclude
// adds the outcome to the task; it runs whether or not spec.Run did.
func (c *Crew) launch(ctx context.Context, parent *session.Session, h *Handle, spec job.Spec, conclude func(*api.Task)) error {
	h.crew, h.id, h.parent, h.queued, h.done = c, h.task.ID, parent.ID, spec.Queued, make(chan struct{})
	h.task.Key, h.task.Started, h.task.State = chat.NewID("run"), time.Now().UnixMilli(), api.TaskRunning
	if spec.Queued {
		h.task.State = api.TaskPending
	}
	if err := parent.Record(api.TaskEvent.New(h.task)); err != nil {
		return err
	}
	ctx, h.cancel = context.WithCancel(ctx)
	spec.Ended = func(state api.TaskState, err error) {
		t := h.status()
		conclude(&t)
		h.end(t, state, err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	c.mu.Lock()
	c.running[h.id], c.open[h.parent] = h, append(c.open[h.parent], h)
	c.mu.Unlock()
	h.job = c.scheduler.Start(ctx, spec)
	return nil
}

func (h *Handle) end(t api.Task, state api.TaskState, err error) {
	h.cancel()
	t.State, t.Ended = state, time.Now().UnixMilli()
	if errors.Is(err, context.Canceled) {
		t.Error = "it was stopped before it finished"
	} else if err != nil {
		t.Error = err.Error()
	}
	h.mu.Lock()
	t.Background = h.task.Background
	h.task, h.err, h.progress, h.unread = t, err, nil, nil
	h.mu.Unlock()

	c := h.crew
	parent := c.rt.Live(h.parent)
	if parent != nil {
		if err := parent.Record(api.TaskEvent.New(t)); err != nil {
			c.rt.Logger.Warn("a task's end was not logged", "task", h.id, "error", err)
		}
	}
	c.mu.Lock()
	if c.running[h.id] == h {
		delete(c.running, h.id)
	}
	c.mu.Unlock()
	close(h.done)
	if parent != nil {
		parent.Wake()
	}
}

// ended returns a handle on a task that is over.
func (c *Crew) ended(parent string, t api.Task) *Handle {
	h := &Handle{crew: c, id: t.ID, parent: parent, task: t, done: make(chan struct{}), cancel: func() {}}
	close(h.done)
	return h
}

// claim takes over the delivery of an ended task. It returns the events to log
// with the result, or none if that has been delivered already.
func (h *Handle) claim() []chat.Event {
	c := h.crew
	c.mu.Lock()
	i := slices.Index(c.open[h.parent], h)
	if i >= 0 {
		if c.open[h.parent] = slices.Delete(c.open[h.parent], i, i+1); len(c.open[h.parent]) == 0 {
			delete(c.open, h.parent)
		}
	}
	c.mu.Unlock()
	if i < 0 {
		return nil
	}
	return []chat.Event{deliveredEvent.New(h.status().Key)}
}
