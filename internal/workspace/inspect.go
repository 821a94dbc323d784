package workspace

import (
	"errors"
	"os"
)

// The methods in this file do not consult the gate. What they return is for
// deciding, or for a program whose output is filtered, and never for showing.

// Exists reports whether there is a file or folder at path.
func (w *Workspace) Exists(path string) bool {
	_, err := os.Stat(w.Abs(path))
	return err == nil
}

// Glance returns the names of up to limit entries of a folder, in no order.
func (w *Workspace) Glance(dir string, limit int) (files, folders []string) {
	f, err := w.open(dir, place{real: dir})
	if err != nil {
		return nil, nil
	}
	defer f.Close()
	entries, _ := f.os.ReadDir(limit)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return files, folders
}

// Unredacted returns a file as it is on disk.
func (w *Workspace) Unredacted(path string) ([]byte, error) {
	f, err := w.open(path, w.resolve(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.upTo(MaxFile + 1)
}

// HasSegments reports whether a file has parts that an edit must leave as they
// are, so that only [Workspace.Apply] may change it.
func (w *Workspace) HasSegments(path string) bool {
	target := w.RealPath(path)
	if !w.rights.Redacts(target) {
		return false
	}
	content, err := w.Unredacted(target)
	return errors.Is(err, ErrTooLarge) || w.rights.AltersSegments(target, narrow(content), nil)
}

// Untouched returns the same call's handle, but what it reads is not recorded as seen.
func (w *Workspace) Untouched() *Workspace {
	quiet := *w
	quiet.touches = nil
	return &quiet
}
