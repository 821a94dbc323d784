package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/provider"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/tree/undo"
)

const (
	titleLength   = 50
	cleanUpWithin = 30 * time.Second
)

// run is the state of one [Session.Run]. Only the loop's goroutine changes it,
// and never while calls are running.
type run struct {
	*Session
	in      Input
	parent  *run
	hooks   hook.Chains
	budget  *budget
	journal *undo.Journal

	modelOptional bool // the run may go ahead with no usable model

	scope       tool.Scope
	shared      atomic.Pointer[tool.Scope] // a copy of scope for other goroutines
	fallbacks   []api.Fallback
	steps       int
	lastWords   string // the text of the latest reply that counts as an answer
	cutShort    int    // replies in a row whose last call the output limit cut
	compactions int    // tried since the last reply
	// justCompacted says that the run was a compaction that the user asked for.
	justCompacted bool
	failure       error // of the last request that failed
	switches      int   // how many of the log's agent switches it has heeded

	tools   map[string]*tool.Tool // nil until the epoch has been checked
	request provider.Request
}

// Work is something to do in a session that asks no model itself, such as a plan or a user's own command.
type Work func(context.Context, *tool.Scope) error

// Run has the model work on the input, and returns its last words. A limit ends
// it with a [Halted] error, and a cancelled context with that context's cause.
func (s *Session) Run(ctx context.Context, in Input) (string, error) {
	r := &run{Session: s, in: in}
	err := r.do(ctx, func(ctx context.Context, _ *tool.Scope) error { return r.loop(ctx) })
	return r.lastWords, err
}

// Do is like [Session.Run], with work in the place of the model. The work has
// the agent's rights and the input's limits, and undo covers it.
func (s *Session) Do(ctx context.Context, in Input, work Work) error {
	return (&run{Session: s, in: in}).do(ctx, work)
}

// DoWithoutModel is like [Session.Do], but goes ahead even if no model can be had.
func (s *Session) DoWithoutModel(ctx context.Context, in Input, work Work) error {
	return (&run{Session: s, in: in, modelOptional: true}).do(ctx, work)
}

