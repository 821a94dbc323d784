// Package rewind takes back a session's prompts and brings them back: it moves the
// leaf of the log, and has package undo restore the files. It also says what they changed.
//
// The session must not be running. Each undo is recorded with the session, so
// that a redo can reverse it until the next prompt.
package rewind

import (
	"slices"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/tree/undo"
)

// Rewinder takes back the prompts of one project.
type Rewinder struct{ Runtime *session.Runtime }

// step is one prompt on a session's path.
type step struct {
	id, text string
	before   int64    // the leaf just before it
	messages []string // ids
	changed  bool     // files, as its receipt says
	steers   []steer
}

// steer is a later message of the user's within a prompt.
type steer struct {
	id, text string
	before   int64
}

// filesUndone reports whether all of the prompt's changes have been taken back.
func (s step) filesUndone(undone []chat.Undone) bool {
	return slices.ContainsFunc(undone, func(u chat.Undone) bool {
		at := slices.Index(u.Prompts, s.id)
		return u.Files && (at > 0 || at == 0 && u.Steer == "")
	})
}

// startAt returns the point at which an undo from a message begins. Its id is empty at the prompt's start.
func (s step) startAt(message string) steer {
	if i := slices.IndexFunc(s.steers, func(t steer) bool { return t.id == message }); i >= 0 {
		return s.steers[i]
	}
	return steer{text: s.text, before: s.before}
}

func (r *Rewinder) steps(id string) (steps []step, err error) {
	err = r.Runtime.Store.Walk(id, func(event chat.Event) {
		prompt, begins := chat.PromptEvent.Of(event)
		m, isMessage := chat.MessageEvent.Of(event)
		// OpenCode's exports have messages but no prompt events.
		if imported := isMessage && m.FromUser() && (len(steps) == 0 || steps[len(steps)-1].id == ""); begins || imported {
			steps = append(steps, step{id: prompt.ID, before: event.Parent})
		}
		if judged, ok := receipt.Event.Of(event); ok && len(steps) > 0 {
			steps[len(steps)-1].changed = len(judged.Changed) > 0
		}
		if isMessage && len(steps) > 0 {
			last := &steps[len(steps)-1]
			last.messages = append(last.messages, m.ID)
			switch {
			case !m.FromUser() || len(m.Parts) == 0:
			case last.text == "":
				last.text = m.Parts[0].Text
			default:
				last.steers = append(last.steers, steer{m.ID, m.Parts[0].Text, event.Parent})
			}
		}
	})
	return steps, err
}

// rewrite gives change the writer of a session, which must be this project's own.
func (r *Rewinder) rewrite(id string, change func(*store.Writer) error) error {
	if _, err := r.Runtime.Own(id); err != nil {
		return err
	}
	return r.Runtime.Rewrite(id, change)
}

// Undo takes back a session's last prompt, or more. It spares any file that
// changed after the agent left it. Until the next prompt, Redo reverses it.
func (r *Rewinder) Undo(id string, what api.Rewind) (done api.Rewound, err error) {
	err = r.rewrite(id, func(w *store.Writer) error {
		undone := w.Info().Undone
		if what.Force && what.From == "" && len(undone) > 0 && undone[len(undone)-1].Left != nil {
			return r.completeUndo(w, what.DryRun, &done)
		}
		steps, err := r.steps(id)
		if err != nil {
			return err
		}
		if steps = pick(what, steps, undone); len(steps) == 0 {
			return api.Errorf(api.NothingToDo, "there is nothing to undo in this session")
		}
		start := steps[0].startAt(what.From)
		record, change := chat.Undone{Files: what.Files, Steer: start.id, Forced: what.Force}, store.Update{}
		if done.Prompt = start.text; what.Conversation {
			record.Leaf, change.Leaf, change.Events = w.Leaf(), &start.before, []chat.Event{chat.StateEvent.New(chat.Custom)}
			if change.Delivered, err = dropInbox(&done, w); err != nil {
				return err
			}
		}
		for _, s := range steps {
			record.Prompts = append(record.Prompts, s.id)
			if what.Files && s.id != "" && s.changed && !r.Runtime.Undo.Holds(s.id) {
				done.Notes = append(done.Notes, "the prompt's changes to files stay: their record was not kept, or went with archiving, an import or a deleted session")
				done.Short = true
			}
		}
		if err := r.undoFiles(&record, what.DryRun, &done); err != nil || what.DryRun {
			return err
		}
		change.Edit = func(s *chat.Session) { s.Undone = append(slices.Clip(s.Undone), record) }
		_, err = w.Commit(change)
		return err
	})
	return done, err
}

