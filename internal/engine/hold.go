package engine

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/session"
)

// drive gives work a session that this engine holds from then on. The caller sees
// to it that a session has one piece of work at a time.
func (e *Engine) drive(ctx context.Context, id string, work func(context.Context, *session.Session) error) error {
	s, err := e.hold(id)
	if err != nil {
		return err
	}
	err = work(ctx, s)
	if _, unusable := errors.AsType[session.AgentError](err); unusable {
		return api.Usage(err)
	}
	return err
}

// hold opens a session, and keeps it from other processes until it is released.
func (e *Engine) hold(id string) (*session.Session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.held[id]; s != nil {
		return s, nil
	}
	if _, err := e.own(id); err != nil {
		return nil, err
	}
	s, err := e.rt.Open(id)
	if err == nil {
		e.held[id] = s
	}
	return s, err
}

// Holds reports whether this engine has a session open, or is running a task, with this id.
func (e *Engine) Holds(id string) bool { return e.rt.Live(id) != nil || e.TaskRunning(id) }

// Release lets go of a session that is not running, so that another process can take it.
func (e *Engine) Release(id string) error {
	e.mu.Lock()
	s := e.held[id]
	running := s != nil && s.Running()
	if !running {
		delete(e.held, id)
	}
	e.mu.Unlock() // the user's hooks may be slow, and other sessions must not wait for them
	switch {
	case running:
		return session.ErrBusy
	case s != nil:
		s.Close()
	}
	return nil
}

// Record logs events in a session, even while it runs.
func (e *Engine) Record(id string, events ...chat.Event) error {
	s, err := e.hold(id)
	if err != nil {
		return err
	}
	return s.Record(events...)
}

// Publish shows a live event of a session, to its observer too if it is open.
func (e *Engine) Publish(id string, event chat.Event) {
	if s := e.rt.Live(id); s != nil {
		s.Publish(event)
		return
	}
	event.Session = id
	e.store.Publish(e.Config.Paths.Root, event)
}

// Waiting tells the hooks that an agent waits for the user's answer.
func (e *Engine) Waiting(ctx context.Context, ask chat.Ask) {
	if s := e.rt.Live(ask.Session); s != nil {
		s.Waiting(ctx, ask.Agent+" needs your answer")
	}
}

// Backoff returns the wait that a session is in after a failed request, or nil.
func (e *Engine) Backoff(id string) *session.Backoff {
	if s := e.rt.Live(id); s != nil {
		return s.Backoff()
	}
	return nil
}
