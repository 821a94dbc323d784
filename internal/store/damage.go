package store

import (
	"compress/flate"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/text"
)

// DamagedError says that the database's files do not hold what was written to them.
type DamagedError struct {
	Path  string
	Cause error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("session database %s is damaged: %v; run `reeve session salvage` to keep the sessions that can be read",
		e.Path, e.Cause)
}

func (e *DamagedError) Unwrap() error { return e.Cause }

// garbled is damage that SQLite does not notice, since it keeps no checksums.
type garbled string

func (g garbled) Error() string { return string(g) }

// explain adds the file and a remedy to a failure of the database at path.
func explain(path string, err error) error {
	switch {
	case err == nil, errors.Is(err, ErrNotFound), errors.As(err, new(*NewerError)), errors.As(err, new(*DamagedError)):
		return err
	case isDamage(err):
		return &DamagedError{Path: path, Cause: err}
	case sqliteCode(err)&primaryCode == codes.SQLITE_BUSY:
		return fmt.Errorf("session database %s: %w; another process has been holding it for 30 seconds, so try again later", path, err)
	}
	return fmt.Errorf("session database %s: %w; check that the disk has room and the folder is writable, or set XDG_DATA_HOME to another",
		path, err)
}

func isDamage(err error) bool {
	switch code := sqliteCode(err); code & primaryCode {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return true
	case codes.SQLITE_IOERR: // the file is cut short, or a part of it cannot be read
		return code == codes.SQLITE_IOERR_SHORT_READ || code == codes.SQLITE_IOERR_READ || code == codes.SQLITE_IOERR_CORRUPTFS
	case codes.SQLITE_ERROR: // our statements are fixed, so the layout is not the one that its version promises
		return text.Mentions(err.Error(), "no such table", "no such column", "has no column", "already exists", "file format", "vtable constructor")
	}
	badArchive := errors.Is(err, gzip.ErrHeader) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.As(err, new(flate.CorruptInputError))
	badValue := errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) || strings.HasPrefix(err.Error(), "sql: Scan error")
	return badArchive || badValue || errors.As(err, new(garbled))
}

// primaryCode is the part of an extended result code that gives its kind.
const primaryCode = 0xff

// sqliteCode returns the extended result code in err, or 0.
func sqliteCode(err error) int {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return 0
	}
	return failure.Code()
}

// Check looks for damage in the database in dir, and leaves its content alone. What it finds is a [*DamagedError].
//
// With a patience above 0 it takes about that long at most. It spends the time on
// what a new prompt needs and on the latest rows, and reports whether it read everything.
func Check(ctx context.Context, dir string, patience time.Duration) (complete bool, err error) {
	path := filepath.Join(dir, fileName)
	_, err = os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return true, nil
	}
	suspect := logIsDamaged(path + "-wal")
	if suspect && logIsDamaged(path+"-wal") { // a log that is being written can look damaged once
		return true, explain(path, garbled("its write-ahead log breaks off before its last changes"))
	}
	complete, err = checkContent(ctx, path, patience)
	return complete, explain(path, err)
}

func checkContent(ctx context.Context, path string, patience time.Duration) (complete bool, err error) {
	options := url.Values{"_pragma": {"busy_timeout(30000)"}, "mode": {"ro"}}
	switch {
	case unix.Access(filepath.Dir(path), unix.W_OK) != nil && !filesys.Exists(path+"-wal"):
		options.Set("immutable", "true") // or SQLite would make a log even to read
	case filesys.Exists(path + "-journal"):
		options.Set("mode", "rw") // a transaction that was cut off must be rolled back before anything is read
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return false, err
	}
	defer db.Close()
	var version, objects int
	const layout = "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version"
	err = db.QueryRowContext(ctx, layout).Scan(&version, &objects)
	if err != nil || version == 0 && objects == 0 { // the latter is a database that is still to be set up
		return true, err
	}
	if version == 0 {
		return true, garbled("its header has no format number")
	}
	err = checkVersion(path, version)
	if err != nil {
		return true, err
	}
	steps := []func(context.Context) error{
		func(ctx context.Context) error { return checkStructure(ctx, db, "PRAGMA integrity_check(sessions)") },
	}
	for _, t := range tables() {
		steps = append(steps, func(ctx context.Context) error { return checkRows(ctx, db, t) })
	}
	steps = append(steps, func(ctx context.Context) error { return checkStructure(ctx, db, "PRAGMA integrity_check(1)") })
	return runWithin(ctx, patience, steps)
}

// runWithin runs steps until one fails. Each but the last may take half of the time that is left.
func runWithin(ctx context.Context, patience time.Duration, steps []func(context.Context) error) (complete bool, err error) {
	deadline, complete := time.Now().Add(patience), true
	for i, step := range steps {
		share := time.Until(deadline) / 2
		switch {
		case patience <= 0:
			share = math.MaxInt64
		case i == len(steps)-1:
			share *= 2
		}
		limited, cancel := context.WithTimeout(ctx, share)
		err := step(limited)
		ranOut := limited.Err() != nil
		cancel()
		switch {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case err != nil && ranOut && !isDamage(err):
			complete = false
		case err != nil:
			return false, err
		}
	}
	return complete, nil
}

func checkStructure(ctx context.Context, db *sql.DB, pragma string) error {
	var verdict string
	err := db.QueryRowContext(ctx, pragma).Scan(&verdict)
	if err != nil || verdict == "ok" {
		return err
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(verdict, "*** in database main ***\n"), "\n")
	return garbled(first)
}

// checkRows reads a table's rows, the latest first.
func checkRows(ctx context.Context, db *sql.DB, t table) error {
	rows, err := db.QueryContext(ctx, fmt.Sprintf("SELECT %s FROM %s ORDER BY 1 DESC", t.columns, t.name))
	if err != nil {
		return err
	}
	defer rows.Close()
	row, fields := make(record, len(t.shape)), make([]any, len(t.shape))
	for i := range row {
		fields[i] = &row[i]
	}
	for rows.Next() {
		err := rows.Scan(fields...)
		if err != nil {
			return err
		}
		if !t.holds(row) {
			return garbled("a row of the table " + t.name + " cannot be read")
		}
	}
	return rows.Err()
}
