package session

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/store"
)

// Session is an open conversation, held by this process until it is closed.
// Its methods are safe for concurrent use.
type Session struct {
	ID string

	rt     *Runtime
	writer *store.Writer
	log    *chat.Log
	opened chat.Session // its details when it was opened

	running atomic.Pointer[run]
	last    atomic.Pointer[run] // the latest to have started
	greeted bool                // the created or resumed hooks have run; guarded by running
	history history             // guarded by running
	mail    atomic.Bool         // the inbox may hold something
	wake    chan struct{}
	backoff atomic.Pointer[Backoff]

	mu sync.Mutex // keeps log in the order of the store
}

// Info returns the session's details.
func (s *Session) Info() chat.Session { return s.writer.Info() }

// Log returns the session's log, which goes on growing.
func (s *Session) Log() *chat.Log { return s.log }

// Running reports whether a run is under way.
func (s *Session) Running() bool { return s.running.Load() != nil }

// Close lets go of the session. It must not be running.
func (s *Session) Close() {
	if r := s.last.Load(); r != nil && r.parent == nil {
		ctx, cancel := context.WithTimeout(context.Background(), cleanUpWithin)
		r.announce(ctx, &hook.Closed{Scope: *r.shared.Load()})
		cancel()
	}
	s.last.Store(nil)
	s.rt.mu.Lock()
	defer s.rt.mu.Unlock()
	if s.rt.open[s.ID] == s {
		delete(s.rt.open, s.ID)
		s.writer.Release()
	}
}

// Waiting tells the hooks that the session's agent has asked the user something.
func (s *Session) Waiting(ctx context.Context, notice string) {
	if r := s.last.Load(); r != nil {
		r.announce(ctx, &hook.Waiting{Scope: *r.shared.Load(), Notice: notice})
	}
}

// announce runs the hooks, from any goroutine, for a moment at which they have no say.
func (r *run) announce(ctx context.Context, in hook.Input) {
	if _, err := r.chain(ctx, in); err != nil {
		r.rt.Logger.Warn("hook failed", "moment", fmt.Sprintf("%T", in), "error", err)
	}
}

// Record logs events at once, from any goroutine. It is for records of work,
// such as a plan's progress; words for the model go through [Runtime.Post].
func (s *Session) Record(events ...chat.Event) error {
	if len(events) == 0 {
		return nil
	}
	return s.commit(store.Update{Events: events})
}

// Edit changes the session's details.
func (s *Session) Edit(edit func(*chat.Session)) error { return s.commit(store.Update{Edit: edit}) }

// Publish shows a live event to whoever is watching.
func (s *Session) Publish(e chat.Event) {
	s.writer.Publish(e)
	s.observe(e)
}

// Scope returns the scope of the run under way, or nil.
func (s *Session) Scope() *tool.Scope {
	if r := s.running.Load(); r != nil {
		return r.shared.Load()
	}
	return nil
}

func (s *Session) observe(e chat.Event) {
	if r := s.running.Load(); r != nil {
		r.hooks.Observe(e)
	}
}

func (s *Session) commit(c store.Update) error {
	c.NoHistory = !s.rt.Config.Features.SessionStateTracking
	s.mu.Lock()
	defer s.mu.Unlock()
	logged, err := s.writer.Commit(c)
	for _, e := range logged {
		s.log.Apply(e)
		s.observe(e)
	}
	return err
}
