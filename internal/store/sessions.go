package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"

	"github.com/reeve/reeve/api/chat"
)

// row is a session as it is stored.
type row struct {
	num, leaf int64
	info      chat.Session
}

const selectRows = "SELECT num, leaf, info FROM sessions "

func (s *Store) rows(where string, args ...any) ([]row, error) {
	var found []row
	err := s.read(selectRows+where, args, func(rows *sql.Rows) error {
		var r row
		var info []byte
		if err := rows.Scan(&r.num, &r.leaf, &info); err != nil {
			return err
		}
		err := json.Unmarshal(info, &r.info)
		found = append(found, r)
		return err
	})
	return found, err
}

func (s *Store) row(id string) (row, error) {
	found, err := s.rows("WHERE id = ?", id)
	if err != nil {
		return row{}, err
	}
	if len(found) == 0 {
		return row{}, fmt.Errorf("%w: %s; `reeve session list` shows this project's", ErrNotFound, id)
	}
	return found[0], nil
}

// sessions returns the rows' sessions. One that claims to be at work while no
// process holds it was killed, and is reported as interrupted.
func (s *Store) sessions(found ...row) []chat.Session {
	infos := make([]chat.Session, len(found))
	for i, r := range found {
		if r.info.State == chat.Executing && !s.locks.taken(r.num) {
			r.info.State, r.info.Died = chat.Interrupted, true
		}
		infos[i] = r.info
	}
	return infos
}

// Session returns one session of any project.
func (s *Store) Session(id string) (chat.Session, error) {
	r, err := s.row(id)
	if err != nil {
		return chat.Session{}, err
	}
	return s.sessions(r)[0], nil
}

// Query selects top-level sessions.
type Query struct {
	Project  string // empty for every project
	Archived bool   // include archived sessions
	Limit    int    // 0 for all
	Before   int64  // if set, only sessions last used by then
}

// List returns top-level sessions, the latest to be used first.
func (s *Store) List(q Query) ([]chat.Session, error) {
	where := "WHERE parent = '' AND project = ?"
	if q.Project == "" {
		where = "WHERE parent = '' AND ? = ''"
	}
	if q.Limit <= 0 {
		q.Limit = -1
	}
	found, err := s.rows(where+" AND updated <= ? AND (? OR archived = 0) ORDER BY updated DESC, num DESC LIMIT ?",
		q.Project, cmp.Or(q.Before, math.MaxInt64), q.Archived, q.Limit)
	return s.sessions(found...), err
}

// Projects returns the root of each project that has a session, in no particular order.
func (s *Store) Projects() (roots []string, err error) {
	err = s.read("SELECT DISTINCT project FROM sessions WHERE parent = ''", nil, func(rows *sql.Rows) error {
		var root string
		err := rows.Scan(&root)
		roots = append(roots, root)
		return err
	})
	return roots, err
}

// Children returns the sessions that one session started, oldest first.
func (s *Store) Children(id string) ([]chat.Session, error) {
	found, err := s.rows("WHERE parent = ? AND parent != '' ORDER BY num", id)
	return s.sessions(found...), err
}

// Family returns a session and all its descendants, each after its parent.
func (s *Store) Family(id string) ([]chat.Session, error) {
	top, err := s.Session(id)
	family := []chat.Session{top}
	for i := 0; err == nil && i < len(family); i++ {
		var children []chat.Session
		children, err = s.Children(family[i].ID)
		family = append(family, children...)
	}
	return family, err
}

// Delete removes sessions for good. It removes none if one of them is in use.
func (s *Store) Delete(ids ...string) error {
	writers, release, err := s.lockAll(ids)
	defer release()
	if err != nil {
		return err
	}
	err = s.write(func() error {
		for _, w := range writers {
			for _, from := range []string{
				"events WHERE session", "inbox WHERE session", "halts WHERE session", "archives WHERE session", "sessions WHERE num",
			} {
				if _, err := s.exec("DELETE FROM "+from+" = ?", w.num); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, w := range writers {
		w.Publish(chat.DeletedEvent.New(w.info))
	}
	return nil
}