// do logs the prompt, does the work, and logs how it ended.
func (r *run) do(ctx context.Context, work Work) error {
	r.hooks = r.rt.Hooks.With(r.in.Hooks...)
	if !r.running.CompareAndSwap(nil, r) {
		return ErrBusy
	}
	defer r.running.Store(nil)
	ctx, cancel := r.in.Limits.bound(ctx)
	defer cancel()
	if err := r.setUp(ctx); err != nil {
		return err
	}
	r.last.Store(r)
	err := r.begin(ctx)
	if err == nil {
		err = work(ctx, &r.scope)
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r.end(ctx, err)
}

// setUp finds the agent and the model. It logs nothing, so a mistake in either
// leaves the session as it was.
func (r *run) setUp(ctx context.Context) error {
	info := r.Info()
	r.scope = tool.Scope{SessionID: r.ID, ParentID: info.ParentID, Level: 1, Log: r.log, Publish: r.Publish, OpenWork: r.openWork}
	if r.in.Parent != nil {
		if r.parent = r.in.Parent.running.Load(); r.parent == nil {
			return errors.New("the session that delegated this work has stopped")
		}
		above := r.parent.shared.Load()
		r.scope.Level, r.scope.PromptID = above.Level+1, above.PromptID
		r.scope.Checks = above.Checks
		r.budget, r.journal = r.parent.budget, r.parent.journal
	} else {
		r.budget, r.scope.PromptID = newBudget(r.in.Limits), chat.NewID("msg")
		r.scope.Checks = r.in.Checks
		if r.in.Message != nil {
			r.scope.PromptID = r.in.Message.ID
		}
		if r.rt.Config.Snapshot {
			r.journal = r.rt.Undo.Begin(r.scope.PromptID)
		}
	}
	r.switches = len(r.log.Events(string(chat.SwitchEvent)))
	a, err := r.firstAgent(info)
	if err != nil {
		return AgentError{err}
	}
	return r.become(ctx, a)
}

// begin greets the session and logs the prompt.
func (r *run) begin(ctx context.Context) error {
	var events []chat.Event
	if r.parent == nil {
		events = append(events, chat.PromptEvent.New(chat.Prompt{ID: r.scope.PromptID, Session: r.ID}))
	}
	resumed := !r.greeted && r.opened.State != chat.Beginning
	if !r.greeted {
		var in hook.Input = &hook.Created{Scope: r.scope}
		if resumed {
			in = &hook.Resumed{Scope: r.scope, Previous: r.opened}
		}
		out, err := r.chain(ctx, in)
		if err != nil {
			return err
		}
		events = append(events, out.Events...)
	}
	events = append(events, r.in.Events...)
	title := ""
	if m := r.in.Message; m != nil {
		title = text.Line(m.Text(), titleLength)
		for _, prepare := range r.in.Prepare {
			if err := prepare(ctx, &r.scope, m); err != nil {
				return err
			}
		}
		accepted, err := r.accept(ctx, m)
		if err != nil {
			return err
		}
		events = append(events, accepted...)
	}
	r.greeted = true // only now, since a prompt that is refused takes the greeting with it
	return r.commit(store.Update{Events: append(events, chat.StateEvent.New(chat.Executing)), Edit: func(info *chat.Session) {
		info.Title, info.Undone = cmp.Or(info.Title, title), nil
		info.Agent, info.Model = r.scope.Agent.Name, r.scope.ModelRef()
		if resumed {
			info.Resumed = time.Now().UnixMilli()
		}
	}})
}

// accept returns the events that put a user's message in the log.
func (r *run) accept(ctx context.Context, m *chat.Message) ([]chat.Event, error) {
	m.Agent, m.Model = r.scope.Agent.Name, r.scope.ModelRef()
	in := hook.Prompted{Scope: r.scope, Message: m}
	out, err := r.chain(ctx, &in)
	if err == nil && out.Action != hook.Proceed {
		err = &RefusedError{Reason: out.Reason}
	}
	if err != nil {
		return nil, err
	}
	return append([]chat.Event{chat.MessageEvent.New(in.Message)}, out.Events...), nil
}

// end records how the run ended, even if it was cancelled.
func (r *run) end(ctx context.Context, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpWithin)
	defer cancel()
	ending := r.ending(cause) // before the hooks clear away the open work
	out, err := r.chain(ctx, &hook.Stopped{Scope: r.scope, Err: cause})
	if r.parent == nil {
		for _, note := range r.journal.Notes() {
			r.Publish(chat.NoticeEvent.New(note))
		}
		if err := r.journal.Finish(ctx); err != nil {
			r.Publish(chat.NoticeEvent.New(fmt.Sprintf("undo may miss some of this prompt's changes: %v", err)))
		}
	}
	r.rt.Logger.Info("run ended", "session", r.ID, "agent", r.scope.Agent.Name, "model", r.scope.ModelRef().String(), "requests", r.steps, "error", cause)
	return cmp.Or(cause, err, r.Record(append(out.Events, ending...)...))
}

// ending returns the events that say why the run ended, and in what state.
func (r *run) ending(cause error) (events []chat.Event) {
	state := chat.BetweenTurn
	halted, _ := errors.AsType[*Halted](cause)
	switch {
	case halted != nil:
		return []chat.Event{r.haltEvent(halted), chat.StateEvent.New(chat.Interrupted)}
	case errors.Is(cause, context.Canceled):
		return []chat.Event{chat.StateEvent.New(chat.Interrupted)}
	case r.Info().State == chat.Interrupted: // the prompt never began, so the session is still to be resumed
		state = chat.Interrupted
	case r.justCompacted && cause == nil: // clients take only the first of these for the end of the work
		return []chat.Event{chat.StateEvent.New(chat.BetweenTurn), chat.StateEvent.New(chat.Compacted)}
	}
	if cause != nil {
		events = append(events, chat.ErrorEvent.New(Failure(cause, r.scope.Model.Ref.Provider)))
	}
	return append(events, chat.StateEvent.New(state))
}

// chain runs the hooks for a moment.
func (r *run) chain(ctx context.Context, in hook.Input) (hook.Outcome, error) {
	return r.hooks.Run(ctx, r.rt.Logger, in)
}

// fire is [run.chain] with the events logged.
func (r *run) fire(ctx context.Context, in hook.Input) (hook.Outcome, error) {
	out, err := r.chain(ctx, in)
	return out, cmp.Or(err, r.Record(out.Events...))
}
