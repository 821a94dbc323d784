package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reeve/reeve/internal/session"
)

// keepIdle is how long a session stays in memory, and closed to other processes, after its last prompt.
const keepIdle = 2 * time.Minute

// turns lets the work on each session go one piece at a time, in the order asked.
type turns struct {
	mu    sync.Mutex
	lanes map[string]*lane
}

// lane is one session's queue. It exists until the session has been idle for a while.
type lane struct {
	last    chan struct{} // closes when the newest work has ended
	waiting map[*turn]bool
	idle    *time.Timer
}

type turn struct{ cancel context.CancelFunc }

// enqueue reserves the session's next turn, and returns the function that takes it.
// That must be called once; work does not depend on the request staying open.
func (c *call) enqueue(work func(context.Context) error) func() error {
	ctx, cancel := context.WithCancel(c.ctx)
	p, id, mine, ended := c.project, c.session.ID, &turn{cancel}, make(chan struct{})
	before := c.turns.join(id, mine, ended)
	c.keep(p)
	return func() error {
		defer c.done(p)
		defer close(ended)
		defer c.turns.leave(id, mine, func() {
			if c.open != nil {
				_ = p.Release(id) // it is busy only if work has come since, which will release it
			}
		})
		defer cancel()
		if before != nil {
			<-before
		}
		for { // a plugin, or the terminal, may be at work in the session too
			if err := errors.Join(context.Cause(ctx), p.Wait(ctx, id)); err != nil {
				return err
			}
			if err := work(ctx); !errors.Is(err, session.ErrBusy) || !p.Busy(id) {
				return err
			}
		}
	}
}

func (t *turns) join(id string, mine *turn, ended chan struct{}) (before chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lanes[id]
	if l == nil {
		if l = (&lane{waiting: map[*turn]bool{}}); t.lanes == nil {
			t.lanes = map[string]*lane{}
		}
		t.lanes[id] = l
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	before, l.last, l.waiting[mine] = l.last, ended, true
	return before
}

func (t *turns) leave(id string, mine *turn, release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lanes[id]
	if delete(l.waiting, mine); len(l.waiting) > 0 {
		return
	}
	l.idle = time.AfterFunc(keepIdle, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.lanes[id] == l && len(l.waiting) == 0 {
			delete(t.lanes, id)
			release()
		}
	})
}

// cancel interrupts a session's work, and drops what waits behind it.
func (t *turns) cancel(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.lanes[id]; l != nil {
		for waiting := range l.waiting {
			waiting.cancel()
		}
	}
}

// pending returns the sessions that have work under way or waiting.
func (t *turns) pending() (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, l := range t.lanes {
		if len(l.waiting) > 0 {
			ids = append(ids, id)
		}
	}
	return ids
}
