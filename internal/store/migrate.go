package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
)

// Version is the newest layout of the database. Each has a file in migrations,
// which upgrades the one before, and a fixture in e2e/testdata/formats.
const Version = 1

//go:embed migrations/*.sql
var migrations embed.FS

// NewerError says that a later release of reeve wrote the database.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format %d, and this reeve reads up to %d; upgrade reeve, or set XDG_DATA_HOME to another folder",
		e.Path, e.Version, Version)
}

// migrate brings the database up to [Version]. WAL needs shared memory, which
// two machines on a network file system do not have.
func (s *Store) migrate(network bool) error {
	version, err := s.version()
	if err != nil || version == Version && !network {
		return err
	}
	// Changing the journal mode fails at once, not after a wait, if another process is at it too.
	unlock, err := s.locks.setup()
	if err != nil {
		return err
	}
	defer unlock()
	mode := "WAL"
	if network {
		mode = "DELETE"
	}
	if err := s.script("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = " + mode); err != nil {
		return err
	}
	return s.transact(func() error {
		version, err := s.version()
		for ; err == nil && version < Version; version++ {
			err = s.upgradeTo(version + 1)
		}
		return err
	})
}

func (s *Store) upgradeTo(version int) error {
	steps, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
	if err != nil {
		return err
	}
	return s.script(fmt.Sprintf("%s; PRAGMA user_version = %d", steps, version))
}

func (s *Store) version() (version int, err error) {
	err = s.each("PRAGMA user_version", nil, func(rows *sql.Rows) error { return rows.Scan(&version) })
	if version > Version {
		return 0, &NewerError{Path: s.path, Version: version}
	}
	return version, err
}

func (s *Store) script(statements string) error {
	_, err := s.conn.ExecContext(context.Background(), statements)
	return err
}
