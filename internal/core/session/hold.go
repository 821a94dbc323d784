package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Drive gives work a session that this runtime holds from then on. The caller sees
// to it that a session has one piece of work at a time.
func (rt *Runtime) Drive(ctx context.Context, id string, work func(context.Context, *Session) error) error {
	s, err := rt.hold(id)
	if err != nil {
		return err
	}
	err = work(ctx, s)
	if errors.As(err, new(AgentError)) {
		return api.Usage(err)
	}
	return err
}

// hold opens a session, and keeps it from other processes until it is released.
func (rt *Runtime) hold(id string) (*Session, error) {
	rt.holding.Lock()
	defer rt.holding.Unlock()
	if s := rt.held[id]; s != nil {
		return s, nil
	}
	if _, err := rt.Own(id); err != nil {
		return nil, err
	}
	s, err := rt.Open(id)
	if err == nil {
		rt.keep(s)
	}
	return s, err
}

func (rt *Runtime) keep(s *Session) {
	if rt.held == nil {
		rt.held = map[string]*Session{}
	}
	rt.held[s.ID] = s
}

// NewSession starts an empty session. Without a title, its first prompt gives it one.
func (rt *Runtime) NewSession(info chat.Session) (chat.Session, error) {
	s, err := rt.Create(info)
	if err != nil {
		return info, err
	}
	rt.holding.Lock()
	defer rt.holding.Unlock()
	rt.keep(s)
	return s.Info(), nil
}

// Own returns a session if it belongs to this project. Another's would run
// under the wrong rules, on the wrong files.
func (rt *Runtime) Own(id string) (chat.Session, error) {
	info, err := rt.Store.Recall(id)
	switch {
	case err != nil || info.Project == rt.Config.Paths.Root:
	case !filesys.IsDir(info.Project):
		err = api.Usagef("this session's folder, %s, is gone; start a new session", info.Project)
	default:
		err = api.Usagef("session %s belongs to %s; run reeve there, or export it and import it here", id, info.Project)
	}
	return info, err
}

// Release lets go of a session that is not running, so that another process can take it.
func (rt *Runtime) Release(id string) error {
	rt.holding.Lock()
	s := rt.held[id]
	running := s != nil && s.Running()
	if !running {
		delete(rt.held, id)
	}
	rt.holding.Unlock() // the user's hooks may be slow, and other sessions must not wait for them
	switch {
	case running:
		return ErrBusy
	case s != nil:
		s.Close()
	}
	return nil
}

// ReleaseAll lets go of every session. No work may be under way.
func (rt *Runtime) ReleaseAll() (err error) {
	rt.holding.Lock()
	held := slices.Collect(maps.Keys(rt.held))
	rt.holding.Unlock()
	for _, id := range held {
		err = errors.Join(err, rt.Release(id))
	}
	return err
}

// Record logs events in a session, even while it runs.
func (rt *Runtime) Record(id string, events ...chat.Event) error {
	s, err := rt.hold(id)
	if err != nil {
		return err
	}
	return s.Record(events...)
}

// Publish shows a live event of a session, to its observer too if it is open.
func (rt *Runtime) Publish(id string, event chat.Event) {
	if s := rt.Live(id); s != nil {
		s.Publish(event)
		return
	}
	event.Session = id
	rt.Store.Publish(rt.Config.Paths.Root, event)
}

// Rewrite gives change the writer of a session that is not running.
func (rt *Runtime) Rewrite(id string, change func(*store.Writer) error) error {
	if err := rt.Release(id); err != nil {
		return err
	}
	w, err := rt.Store.Acquire(id)
	if err != nil {
		return err
	}
	defer w.Release()
	return change(w)
}

// EditSession changes a session's details, such as its title, even while it runs.
func (rt *Runtime) EditSession(id string, edit func(*chat.Session)) error {
	if s := rt.Live(id); s != nil {
		return s.Edit(edit)
	}
	return rt.Rewrite(id, func(w *store.Writer) error {
		_, err := w.Commit(store.Update{Edit: edit})
		return err
	})
}

// Withdraw takes back the words that were posted to a session and that the model has not seen yet.
func (rt *Runtime) Withdraw(id string) ([]string, error) {
	rt.holding.Lock() // or a job that begins now would find its session in use
	defer rt.holding.Unlock()
	if s := rt.Live(id); s != nil {
		return s.Withdraw()
	}
	// The background host lets go of a session as soon as it has been stopped.
	w, err := rt.Store.Acquire(id)
	if err != nil {
		return nil, err
	}
	defer w.Release()
	items, err := w.Inbox()
	keys, texts := Steers(items)
	if err != nil || keys == nil {
		return nil, err
	}
	_, err = w.Commit(store.Update{Delivered: keys})
	return texts, err
}

// Subscribe follows the project's events, as [store.Store.Subscribe] describes.
func (rt *Runtime) Subscribe(after int64, want func(chat.Event) bool) *store.Subscription {
	return rt.Store.Subscribe(rt.Config.Paths.Root, after, want)
}
