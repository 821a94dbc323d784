package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/core/session"
	"github.com/reeve/reeve/internal/store"
	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/work/review"
)

func (p *project) create(asked chat.Session) (info chat.Session, err error) {
	info = chat.Session{ID: asked.ID, ParentID: asked.ParentID, Title: asked.Title, Agent: asked.Agent, Model: asked.Model, Extra: asked.Extra}
	if err := checkID(info.ID, "ses", "a session's id"); err != nil {
		return info, err
	}
	info.ID = cmp.Or(info.ID, chat.NewID("ses"))
	if info.Agent != "" {
		if _, err := p.Roster.Agent(info.Agent); err != nil {
			return info, err
		}
	}
	if info.ParentID != "" {
		if _, err := p.Session(info.ParentID); err != nil {
			return info, err
		}
	}
	err = p.chore(info.ID, func() (err error) {
		info, err = p.NewSession(info)
		return err
	})
	return info, err
}

// checkID vets an id that a client chose, if it chose one. It may also name a file.
func checkID(id, prefix, what string) error {
	if id != "" && (!strings.HasPrefix(id, prefix) || len(id) > 80 || strings.ContainsFunc(id, text.Unplain)) {
		return api.Usagef("%s must start with %s, and have at most 80 letters, digits, _ and -", what, prefix)
	}
	return nil
}

// ensure creates a session unless it exists.
func (p *project) ensure(id string) error {
	_, err := p.Session(id)
	if errors.Is(err, store.ErrNotFound) && id != "" {
		_, err = p.create(chat.Session{ID: id})
	}
	return err
}

func (p *project) load(tail api.Tail) (h api.History, err error) {
	h.Busy = p.host.markLeft(tail.Session, false)
	p.show(tail.Session, true)
	events, err := p.Events(tail.Session)
	if err != nil {
		return h, err
	}
	messages := 0
	for _, e := range slices.Backward(events) {
		if e.Kind == string(chat.MessageEvent) {
			messages++
			if tail.Messages > 0 && messages > tail.Messages {
				continue
			}
		}
		if e.Kind != string(chat.EpochEvent) {
			h.Events = append(h.Events, e)
		}
	}
	slices.Reverse(h.Events)
	h.Asks = p.host.asks.list(p.Config.Paths.Root)
	if h.Backlog, err = p.host.backlog(tail.Session); err != nil {
		return h, err
	}
	h.Family, err = p.Store.Family(tail.Session)
	return h, err
}

func (p *project) edit(d api.Details) error {
	return p.holding(d.Session).EditSession(d.Session, func(s *chat.Session) {
		if d.Title != nil {
			s.Title = *d.Title
		}
		if d.Archived != nil {
			s.Archived = *d.Archived
		}
		extra := map[string]json.RawMessage{}
		maps.Copy(extra, s.Extra)
		maps.Copy(extra, d.Extra)
		for name, more := range d.Append {
			var items []json.RawMessage
			_ = json.Unmarshal(extra[name], &items)               // there may be none
			extra[name], _ = json.Marshal(append(items, more...)) // each has been decoded or encoded once already
		}
		s.Extra = extra
	})
}

// atRest does a chore that makes no sense in the middle of a job, and refuses
// while one runs. It does wait for one that has only its last steps to take.
func (p *project) atRest(id string, do func() error) error {
	info, err := p.Session(id)
	if err != nil {
		return err
	}
	if info.State == chat.Executing && p.holding(id).holds(id) {
		return session.ErrBusy
	}
	return p.chore(id, do)
}

func (p *project) rewind(id string, move func() (api.Rewound, error)) (done api.Rewound, err error) {
	err = p.atRest(id, func() (err error) {
		done, err = move()
		return err
	})
	return done, err
}

func (p *project) release(id string) error {
	if p.host.busy(id) {
		return session.ErrBusy
	}
	return p.chore(id, func() error { return p.Release(id) })
}

func (p *project) leave(id string) (kept bool, err error) {
	p.show(id, false)
	if p.host.markLeft(id, true) {
		return true, nil
	}
	err = p.chore(id, func() error { return errors.Join(p.Retention.Discard(id), p.Release(id)) })
	if _, gone := p.Session(id); errors.Is(gone, store.ErrNotFound) {
		return false, nil
	}
	return true, err
}

func (p *project) delete(id string) error {
	family, err := p.Store.Family(id)
	if err != nil {
		return err
	}
	for _, member := range family {
		p.host.interrupt(member.ID)
		_ = p.release(member.ID) // Delete reports one that is still at work
	}
	if err := p.chore(id, func() error { return p.Retention.Delete(id) }); err != nil {
		return err
	}
	return p.host.drop(id)
}

