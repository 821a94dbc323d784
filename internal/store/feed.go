package store

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/sys/wait"
)

const (
	backlog  = 8192 // events that wait for one subscriber
	pageSize = 256  // events read back at a time
)

// feed hands events to subscribers without ever waiting for one.
type feed struct {
	mu          sync.Mutex
	subscribers []*Subscription
	recaps      map[string]recap // by session
}

// Subscription is one reader's place in a project's events. A reader that falls
// too far behind misses live events, but never a logged one: those are read back
// from the database.
type Subscription struct {
	store   *Store
	project string
	want    func(chat.Event) bool
	wake    chan struct{}

	// Guarded by feed.mu.
	queue  []chat.Event
	behind bool  // logged events after seq are missing from queue
	seq    int64 // of the last logged event that was handed over or queued
	closed bool
}

// Subscribe follows the events of a project, or of all if project is empty. If
// after is above 0, logged events with a later sequence number come first. Only
// events that want accepts are delivered; it must be quick, and nil accepts all.
func (s *Store) Subscribe(project string, after int64, want func(chat.Event) bool) *Subscription {
	if want == nil {
		want = func(chat.Event) bool { return true }
	}
	sub := &Subscription{store: s, project: project, want: want, wake: make(chan struct{}, 1), seq: after, behind: after > 0}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.subscribers = append(s.feed.subscribers, sub)
	return sub
}

// Publish shows a project's subscribers a live event.
func (s *Store) Publish(project string, e chat.Event) {
	e.Time = time.Now().UnixMilli()
	s.feed.publish(project, e)
}

func (f *feed) publish(project string, events ...chat.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range events {
		f.remember(project, e)
	}
	for _, sub := range f.subscribers {
		if sub.project != "" && sub.project != project {
			continue
		}
		for _, e := range events {
			if sub.want(e) {
				sub.offer(e)
			}
		}
	}
}

func (sub *Subscription) offer(e chat.Event) {
	switch {
	case sub.behind:
	case len(sub.queue) < backlog:
		sub.queue, sub.seq = append(sub.queue, e), max(sub.seq, e.Seq)
	case e.Seq != 0:
		sub.behind, sub.seq = true, e.Seq-1
	}
	wait.Wake(sub.wake)
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, sub := range f.subscribers {
		sub.closed, sub.behind = true, false
		wait.Wake(sub.wake)
	}
	f.subscribers = nil
}

// Close stops new events. Next still returns those that wait, then [io.EOF].
func (sub *Subscription) Close() {
	f := &sub.store.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subscribers = slices.DeleteFunc(f.subscribers, func(other *Subscription) bool { return other == sub })
	sub.closed = true
	wait.Wake(sub.wake)
}

// Next waits for events and returns all that are ready, in order. Only one
// goroutine may call it.
func (sub *Subscription) Next(ctx context.Context) ([]chat.Event, error) {
	f := &sub.store.feed
	for {
		f.mu.Lock()
		events, behind, closed := sub.queue, sub.behind, sub.closed
		sub.queue = nil
		f.mu.Unlock()
		switch {
		case len(events) > 0:
			return events, nil
		case behind:
			if events, err := sub.catchUp(); err != nil || len(events) > 0 {
				return events, err
			}
			continue
		case closed:
			return nil, io.EOF
		}
		select {
		case <-sub.wake:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// catchUp reads back a page of logged events. Commits wait meanwhile, so none
// can fall between the last page and the first event that is queued again.
func (sub *Subscription) catchUp() ([]chat.Event, error) {
	s := sub.store
	s.mu.Lock()
	defer s.mu.Unlock()
	var page []chat.Event
	err := s.each(selectEvents+"WHERE seq > ?1 AND ?2 IN ('', project) ORDER BY seq LIMIT ?3", []any{sub.seq, sub.project, pageSize},
		scanEvent(func(e chat.Event) { page = append(page, e) }))
	if err != nil {
		return nil, s.explain(err)
	}
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if sub.behind = len(page) == pageSize; len(page) > 0 {
		sub.seq = page[len(page)-1].Seq
	}
	return slices.DeleteFunc(page, func(e chat.Event) bool { return !sub.want(e) }), nil
}
