package session

import (
	"context"
	"errors"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/hook"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/wait"
)

// Post puts events in a session's inbox, from where they enter its log before
// its next request, exactly once for each key. The inbox is durable, and the
// session need not be open. Posting wakes a session that waits, but never starts
// one that has stopped.
func (rt *Runtime) Post(id, key string, events ...chat.Event) error {
	if err := rt.Store.Post(id, store.Item{Key: key, Events: events}); err != nil {
		return err
	}
	if s := rt.Live(id); s != nil {
		s.mail.Store(true)
		s.Wake()
	}
	return nil
}

// Withdraw takes the user's own words out of the inbox, and returns them oldest
// first. Words that the loop is taking in at that moment may reach the model all the same.
func (s *Session) Withdraw() (texts []string, err error) {
	items, err := s.writer.Inbox()
	keys, texts := Steers(items)
	if err != nil || keys == nil {
		return nil, err
	}
	return texts, s.commit(store.Update{Delivered: keys})
}

// Steers returns the keys and the words of those items that are the user's own.
func Steers(items []store.Item) (keys, texts []string) {
	for _, item := range items {
		if words, ok := Steering(item); ok {
			keys, texts = append(keys, item.Key), append(texts, words)
		}
	}
	return keys, texts
}

// Steering returns the user's words, if that is what an item of an inbox holds.
func Steering(item store.Item) (words string, ok bool) {
	if len(item.Events) == 1 {
		if m, ok := chat.MessageEvent.Of(item.Events[0]); ok && m.FromUser() {
			return m.Text(), true
		}
	}
	return "", false
}

// Wake makes a session that waits ask its stopping hooks again.
func (s *Session) Wake() { wait.Wake(s.wake) }

// sleep waits for [Session.Wake].
func (r *run) sleep(ctx context.Context) error {
	select {
	case <-r.wake:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *run) hasMail() (bool, error) {
	if !r.mail.Load() {
		return false, nil
	}
	items, err := r.writer.Inbox()
	return len(items) > 0, err
}

// drain moves the inbox into the log, each item in one commit with its removal.
func (r *run) drain(ctx context.Context) error {
	if !r.mail.Swap(false) {
		return nil
	}
	items, err := r.writer.Inbox()
	for _, item := range items {
		events, err := r.admit(ctx, item.Events)
		if err == nil {
			err = r.commit(store.Update{Events: events, Delivered: []string{item.Key}})
		}
		if err != nil {
			r.mail.Store(true)
			return err
		}
	}
	return err
}

// admit treats a user's words in the inbox as it would a prompt.
func (r *run) admit(ctx context.Context, posted []chat.Event) (events []chat.Event, err error) {
	for _, e := range posted {
		m, ok := chat.MessageEvent.Of(e)
		if !ok || !m.FromUser() {
			events = append(events, e)
			continue
		}
		if _, err := r.chain(ctx, &hook.Steered{Scope: r.scope, Message: m}); err != nil {
			return nil, err
		}
		if r.parent == nil {
			r.journal.Mark(ctx, m.ID)
		}
		accepted, err := r.accept(ctx, m)
		if refused, ok := errors.AsType[*RefusedError](err); ok {
			r.Publish(chat.NoticeEvent.New(refused.Error()))
		} else if err != nil {
			return nil, err
		}
		events = append(events, accepted...)
	}
	return events, nil
}
