package store

import (
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/reeve/reeve/api/chat"
)

// Walk calls fn with the events from a session's start to its leaf. It holds
// one event at a time, and fn must not use the store.
func (s *Store) Walk(id string, fn func(chat.Event)) error {
	r, err := s.row(id)
	if err != nil {
		return err
	}
	if r.info.Archived != 0 {
		if err := s.Restore(id); err != nil {
			return err
		}
	}
	parents := map[int64]int64{}
	err = s.read("SELECT seq, parent FROM events WHERE session = ?", []any{r.num}, func(rows *sql.Rows) error {
		var seq, parent int64
		err := rows.Scan(&seq, &parent)
		parents[seq] = parent
		return err
	})
	if err != nil {
		return err
	}
	var path []int64
	for seq := r.leaf; seq != 0; seq = parents[seq] {
		if len(path) > len(parents) {
			return s.explain(garbled("the events of session " + id + " form a circle"))
		}
		path = append(path, seq)
	}
	for i := len(path) - 1; err == nil && i >= 0; i-- {
		err = s.events("WHERE seq = ?", []any{path[i]}, fn)
	}
	return err
}

// Path returns the events that [Store.Walk] visits.
func (s *Store) Path(id string) (events []chat.Event, err error) {
	err = s.Walk(id, func(e chat.Event) { events = append(events, e) })
	return events, err
}

// Each calls fn with a session's events of one kind, oldest first, on its path
// or not. It leaves an archive where it is. fn must not use the store.
func (s *Store) Each(id, kind string, fn func(chat.Event)) error {
	if kind == string(chat.MessageEvent) {
		if err := s.eachArchived(id, fn); err != nil {
			return err
		}
	}
	return s.events("WHERE id = ? AND kind = ? ORDER BY seq", []any{id, kind}, fn)
}

// Events returns the events that [Store.Each] visits.
func (s *Store) Events(id, kind string) (events []chat.Event, err error) {
	err = s.Each(id, kind, func(e chat.Event) { events = append(events, e) })
	return events, err
}

const selectEvents = "SELECT seq, events.parent, id, time, kind, data FROM events JOIN sessions ON num = session "

func (s *Store) events(where string, args []any, fn func(chat.Event)) error {
	return s.read(selectEvents+where, args, scanEvent(fn))
}

func scanEvent(fn func(chat.Event)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var e chat.Event
		var data []byte
		if err := rows.Scan(&e.Seq, &e.Parent, &e.Session, &e.Time, &e.Kind, &data); err != nil {
			return err
		}
		// Of a long value's pages, SQLite notices damage to all but the last.
		if len(data) == 0 || !strings.ContainsRune(`}]"el0123456789`, rune(data[len(data)-1])) {
			return garbled("an event of session " + e.Session + " does not end as JSON does")
		}
		e.Data = json.RawMessage(data)
		fn(e)
		return nil
	}
}
