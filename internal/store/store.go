// Package store keeps sessions in SQLite, each as an append-only tree of events.
//
// An event is committed before [Writer.Commit] returns, and only then shown to
// subscribers, so a killed process loses nothing that was acted on. Several
// processes may share a data folder; one at a time holds a session's [Writer].
// A process opens one [Store] per data folder, and it is safe for concurrent use.
//
// A call that meets damage fails with a [*DamagedError]. [Check] looks for
// damage, and [Salvage] keeps what it has spared.
package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

const fileName = "reeve.db"

// ErrNotFound is returned for a session that does not exist.
var ErrNotFound = errors.New("no such session")

// Store is the database of one data folder.
type Store struct {
	path  string
	db    *sql.DB
	locks *locks
	feed  feed

	mu       sync.Mutex // guards the connection, and keeps the feed in commit order
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	broken   error // why it could not be opened
	newLog   bool  // the write-ahead log is this process's own creation, and still empty
}

// Open opens the database in dir, creating or upgrading it if need be. It fails
// if the database cannot be changed.
func Open(dir string) (*Store, error) {
	s := Opening(dir)
	s.mu.Lock()
	err := s.broken
	if err == nil {
		err = s.locks.denied
	}
	s.mu.Unlock()
	if err != nil {
		return nil, errors.Join(s.explain(err), s.Close())
	}
	return s, nil
}

// Opening is [Open] in the background, so that start-up can do other things
// meanwhile. A failure is the error of every later call. In a read-only folder
// sessions can be read, and only changes fail.
func Opening(dir string) *Store {
	s := &Store{path: filepath.Join(dir, fileName), prepared: map[string]*sql.Stmt{}}
	s.mu.Lock()
	go func() {
		defer s.mu.Unlock()
		s.broken = s.open(dir)
	}()
	return s
}

// Absent returns a store in which every call fails, for a caller that must leave the database unopened.
func Absent() *Store {
	return &Store{path: fileName, broken: errors.New("it has not been opened")}
}

func (s *Store) open(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	s.locks, err = openLocks(dir)
	if err != nil {
		return err
	}
	_, err = os.Stat(s.path + "-wal")
	newLog := errors.Is(err, os.ErrNotExist)
	pragmas := url.Values{"_pragma": {"busy_timeout(30000)", "synchronous(NORMAL)", "cache_size(-512)"}}
	if s.locks.denied != nil {
		// Unless it is told that nothing changes, SQLite makes a log even to read.
		pragmas["mode"], pragmas["immutable"] = []string{"ro"}, []string{strconv.FormatBool(newLog)}
	}
	if s.db, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: s.path, RawQuery: pragmas.Encode()}).String()); err != nil {
		return err
	}
	if s.conn, err = s.db.Conn(context.Background()); err != nil {
		return err
	}
	network := onNetwork(dir)
	err = s.migrate(network)
	s.newLog = newLog && !network && err == nil
	return err
}

// Close ends every subscription and releases every session.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feed.close()
	var errs []error
	for _, stmt := range s.prepared {
		errs = append(errs, stmt.Close())
	}
	if s.conn != nil {
		errs = append(errs, s.conn.Close())
	}
	if s.db != nil {
		errs = append(errs, s.db.Close())
	}
	if s.locks != nil {
		errs = append(errs, s.locks.file.Close())
	}
	return errors.Join(errs...)
}

func (s *Store) explain(err error) error { return explain(s.path, err) }

// write runs fn in a transaction. The write lock is taken at the start, since a
// reader that tries to become a writer fails at once instead of waiting.
func (s *Store) write(fn func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transact(fn)
}

// change runs one statement as a transaction of its own.
func (s *Store) change(statement string, args ...any) error {
	return s.write(func() error {
		_, err := s.exec(statement, args...)
		return err
	})
}

// transact is [Store.write] for a caller that holds mu, as the helpers below also need.
func (s *Store) transact(fn func() error) error {
	if s.broken == nil && s.locks.denied != nil {
		return s.explain(s.locks.denied)
	}
	// SQLite syncs a log's header so that frames of its last use cannot pass for new
	// ones. A new file has none, and the two syncs would be a tenth of start-up.
	if s.newLog {
		s.newLog = false
		_ = s.script("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0")
		defer s.script("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 1000") //nolint:errcheck // both only set a field
	}
	if _, err := s.exec("BEGIN IMMEDIATE"); err != nil {
		return s.explain(err)
	}
	err := fn()
	if err == nil {
		_, err = s.exec("COMMIT")
	}
	if err != nil {
		_, _ = s.exec("ROLLBACK") // SQLite may have rolled back already
	}
	return s.explain(err)
}

// read runs a query and calls fn for each row.
func (s *Store) read(query string, args []any, fn func(*sql.Rows) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.explain(s.each(query, args, fn))
}

func (s *Store) prepare(query string) (*sql.Stmt, error) {
	if stmt := s.prepared[query]; stmt != nil || s.broken != nil {
		return stmt, s.broken
	}
	stmt, err := s.conn.PrepareContext(context.Background(), query)
	if err == nil {
		s.prepared[query] = stmt
	}
	return stmt, err
}

func (s *Store) exec(query string, args ...any) (sql.Result, error) {
	stmt, err := s.prepare(query)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(args...)
}

func (s *Store) each(query string, args []any, fn func(*sql.Rows) error) error {
	stmt, err := s.prepare(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
