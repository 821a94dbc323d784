package gate

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/internal/sys/filesys"
)

// A server may print its password into a file. It leaves a note of that file's
// path for every gate of this user, and holds the note locked while it runs.

func printedFolder(p api.Paths) string { return filepath.Join(p.Data, "keys", "printed") }

// HideFromAll has every reeve guard the file at a real path like a credential, until stop is called or this process ends.
func HideFromAll(p api.Paths, path string) (stop func() error, err error) {
	if err := os.MkdirAll(printedFolder(p), 0o700); err != nil {
		return nil, err
	}
	note, err := os.CreateTemp(printedFolder(p), "")
	if err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(os.Remove(note.Name()), note.Close()) }
	_ = filesys.Flock(note, syscall.LOCK_EX) // where there are no locks, no note counts as left behind
	if _, err := note.WriteString(path); err != nil {
		return nil, errors.Join(err, stop())
	}
	return stop, nil
}

// readPrinted brings the list of those files up to date, before each call of a tool and each command.
func (g *Gate) readPrinted() []string {
	var paths []string
	folder := printedFolder(g.Config.Paths)
	entries, _ := os.ReadDir(folder) // there is usually none
	for _, entry := range entries {
		if path := readNote(filepath.Join(folder, entry.Name())); path != "" {
			paths = append(paths, path)
		}
	}
	g.printed.Store(&paths)
	return paths
}

// readNote returns the path in a note, or removes the note if its server was killed.
func readNote(name string) string {
	path, _ := os.ReadFile(name) // it is empty until it is locked
	note, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer note.Close()
	if len(path) > 0 && filesys.Flock(note, syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		_ = os.Remove(name) // another gate may have done so
		return ""
	}
	return string(path)
}
