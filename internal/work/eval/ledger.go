package eval

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
)

const (
	// recordsFolder, in the data folder, has the ledgers and the agents' logs.
	recordsFolder = "evals"
	ledgerVersion = 1
)

// ledger is what is known of one check in one folder. One process at a time holds it.
type ledger struct {
	Version int `json:"version"`
	// Examined has what the check made of each commit that it ran on, by id.
	Examined map[string]examination `json:"examined"`
	// Results is keyed by [resultKey].
	Results map[string]Result `json:"results"`

	dir  string
	lock *os.File
}

func digest(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// resultKey differs for each way in which an agent can be set up from the command line.
func resultKey(t task, c Contender) string {
	return t.ID[:12] + "-" + digest(append([]string{c.Name}, c.Args...)...)
}

func openLedger(paths api.Paths, check string, fresh bool) (*ledger, error) {
	l := &ledger{Version: ledgerVersion, dir: filepath.Join(paths.Data, recordsFolder, digest(paths.Dir, check))}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return nil, err
	}
	var err error
	if l.lock, err = filesys.Lock(filepath.Join(l.dir, "lock"), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, fmt.Errorf("another reeve eval seems to be running with this check; wait for it to end (%w)", err)
	}
	if !fresh {
		if err := l.read(); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot go on from %s: %w; --fresh starts again", l.path(), err), l.close())
		}
	}
	if l.Examined == nil {
		l.Examined = map[string]examination{}
	}
	if l.Results == nil {
		l.Results = map[string]Result{}
	}
	return l, nil
}

func (l *ledger) path() string { return filepath.Join(l.dir, "ledger.json") }

func (l *ledger) read() error {
	content, err := os.ReadFile(l.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(content, l)
	}
	if l.Version > ledgerVersion {
		return errors.New("a newer reeve wrote it")
	}
	return err
}

func (l *ledger) save() error {
	content, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return filesys.Replace(l.path(), content, 0o600)
}

func (l *ledger) close() error { return l.lock.Close() }