// completeUndo takes back the files that the session's latest undo spared.
func (r *Rewinder) completeUndo(w *store.Writer, dryRun bool, done *api.Rewound) error {
	undone := slices.Clone(w.Info().Undone)
	record := &undone[len(undone)-1]
	record.Forced, done.Completes = true, true
	if err := r.undoFiles(record, dryRun, done); err != nil || dryRun {
		return err
	}
	_, err := w.Commit(store.Update{Edit: func(s *chat.Session) { s.Undone = undone }})
	return err
}

// undoFiles takes back the changes of a record's prompts, newest first.
func (r *Rewinder) undoFiles(record *chat.Undone, dryRun bool, done *api.Rewound) error {
	var rehearsal undo.Rehearsal
	if dryRun {
		rehearsal = undo.Rehearsal{}
	}
	for i, prompt := range slices.Backward(record.Prompts) {
		if !record.Files || prompt == "" {
			continue
		}
		options := optionsFor(*record, i)
		options.Only, options.Rehearsal = record.Left, rehearsal
		report, err := r.Runtime.Undo.Undo(prompt, options)
		done.Add(report)
		if err != nil {
			return err
		}
	}
	record.Left = nil
	for _, left := range slices.Concat(done.Spared, done.Failed) {
		if !record.Forced {
			record.Left = append(record.Left, left.Path)
		}
	}
	return nil
}

// optionsFor says how a record's prompt with an index was taken back.
func optionsFor(record chat.Undone, i int) undo.Options {
	if i > 0 {
		record.Steer = ""
	}
	return undo.Options{From: record.Steer, Force: record.Forced}
}

// pick returns the steps to take back. An undo of files alone leaves its prompt
// on the path, so the next one goes further back.
func pick(what api.Rewind, steps []step, undone []chat.Undone) []step {
	if !what.Conversation {
		steps = slices.DeleteFunc(steps, func(s step) bool { return s.filesUndone(undone) })
	}
	from := len(steps) - 1
	if what.From != "" {
		from = slices.IndexFunc(steps, func(s step) bool { return slices.Contains(s.messages, what.From) })
	}
	if from < 0 {
		return nil
	}
	return steps[from:]
}

// Redo reverses the session's latest undo.
func (r *Rewinder) Redo(id string) (done api.Rewound, err error) {
	err = r.rewrite(id, func(w *store.Writer) error {
		undone := w.Info().Undone
		if len(undone) == 0 {
			return api.Errorf(api.NothingToDo, "there is nothing to redo in this session")
		}
		record := undone[len(undone)-1]
		for i, prompt := range record.Prompts {
			if record.Files && prompt != "" {
				report, err := r.Runtime.Undo.Redo(prompt, optionsFor(record, i))
				done.Add(report)
				if err != nil {
					return err
				}
			}
		}
		change := store.Update{Edit: func(s *chat.Session) { s.Undone = undone[:len(undone)-1] }}
		if record.Leaf != 0 {
			change.Leaf = &record.Leaf
		}
		_, err := w.Commit(change)
		return err
	})
	return done, err
}

// dropInbox returns the keys of what waits in the inbox, which belongs to the work
// being taken back. The user's own words come back in a note.
func dropInbox(r *api.Rewound, w *store.Writer) (keys []string, err error) {
	items, err := w.Inbox()
	for _, item := range items {
		keys = append(keys, item.Key)
		if words, ok := session.Steering(item); ok {
			r.Notes = append(r.Notes, "the model had not yet read this message, and now will not: "+words)
		}
	}
	return keys, err
}
