package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/reeve/reeve/internal/chat"
	"github.com/reeve/reeve/internal/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/workspace/undo"
)

// ErrNoSession is returned for a session that does not exist.
var ErrNoSession = store.ErrNotFound

// NewSession starts an empty session. Without a title, its first prompt gives it one.
func (e *Engine) NewSession(info chat.Session) (chat.Session, error) {
	s, err := e.rt.Create(info)
	if err != nil {
		return info, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.held[s.ID] = s
	return s.Info(), nil
}

// hold opens a session and keeps it from other processes until it is released.
// The caller holds mu.
func (e *Engine) hold(id string) (*session.Session, error) {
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

// own returns a session if it belongs to this project. Another's would run
// under the wrong rules, on the wrong files.
func (e *Engine) own(id string) (chat.Session, error) {
	info, err := e.Session(id)
	if err == nil && info.Project != e.Config.Paths.Root {
		err = Usagef("session %s belongs to %s; run reeve there, or export it and import it here", id, info.Project)
	}
	return info, err
}

// Release lets go of a session that is not running, so that another process can take it.
func (e *Engine) Release(id string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.runs[id] != nil {
		return session.ErrBusy
	}
	if s := e.held[id]; s != nil {
		s.Close()
		delete(e.held, id)
	}
	return nil
}

// rewrite gives change the writer of a session that is not running.
func (e *Engine) rewrite(id string, change func(*store.Writer) error) error {
	if err := e.Release(id); err != nil {
		return err
	}
	w, err := e.store.Acquire(id)
	if err != nil {
		return err
	}
	defer w.Release()
	return change(w)
}

// Session returns a session of any project. Naming an archived one restores it, with its children.
func (e *Engine) Session(id string) (chat.Session, error) {
	info, err := e.store.Session(id)
	if err != nil || info.Archived == 0 {
		return info, err
	}
	family, err := e.store.Family(id)
	for i := len(family) - 1; err == nil && i >= 0; i-- {
		err = e.store.Restore(family[i].ID)
	}
	info.Archived = 0
	return info, err
}

// Sessions lists the project's top-level sessions, newest first. A limit of 0 is none.
func (e *Engine) Sessions(limit int, archived bool) ([]chat.Session, error) {
	return e.store.List(store.Query{Project: e.Config.Paths.Root, Limit: limit, Archived: archived})
}

// Children lists the sessions that one session started, oldest first.
func (e *Engine) Children(id string) ([]chat.Session, error) { return e.store.Children(id) }

// Events returns a session's events from its start to its leaf.
func (e *Engine) Events(id string) ([]chat.Event, error) {
	if _, err := e.Session(id); err != nil {
		return nil, err
	}
	return e.store.Path(id)
}

// Find returns the session with this id, or with none the project's latest.
func (e *Engine) Find(id string) (chat.Session, error) {
	if id != "" {
		return e.Session(id)
	}
	latest, err := e.Sessions(1, true)
	if err != nil {
		return chat.Session{}, err
	}
	if len(latest) == 0 {
		return chat.Session{}, fmt.Errorf("%w: this project has none yet; start one with `reeve run`", store.ErrNotFound)
	}
	return e.Session(latest[0].ID)
}

// EditSession changes a session's details, such as its title, even while it runs.
func (e *Engine) EditSession(id string, edit func(*chat.Session)) error {
	if s := e.rt.Live(id); s != nil {
		return s.Edit(edit)
	}
	return e.rewrite(id, func(w *store.Writer) error {
		_, err := w.Commit(store.Change{Edit: edit})
		return err
	})
}

// Fork copies a session, up to but not including the message before, or whole
// if that is empty. The original may be in use.
func (e *Engine) Fork(id, before string) (chat.Session, error) {
	info, err := e.own(id)
	if err != nil {
		return info, err
	}
	path, err := e.store.Path(id)
	if err != nil {
		return info, err
	}
	var events []chat.Event
	for _, event := range path {
		// A prompt begins before its message, and undo in the copy must not take it back.
		prompt, begins := session.PromptEvent.Of(event)
		if m, ok := chat.MessageEvent.Of(event); ok && m.ID == before || begins && prompt.ID == before {
			break
		}
		if event.Kind != string(chat.StateEvent) && event.Kind != string(chat.HaltEvent) {
			events = append(events, event)
		}
	}
	now := time.Now().UnixMilli()
	fork := chat.Session{
		ID: chat.NewID("ses"), Project: info.Project, Directory: info.Directory, Title: info.Title + " (fork)",
		Agent: info.Agent, Model: info.Model, Extra: info.Extra, Created: now, Updated: now,
	}
	w, err := e.store.Create(fork, store.Change{
		Events: append(events, chat.StateEvent.New(chat.Custom)),
		// The original has paid for what was copied.
		Edit: func(s *chat.Session) { s.Usage, s.Cost = chat.Usage{}, 0 },
	})
	if err != nil {
		return fork, err
	}
	defer w.Release()
	return w.Info(), nil
}

// Delete removes a session for good, with its children and what undo kept for it.
func (e *Engine) Delete(id string) error {
	if err := e.Release(id); err != nil {
		return err
	}
	family, err := e.store.Family(id)
	if err != nil {
		return err
	}
	prompts, err := e.store.Events(id, string(session.PromptEvent))
	if err != nil {
		return err
	}
	if err := e.store.Delete(idsOf(family)...); err != nil {
		return err
	}
	return e.dropUndo(family[0], prompts)
}

// dropUndo removes the undo journals of a session's own prompts.
func (e *Engine) dropUndo(s chat.Session, prompts []chat.Event) (err error) {
	journals := undo.Open(e.Config.Paths.Data, s.Project)
	for _, event := range prompts {
		if prompt, ok := session.PromptEvent.Of(event); ok && prompt.Session == s.ID {
			err = errors.Join(err, journals.Drop(prompt.ID))
		}
	}
	return err
}

func idsOf(sessions []chat.Session) []string {
	ids := make([]string, len(sessions))
	for i, s := range sessions {
		ids[i] = s.ID
	}
	return ids
}

// Discard deletes a session in which nothing has happened, and leaves any other alone.
func (e *Engine) Discard(id string) error {
	info, err := e.Session(id)
	if err != nil || info.Agent != "" || info.State == chat.Custom {
		return err
	}
	return e.Delete(id)
}
