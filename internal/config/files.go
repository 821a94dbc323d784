package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/sys/syntax"
	"github.com/reeve/reeve/internal/sys/text"
)

// MaxFileSize is the limit on a settings, agent, skill, rule or plan file.
const MaxFileSize = 4 << 20

// ReadText returns a file as UTF-8 with \n line endings and no byte order mark,
// however it was saved. A file that is missing gives [fs.ErrNotExist]; every
// other failure is an [*Error].
func ReadText(path string) (string, error) { return readText(path, MaxFileSize) }

func readText(path string, limit int64) (string, error) {
	text, whole, err := readHead(path, limit)
	if err == nil && !whole {
		return "", Pos{File: path}.Errorf("make it smaller", "larger than the limit of %d MiB", limit>>20)
	}
	return text, err
}

// readHead returns up to about limit bytes of a file, and whether that is all of it.
func readHead(path string, limit int64) (content string, whole bool, err error) {
	// Without O_NONBLOCK, opening a pipe that nobody writes to would never return.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", false, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(f, limit+1))
	}
	if err != nil {
		return "", false, &Error{File: path, Problem: "cannot be read: " + filesys.Cause(err).Error(), Remedy: "make it a readable file, or remove it"}
	}
	return text.Normal(data), int64(len(data)) <= limit, nil
}

// readJSON returns the object in a file, or nil if there is no such file.
func readJSON(path string) (*syntax.Node, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return syntax.ParseObject(path, text)
}

// updateFile changes a private JSON object on disk. A lock on its folder keeps
// two processes from losing each other's change, and the write is atomic.
func updateFile(path string, change func(entries map[string]any)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if folder, err := filesys.LockFolder(filepath.Dir(path), syscall.LOCK_EX); err == nil { // some network file systems have no locks
		defer folder.Close()
	}
	root, err := readJSON(path)
	if err != nil {
		return err
	}
	entries := map[string]any{}
	for _, entry := range root.Members() {
		entries[entry.Key] = json.RawMessage(entry.JSON())
	}
	change(entries)
	data, err := json.MarshalIndent(entries, "", "  ")
	if err == nil {
		err = save(path, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// save replaces a file, or the one that it links to. A dangling link is itself replaced,
// since a project could use one to have a file made anywhere.
func save(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return filesys.ReplaceDurably(path, content, 0o600)
}
