package store

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/reeve/reeve/api/chat"
)

// Writer is the right to change one session. It is safe for concurrent use.
type Writer struct {
	store       *Store
	id, project string
	row         // guarded by store.mu
}

// Create stores a new session together with its first change, and returns its writer.
func (s *Store) Create(info chat.Session, first Update) (*Writer, error) {
	w := &Writer{store: s, id: info.ID, project: info.Project, row: row{info: info}}
	first.create = true
	if _, err := w.Commit(first); err != nil {
		if w.num != 0 {
			w.Release()
		}
		return nil, err
	}
	return w, nil
}

// Acquire returns a session's writer, or an [InUseError]. It restores an archived
// session, and records that one whose process died was interrupted.
func (s *Store) Acquire(id string) (*Writer, error) {
	w, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	last := w.info
	if err = w.restore(); err == nil && last.State == chat.Executing {
		_, err = w.Commit(Update{
			Events: []chat.Event{chat.StateEvent.New(chat.Interrupted)},
			Edit:   func(info *chat.Session) { info.Updated = last.Updated },
		})
	}
	if err != nil {
		w.Release()
		return nil, err
	}
	return w, nil
}

func (s *Store) lock(id string) (*Writer, error) {
	before, err := s.row(id)
	if err == nil {
		err = s.explain(s.locks.denied)
	}
	if err == nil {
		err = s.locks.acquire(id, before.num)
	}
	if err != nil {
		return nil, err
	}
	r, err := s.row(id) // the last holder may have written meanwhile
	if err != nil {
		s.locks.release(before.num)
		return nil, err
	}
	return &Writer{store: s, id: id, project: r.info.Project, row: r}, nil
}

// Release lets another process take the session.
func (w *Writer) Release() { w.store.locks.release(w.num) }

// Info returns the session's details.
func (w *Writer) Info() chat.Session {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return w.info
}

// Leaf returns the sequence number of the last event on the session's path.
func (w *Writer) Leaf() int64 {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	return w.leaf
}

// Update is what one transaction does to a session.
type Update struct {
	// Leaf, if set, first moves the session to that event, or with 0 to its start.
	Leaf *int64
	// Events are appended. A message adds its usage to the session's, and a
	// state event sets the session's state.
	Events []chat.Event
	// Edit changes the session's other details. It must not use the store.
	Edit func(*chat.Session)
	// Delivered names items of the inbox that are now in the log.
	Delivered []string

	// NoHistory lets state events set the state without being logged.
	NoHistory bool

	create bool
	also   func() error // more statements for the same transaction
}

// Commit applies all of an update or none of it, and returns the events as logged.
func (w *Writer) Commit(c Update) ([]chat.Event, error) {
	events, payloads := slices.Clone(c.Events), make([]string, len(c.Events))
	for i, e := range events {
		var err error
		if payloads[i], err = encode(e.Data); err != nil {
			return nil, err
		}
	}
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	before := w.row
	err := s.transact(func() error {
		if c.create {
			if err := w.insert(); err != nil {
				return err
			}
			before.num = w.num
		}
		if c.Leaf != nil {
			w.leaf = *c.Leaf
		}
		for i := range events {
			if state, ok := chat.StateEvent.Of(events[i]); ok {
				if w.info.State = state; c.NoHistory {
					events[i].Session = w.id
					continue
				}
			}
			if err := w.append(&events[i], payloads[i]); err != nil {
				return err
			}
		}
		for _, key := range c.Delivered {
			if _, err := s.exec("UPDATE inbox SET events = NULL WHERE session = ? AND key = ?", w.num, key); err != nil {
				return err
			}
		}
		if c.also != nil {
			if err := c.also(); err != nil {
				return err
			}
		}
		w.info.Updated = time.Now().UnixMilli()
		if c.Edit != nil {
			c.Edit(&w.info)
		}
		return w.save(c.create || c.Edit != nil || w.info.State != before.info.State)
	})
	if err != nil {
		w.row = before
		return nil, err
	}
	s.feed.publish(w.project, events...)
	if c.create || c.Edit != nil || w.info.State != before.info.State {
		w.Publish(chat.SessionEvent.New(w.info))
	}
	return events, nil
}

func (w *Writer) insert() error {
	result, err := w.store.exec("INSERT INTO sessions (id, parent, project, updated, archived, info) VALUES (?, ?, ?, ?, ?, '')",
		w.id, w.info.ParentID, w.project, w.info.Updated, w.info.Archived)
	if err != nil {
		return err
	}
	num, err := result.LastInsertId()
	if err == nil {
		err = w.store.locks.acquire(w.id, num)
	}
	if err == nil {
		w.num = num
	}
	return err
}

func (w *Writer) append(e *chat.Event, payload string) error {
	e.Session, e.Parent = w.id, w.leaf
	if e.Time == 0 {
		e.Time = time.Now().UnixMilli()
	}
	result, err := w.store.exec("INSERT INTO events (session, parent, time, kind, data) VALUES (?, ?, ?, ?, ?)",
		w.num, e.Parent, e.Time, e.Kind, payload)
	if err != nil {
		return err
	}
	if e.Seq, err = result.LastInsertId(); err != nil {
		return err
	}
	w.leaf = e.Seq
	m, _ := chat.MessageEvent.Of(*e)
	if c, ok := chat.CompactionEvent.Of(*e); ok {
		m = c.Summary
	}
	if m != nil {
		w.info.Usage, w.info.Cost = w.info.Usage.Add(m.Usage), w.info.Cost+m.Cost
	}
	if e.Kind == string(chat.HaltEvent) {
		_, err = w.store.exec("INSERT INTO halts (session, time, data) VALUES (?, ?, ?)", w.num, e.Time, payload)
	}
	return err
}

// save writes the session's row. An ordinary turn leaves the indexed columns
// alone, which spares it a page.
func (w *Writer) save(indexed bool) error {
	info, err := encode(w.info)
	if err != nil {
		return err
	}
	if indexed {
		_, err = w.store.exec("UPDATE sessions SET leaf = ?, info = ?, project = ?, updated = ?, archived = ? WHERE num = ?",
			w.leaf, info, w.info.Project, w.info.Updated, w.info.Archived, w.num)
	} else {
		_, err = w.store.exec("UPDATE sessions SET leaf = ?, info = ? WHERE num = ?", w.leaf, info, w.num)
	}
	return err
}

// Publish shows subscribers a live event of this session.
func (w *Writer) Publish(e chat.Event) {
	e.Session = w.id
	w.store.Publish(w.project, e)
}

func encode(v any) (string, error) {
	data, err := json.Marshal(v)
	return string(data), err
}
