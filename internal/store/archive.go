package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/reeve/reeve/api/chat"
)

// Archive compresses the messages of sessions, which are nearly all of their
// size, and hides the sessions from listings. It archives none if one is in use.
// Each moves in one transaction, so it is whole wherever a crash finds it.
func (s *Store) Archive(now time.Time, ids ...string) error {
	writers, release, err := s.lockAll(ids)
	defer release()
	for i := len(writers) - 1; err == nil && i >= 0; i-- { // the first is hidden last
		err = writers[i].archive(now)
	}
	return err
}

func (s *Store) lockAll(ids []string) (writers []*Writer, release func(), err error) {
	release = func() {
		for _, w := range writers {
			w.Release()
		}
	}
	for _, id := range ids {
		w, err := s.lock(id)
		if err != nil {
			return writers, release, err
		}
		writers = append(writers, w)
	}
	return writers, release, nil
}

func (w *Writer) archive(now time.Time) error {
	s, last := w.store, w.info
	if last.Archived != 0 {
		return nil
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(packer)
	// A page at a time, so that running sessions get the connection in between.
	for after, more := int64(0), true; more; {
		var page []chat.Event
		err := s.events("WHERE session = ? AND kind = 'message' AND seq > ? ORDER BY seq LIMIT ?", []any{w.num, after, pageSize},
			func(e chat.Event) { page = append(page, e) })
		for _, e := range page {
			after, err = e.Seq, cmp.Or(err, encoder.Encode(e))
		}
		if err != nil {
			return err
		}
		more = len(page) == pageSize
	}
	if err := packer.Close(); err != nil {
		return err
	}
	_, err := w.Commit(Update{
		Edit: func(info *chat.Session) { info.Archived, info.Updated = now.UnixMilli(), last.Updated },
		also: func() error {
			if _, err := s.exec("INSERT INTO archives (session, data) VALUES (?, ?)", w.num, packed.Bytes()); err != nil {
				return err
			}
			_, err := s.exec("DELETE FROM events WHERE session = ? AND kind = 'message'", w.num)
			return err
		},
	})
	return err
}

// Restore brings back a session if it is archived.
func (s *Store) Restore(id string) error {
	if r, err := s.row(id); err != nil || r.info.Archived == 0 {
		return err
	}
	w, err := s.Acquire(id)
	if err == nil {
		w.Release()
	}
	return err
}

func (w *Writer) restore() error {
	s, last := w.store, w.info
	if last.Archived == 0 {
		return nil
	}
	packed, err := s.packed(w.id)
	if err != nil {
		return err
	}
	_, err = w.Commit(Update{
		Edit: func(info *chat.Session) { info.Archived, info.Updated = 0, last.Updated },
		also: func() error {
			if _, err := s.exec("DELETE FROM archives WHERE session = ?", w.num); err != nil {
				return err
			}
			return unpack(packed, func(e chat.Event) error {
				_, err := s.exec("INSERT INTO events (seq, session, parent, time, kind, data) VALUES (?, ?, ?, ?, ?, ?)",
					e.Seq, w.num, e.Parent, e.Time, e.Kind, string(e.Data.(json.RawMessage)))
				return err
			})
		},
	})
	return err
}

func (s *Store) eachArchived(id string, fn func(chat.Event)) error {
	packed, err := s.packed(id)
	if err != nil {
		return err
	}
	return s.explain(unpack(packed, func(e chat.Event) error { fn(e); return nil }))
}

// packed returns a session's archive, or nil.
func (s *Store) packed(id string) (data []byte, err error) {
	err = s.read("SELECT data FROM archives JOIN sessions ON num = session WHERE id = ?", []any{id},
		func(rows *sql.Rows) error { return rows.Scan(&data) })
	return data, err
}

func unpack(packed []byte, fn func(chat.Event) error) error {
	if packed == nil {
		return nil
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	for decoder := json.NewDecoder(unpacker); err == nil; {
		var e chat.Event
		if err = decoder.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = fn(e)
		}
	}
	return err
}

// Shrink gives the room that archiving and deleting have freed back to the disk.
func (s *Store) Shrink() error {
	return s.read("PRAGMA incremental_vacuum", nil, func(*sql.Rows) error { return nil })
}

// Recall is [Store.Session] that restores an archived session, with its children.
func (s *Store) Recall(id string) (chat.Session, error) {
	info, err := s.Session(id)
	if err != nil || info.Archived == 0 {
		return info, err
	}
	family, err := s.Family(id)
	for i := len(family) - 1; err == nil && i >= 0; i-- {
		err = s.Restore(family[i].ID)
	}
	info.Archived = 0
	return info, err
}
