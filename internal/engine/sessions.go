package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/undo"
)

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

// own returns a session if it belongs to this project. Another's would run
// under the wrong rules, on the wrong files.
func (e *Engine) own(id string) (chat.Session, error) {
	info, err := e.Session(id)
	if err == nil && info.Project != e.Config.Paths.Root {
		err = api.Usagef("session %s belongs to %s; run reeve there, or export it and import it here", id, info.Project)
	}
	return info, err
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

// EditSession changes a session's details, such as its title, even while it runs.
func (e *Engine) EditSession(id string, edit func(*chat.Session)) error {
	if s := e.rt.Live(id); s != nil {
		return s.Edit(edit)
	}
	return e.rewrite(id, func(w *store.Writer) error {
		_, err := w.Commit(store.Update{Edit: edit})
		return err
	})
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
	prompts, err := e.store.Events(id, string(chat.PromptEvent))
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
		if prompt, ok := chat.PromptEvent.Of(event); ok && prompt.Session == s.ID {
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

// Fork is [history.Records.Fork] for a session of this project.
func (e *Engine) Fork(id, before string) (chat.Session, error) {
	info, err := e.own(id)
	if err != nil {
		return info, err
	}
	return e.Records.Fork(info, before)
}

// Import is [history.Records.Import] for an export that is yet to be checked.
func (e *Engine) Import(x *opencode.Export) error {
	if err := x.Validate(); err != nil {
		return api.Usage(err)
	}
	if err := e.Release(x.Info.ID); err != nil {
		return err
	}
	return e.Records.Import(x, e.rt.Roster)
}

// Compact summarises a session's history now, on its own model if none is named. Interrupt stops it.
func (e *Engine) Compact(ctx context.Context, id string, model chat.ModelRef) error {
	return e.drive(ctx, id, func(ctx context.Context, s *session.Session) error {
		return s.Compact(ctx, model)
	})
}

// Retitle has the small model, or else the session's, replace a title that is
// only the clipped start of the first prompt. Any other title stays.
func (e *Engine) Retitle(ctx context.Context, id, prompt string) error {
	info, err := e.Session(id)
	if off := e.Config.Agent["title"].Disable; err != nil || !strings.HasSuffix(info.Title, "…") || off != nil && *off {
		return err
	}
	title, reply, err := e.rt.Title(ctx, id, e.smallModel(ctx, info.Model), prompt)
	if err != nil {
		return err
	}
	return e.EditSession(id, func(s *chat.Session) {
		s.Usage, s.Cost = s.Usage.Add(reply.Usage), s.Cost+reply.Cost
		if s.Title == info.Title {
			s.Title = cmp.Or(title, s.Title)
		}
	})
}
