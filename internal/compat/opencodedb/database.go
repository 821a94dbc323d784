// Package opencodedb reads the sessions in OpenCode's database.
package opencodedb

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the driver

	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/internal/compat/setup"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// Database is OpenCode's own store of sessions, opened so that it cannot be changed.
type Database struct {
	db   *sql.DB
	path string
}

// Open opens the database in OpenCode's data folder, or the one that name,
// from OPENCODE_DB, gives. If there is none, the error matches [os.ErrNotExist].
func Open(dataDir, name string) (*Database, error) {
	path := filesys.Abs(dataDir, cmp.Or(name, "opencode.db"))
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	// Even a reader makes SQLite create a log beside the file. With no log, OpenCode is not running, and the file is whole.
	options := "mode=ro&_pragma=busy_timeout(5000)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		options += "&immutable=1"
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String())
	return &Database{db, path}, err
}

// Close closes the database.
func (d *Database) Close() error { return d.db.Close() }

// each runs a query, and calls visit once each row has been scanned into columns.
func (d *Database) each(query string, args []any, visit func() error, columns ...any) error {
	rows, err := d.db.Query(query, args...)
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			if err = rows.Scan(columns...); err == nil {
				err = visit()
			}
		}
		err = errors.Join(err, rows.Err())
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; `opencode export ID` writes a file that `reeve import` takes", d.path, err)
	}
	return nil
}

// Sessions lists the top sessions that were started in the project.
func (d *Database) Sessions(at setup.Place) (sessions []setup.Stored, err error) {
	const query = `SELECT id, directory, time_updated, time_updated || ' ' || (SELECT count(*) FROM message WHERE session_id = session.id)
		FROM session WHERE parent_id IS NULL ORDER BY time_created`
	s, dir := setup.Stored{Where: d.path}, ""
	err = d.each(query, nil, func() error {
		if at.Holds(dir) {
			sessions = append(sessions, s)
		}
		return nil
	}, &s.ID, &dir, &s.Modified, &s.Version)
	return sessions, err
}

// Export returns a session with its children, as `opencode export` would write each.
func (d *Database) Export(id string) (*opencode.Export, error) {
	return d.export(id, map[string]bool{})
}

func (d *Database) export(id string, above map[string]bool) (*opencode.Export, error) {
	x := &opencode.Export{Info: opencode.Session{ID: id}, Messages: []opencode.Message{}, Reeve: &opencode.Own{Version: opencode.ExportVersion}}
	above[id] = true
	var key, owner string
	var data []byte
	var children []string
	index, args := map[string]int{}, []any{id}
	err := cmp.Or(
		d.each(`SELECT title, time_created, time_updated FROM session WHERE id = ?`, args, func() error { return nil },
			&x.Info.Title, &x.Info.Time.Created, &x.Info.Time.Updated),
		d.each(`SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id`, args, func() error {
			m := opencode.Message{Info: opencode.Info{ID: key, SessionID: id}}
			err := decodeRow(data, &m.Info)
			index[key], x.Messages = len(x.Messages), append(x.Messages, m)
			return err
		}, &key, &data),
		d.each(`SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id`, args, func() error {
			p := opencode.Part{ID: key, SessionID: id, MessageID: owner}
			err := decodeRow(data, &p)
			if i, ok := index[owner]; ok {
				x.Messages[i].Parts = append(x.Messages[i].Parts, p)
			}
			return err
		}, &key, &owner, &data),
		d.each(`SELECT id FROM session WHERE parent_id = ? ORDER BY time_created`, args, func() error {
			children = append(children, key)
			return nil
		}, &key),
	)
	for _, id := range children {
		if err == nil && !above[id] {
			var child *opencode.Export
			child, err = d.export(id, above)
			x.Reeve.Children = append(x.Reeve.Children, *child)
		}
	}
	return x, err
}

// decodeRow passes over a field whose type a later OpenCode has changed.
func decodeRow(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil
	}
	return err
}
