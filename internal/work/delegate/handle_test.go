package delegate

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/job"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
)

// bench is a crew with one slot and one top session, whose tasks end when the test says.
type bench struct {
	*Crew
	t      *testing.T
	parent *session.Session
	scope  tool.Scope
}

func newBench(t *testing.T) *bench {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	rt := &session.Runtime{Config: new(config.Config), Store: db, Logger: slog.New(slog.DiscardHandler)}
	rt.Config.BackgroundTask.DefaultConcurrency = 1
	parent, err := rt.Create(chat.Session{})
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{New(rt), t, parent, tool.Scope{SessionID: parent.ID, Level: 1, Log: parent.Log()}}
	t.Cleanup(func() { b.Close(); parent.Close(); db.Close() })
	return b
}

// start launches a task, and returns it with a function that ends it and waits for that.
func (b *bench) start(task api.Task) (h *Handle, end func(error)) {
	outcome := make(chan error, 1)
	spec := job.Spec{Queued: task.Child(), Run: func(ctx context.Context, _ *job.Ticket) error {
		select {
		case err := <-outcome:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}}
	h = &Handle{task: task, unread: map[string]bool{}}
	if err := b.launch(context.Background(), b.parent, h, spec, func(t *api.Task) { t.Result = "said" }); err != nil {
		b.t.Fatal(err)
	}
	return h, func(err error) { outcome <- err; <-h.done }
}

func (b *bench) record(events []chat.Event) {
	if err := b.parent.Record(events...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) expectLogged(id string, want ...api.TaskState) {
	b.t.Helper()
	var got []api.TaskState
	for _, task := range api.TaskEvent.All(b.scope.Log) {
		if task.ID == id {
			got = append(got, task.State)
		}
	}
	if !slices.Equal(got, want) {
		b.t.Errorf("%s is logged as %v, want %v", id, got, want)
	}
}

func (b *bench) expectAtStop(want hook.Action) {
	b.t.Helper()
	if out, _ := b.hold(b.t.Context(), &hook.Stopping{Scope: b.scope}); out.Action != want {
		b.t.Errorf("a model that stops gets action %d, want %d", out.Action, want)
	}
}

func TestEachWayToEndIsLoggedAndDeliveredOnce(t *testing.T) {
	b := newBench(t)
	for state, finish := range map[api.TaskState]func(*Handle, func(error)){
		api.TaskCompleted: func(_ *Handle, end func(error)) { end(nil) },
		api.TaskFailed:    func(_ *Handle, end func(error)) { end(errors.New("broken")) },
		api.TaskCancelled: func(h *Handle, _ func(error)) { h.Cancel() },
	} {
		h, end := b.start(api.Task{ID: string(state), Agent: "general"})
		finish(h, end)
		task, err := h.Wait(t.Context())
		if task.State != state || task.Result != "said" || (err == nil) != (state == api.TaskCompleted) || (task.Error == "") != (err == nil) {
			t.Errorf("want %s, got %+v and %v", state, task, err)
		}
		b.expectLogged(h.id, api.TaskPending, state)
		if b.Running(h.id) != nil || !errors.Is(h.Steer("more"), ErrEnded) {
			t.Errorf("a task that is %s still runs", state)
		}
		if first, second := h.claim(), h.claim(); len(first) != 1 || second != nil {
			t.Errorf("it was delivered as %v, and then as %v", first, second)
		}
	}
}

func TestATaskThatIsCancelledInTheQueueLeavesTheSlotAlone(t *testing.T) {
	b := newBench(t)
	first, end := b.start(api.Task{ID: "first", Agent: "general"})
	second, _ := b.start(api.Task{ID: "second", Agent: "general"})
	if state := second.scheduled().State(); state != api.TaskPending {
		t.Errorf("the second of two tasks for one slot is %s", state)
	}
	gaveUp, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = second.Wait(gaveUp)
	b.expectLogged("second", api.TaskPending, api.TaskCancelled)
	if first.hasEnded() {
		t.Error("the first ended too")
	}
	end(nil)
	b.expectLogged("first", api.TaskPending, api.TaskCompleted)
}

func TestAModelMayStopOnlyOnceItHasSeenItsBackgroundAgents(t *testing.T) {
	b := newBench(t)
	b.start(api.Task{ID: "server", Background: true})
	b.expectAtStop(hook.Proceed)
	h, end := b.start(api.Task{ID: "agent", Agent: "general", Background: true})
	b.expectAtStop(hook.Wait)
	end(nil)
	b.expectAtStop(hook.Continue)
	h.claim()
	b.expectAtStop(hook.Proceed)
}

func TestDetachingEndsTheWaitAndNotTheTask(t *testing.T) {
	b := newBench(t)
	h, end := b.start(api.Task{ID: "agent", Agent: "general"})
	signal := b.Detached(b.parent.ID)
	b.Detach(b.parent.ID)
	if h.await(t.Context(), signal) || h.hasEnded() {
		t.Error("the task ended")
	}
	h.toBackground()
	end(nil)
	if !h.await(t.Context(), b.Detached(b.parent.ID)) || !h.status().Background {
		t.Errorf("the next wait was detached too, or the task is not in the background: %+v", h.status())
	}
}

func TestWhatARunLeavesBehind(t *testing.T) {
	for level, want := range map[int][]string{1: {"background", "command"}, 2: nil} {
		b := newBench(t)
		b.scope.Level = level
		b.start(api.Task{ID: "awaited", Agent: "general"})
		b.start(api.Task{ID: "background", Agent: "general", Background: true})
		command, _ := b.start(api.Task{ID: "command", Background: true})
		b.record(b.dismiss(t.Context(), &b.scope))
		b.expectLogged("awaited", api.TaskPending, api.TaskCancelled)
		b.expectLogged("background", api.TaskPending, api.TaskCancelled)
		var left []string
		for _, task := range undelivered(b.scope.Log) {
			left = append(left, task.ID)
		}
		if slices.Sort(left); !slices.Equal(left, want) || command.hasEnded() != (level > 1) {
			t.Errorf("level %d left %v, and its command ended: %v", level, left, command.hasEnded())
		}
	}
}

func TestANewProcessTakesUpEachUndeliveredTaskOnce(t *testing.T) {
	b := newBench(t)
	b.record([]chat.Event{
		api.TaskEvent.New(api.Task{ID: "told", Key: "1", State: api.TaskCompleted}), deliveredEvent.New("1"),
		api.TaskEvent.New(api.Task{ID: "untold", Key: "2", State: api.TaskCompleted}),
		api.TaskEvent.New(api.Task{ID: "cut off", Key: "3", State: api.TaskRunning}),
	})
	for range 2 {
		b.record(b.recover(&b.scope))
	}
	b.expectLogged("untold", api.TaskCompleted)
	b.expectLogged("cut off", api.TaskRunning, api.TaskFailed)
	if found := b.handles(b.parent.ID); len(found) != 2 || !found[0].status().Background {
		t.Fatalf("found %+v", found)
	}
	b.scope.Log = &chat.Log{} // an undo takes the tasks out of the log
	b.recover(&b.scope)
	if found := b.handles(b.parent.ID); len(found) != 0 {
		t.Errorf("after an undo, %d are still to be delivered", len(found))
	}
}

func TestRetriesShareABudgetWithTheProviders(t *testing.T) {
	for name, c := range map[string]struct {
		failure provider.Error
		waited  time.Duration
	}{
		"down at once":          {provider.Error{Kind: provider.Down, Attempts: 1}, 3 * time.Second},
		"down after 3 attempts": {provider.Error{Kind: provider.Down, Attempts: 3}, time.Second},
		"down after 7 attempts": {provider.Error{Kind: provider.Down, Attempts: 7}, 0},
		"refused":               {provider.Error{Kind: provider.Invalid, Attempts: 1}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			k := &child{handle: &Handle{crew: New(&session.Runtime{Config: new(config.Config)})}}
			began := time.Now()
			<-k.handle.crew.scheduler.Start(t.Context(), job.Spec{Run: func(ctx context.Context, j *job.Ticket) error {
				for {
					if out, err := k.retry(j)[0].Failed(ctx, &hook.Failed{Err: &c.failure}); out.Action != hook.Continue {
						return err
					}
				}
			}}).Done()
			if waited := time.Since(began); waited != c.waited {
				t.Errorf("%s: waited %v, want %v", name, waited, c.waited)
			}
		})
	}
}
