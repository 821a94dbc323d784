// Package filesys has the chores that go with paths, and with keeping files of reeve's
// own. It applies no rules: an agent's way to the project is package workspace.
package filesys

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// TempExt ends the name of a file that [Replace] has not finished.
const TempExt = ".tmp"

// Exists reports whether anything, even a dangling link, stands at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether path is a regular file, or a link to one.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Stamp changes when a file or folder does, unless a program sets its time back.
// It is for caches: package tree keeps more, to prove that content is unchanged.
type Stamp struct {
	Modified int64 // in Unix nanoseconds
	Size     int64
}

// StampOf follows links, and returns the zero stamp if path leads nowhere.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.ModTime().UnixNano(), info.Size()}
}

// Time returns when the file was last modified, which for a missing one is 1970.
func (s Stamp) Time() time.Time { return time.Unix(0, s.Modified) }

// FindProgram returns the first executable file of a name in some folders, or "".
// It passes over relative folders, which would let a project choose the program.
func FindProgram(name string, dirs []string) string {
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// ReadAtMost reads to the end, unless that lies beyond a limit, which is a number of whole MiB.
func ReadAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// ReadRecords returns what files of JSON lines hold. It passes over a missing
// file, and a line that does not decode, which a crash may have cut short.
func ReadRecords[T any](paths ...string) ([]T, error) {
	records := []T{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range bytes.Lines(data) {
			var record T
			if json.Unmarshal(line, &record) == nil {
				records = append(records, record)
			}
		}
	}
	return records, nil
}

// RemoveLeftovers deletes the files in dir whose names match a pattern. It is for
// the temporary files of a killed process, which harm nothing if they stay.
func RemoveLeftovers(dir, pattern string) {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// Create writes a file under a name that must be free: if not, the error is [fs.ErrExist].
func Create(path string, content []byte, mode os.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(path) // half a file would stand in the way of the next try
	}
	return err
}

// Replace writes a file in one step, and makes its folder if need be. It replaces
// a link at path, and does not follow it.
func Replace(path string, content []byte, mode os.FileMode) error {
	return replace(path, content, mode, false)
}

// ReplaceDurably is [Replace] for a file that could not be made again after a power cut.
func ReplaceDurably(path string, content []byte, mode os.FileMode) error {
	return replace(path, content, mode, true)
}

func replace(path string, content []byte, mode os.FileMode, durable bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "*"+TempExt)
	if err != nil {
		return err
	}
	_, err = temp.Write(content)
	if err == nil && durable {
		err = temp.Sync()
	}
	err = errors.Join(err, temp.Chmod(mode), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// MakeFolder has fill write a draft of a folder, and moves that into place, so that
// nobody sees it half made. A folder that is there by then stays.
func MakeFolder(dir string, fill func(draft string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Copy copies a link, or a file with its permissions and its time, to a name that
// must be free. It passes over anything else, such as a pipe.
func Copy(from, to string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	info, err := os.Lstat(from)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	if Clone(target, source) != nil {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// Cause returns a failure on a file without the system call and the path, which may be a temporary one.
func Cause(err error) error {
	if call, ok := errors.AsType[*fs.PathError](err); ok {
		return call.Err
	}
	return err
}

// Sweep removes what a folder holds that was last modified before a time. The next sweep retries what fails.
func Sweep(dir string, before time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// Remove removes a file, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveAll removes a folder with all that it holds, even read-only folders such as a module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the second removal reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(dir)
}