func (p *project) importSession(x *opencode.Export) (done api.Imported, err error) {
	if x == nil {
		return done, api.Usagef("there is no export to import")
	}
	if err := x.Validate(); err != nil {
		return done, api.Usage(err)
	}
	done.IDs = []string{x.Info.ID}
	err = p.chore(x.Info.ID, func() (err error) {
		if err = p.Release(x.Info.ID); err == nil {
			done.Warnings, err = p.Import(x, p.Roster)
		}
		return err
	})
	return done, err
}

func (p *project) fork(w api.Words) (chat.Session, error) {
	info, err := p.Own(w.ID)
	if err != nil {
		return info, err
	}
	return p.Fork(info, w.Text)
}

func (p *project) compare(ctx context.Context, in api.Comparing) (change api.Comparison, err error) {
	if in.Own {
		change.Name = "this session's changes"
		change.Files, err = p.Rewinder.Diff(in.Session, "", true)
	} else {
		change, err = p.Reviewer.Compare(ctx, in)
	}
	change.Files = review.JoinRenames(change.Files)
	return change, err
}

// show records whether a terminal has a session on its screen. Work that others
// give that session then comes to this host, where the terminal sees it.
func (p *project) show(id string, shown bool) {
	h := p.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if !shown {
		delete(h.shown, id)
	} else if p.conn.place.Audience == api.Terminal && h.watchers[p.conn.key] > 0 {
		h.shown[id] = p.conn.key
	}
}

func (h *Host) holds(id string) (bool, error) {
	h.mu.Lock()
	_, shown := h.shown[id]
	h.mu.Unlock()
	return h.held(id) || shown && h.drivenElsewhere(id) == nil, nil
}

// held reports whether a session has a job here, or is open in any project.
func (h *Host) held(id string) bool {
	return h.busy(id) || slices.ContainsFunc(h.opened(), func(p *project) bool { return p.holds(id) })
}

// drivenElsewhere returns an error if another process is at work in a session. This
// host could not stop that work, and words for it would lie in its inbox unread.
func (h *Host) drivenElsewhere(id string) error {
	heldBefore := h.held(id) // it may begin or end here while the store is read
	info, err := h.store.Session(id)
	if err == nil && info.State == chat.Executing && !heldBefore && !h.held(id) {
		return api.Errorf(api.Busy, "session %s is at work in another reeve; if `reeve ps` lists it, `reeve -s %s` joins it", id, id)
	}
	return err
}

func (p *project) steer(w api.Words) error {
	if strings.TrimSpace(w.Text) == "" {
		return api.Usagef("text is missing")
	}
	holder, err := p.holding(w.ID), p.host.drivenElsewhere(w.ID)
	switch {
	case err != nil:
		return err
	case holder.Crew.Running(w.ID) != nil:
		return holder.Crew.SteerTask(w.ID, w.Text)
	}
	return holder.Intake.Steer(w.ID, w.Text)
}

func (p *project) withdraw(id string) ([]string, error) {
	texts, err := p.holding(id).Withdraw(id)
	if len(texts) > 0 {
		p.host.publish(p, id, api.WithdrawnEvent.New(api.None{}))
	}
	return texts, err
}

// note does not queue behind a job, since a plugin may send one from inside that job.
func (p *project) note(prompt api.Prompt) (m *chat.Message, err error) {
	if err := checkID(prompt.Extras.MessageID, "msg", "messageID"); err != nil {
		return nil, err
	}
	holder, mask := p.holding(prompt.Session), p.SharedWorkspace().Rights().Mask
	if p.host.busy(prompt.Session) || holder.Crew.Running(prompt.Session) != nil {
		return holder.Intake.Note(prompt, true, mask)
	}
	err = p.chore(prompt.Session, func() (err error) {
		m, err = p.Intake.Note(prompt, false, mask)
		return err
	})
	return m, err
}

func (p *project) backoff(id string) (*api.Retrying, error) {
	var b *session.Backoff
	if s := p.holding(id).Live(id); s != nil {
		b = s.Backoff()
	}
	if b == nil {
		return nil, nil
	}
	return &api.Retrying{Attempt: b.Attempt, Reason: b.Reason, Until: b.Until.UnixMilli()}, nil
}

func (p *project) tasks(id string, depth int) (tree []api.NestedTask, err error) {
	tasks, err := p.Crew.Tasks(id)
	for _, task := range tasks {
		tree = append(tree, api.NestedTask{Task: task, Depth: depth})
		if task.Child() {
			under, failure := p.tasks(task.ID, depth+1)
			tree, err = append(tree, under...), errors.Join(err, failure)
		}
	}
	return tree, err
}
