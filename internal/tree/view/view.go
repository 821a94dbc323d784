// Package view lays out the folders behind a view: a project with some files
// swapped, in which a command can run without changing the project itself.
//
// A view is either the upper folder of an overlay, which the sandbox mounts at
// the project's own path, or a copy for machines without overlays. It lives in
// the data folder until it is closed, or until [Sweep] finds that its process
// has died. Nothing here writes to the project, and no permission rule is applied.
package view

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// Folder is the folder in reeve's data folder that holds all views.
const Folder = "views"

// ownerFile is locked for as long as its view is in use.
const ownerFile = "owner"

// Swap is what a view has at a path in place of the project's file.
type Swap struct {
	Path    string      // from the project's root
	Mode    fs.FileMode // zero if the view has no such file
	Content []byte      // a link's is its target
}

// Project is the tree that a view is made of.
type Project struct {
	Root  string
	Files *tree.Snapshot // as they are now
}

// View is the scratch space of one view. It is for one goroutine at a time.
type View struct {
	// Name tells this view from any other that is open.
	Name string

	project Project
	owner   *os.File
	layers  int
	placed  map[string]time.Time // the swapped files, with the access time that they were given
}

// New claims a folder for a view of a project.
func New(dataDir string, project Project) (*View, error) {
	parent := filepath.Join(dataDir, Folder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return nil, err
	}
	dir, err := claim(parent, project.Root)
	if err != nil {
		return nil, err
	}
	owner, err := filesys.Lock(filepath.Join(dir, ownerFile), unix.LOCK_EX)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &View{Name: dir, project: project, owner: owner, placed: map[string]time.Time{}}, nil
}

// claim makes the first of a project's folders that is free. So one view after another has the
// same path, and a compiler whose cache goes by paths, as Go's does, builds each package only once.
func claim(parent, root string) (string, error) {
	for n := 1; ; n++ {
		dir := filepath.Join(parent, fmt.Sprintf("%.4x-%d", sha256.Sum256([]byte(root)), n))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// Close deletes the view, with all that was written in it.
func (v *View) Close() error {
	return errors.Join(filesys.RemoveAll(v.Name), v.owner.Close())
}

// Sweep deletes the views whose process has died.
func Sweep(dataDir string) {
	// A younger one may not have been locked yet.
	const grace = time.Minute
	entries, _ := os.ReadDir(filepath.Join(dataDir, Folder)) // it is made on first use
	for _, entry := range entries {
		dir := filepath.Join(dataDir, Folder, entry.Name())
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < grace {
			continue
		}
		if owner, err := filesys.Lock(filepath.Join(dir, ownerFile), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = filesys.RemoveAll(dir) // the next sweep tries again
			_ = owner.Close()
		}
	}
}

// SwapsWereRead reports whether any program has read one of the swapped files.
func (v *View) SwapsWereRead() bool {
	for path, given := range v.placed {
		var status unix.Stat_t
		if unix.Lstat(path, &status) == nil && status.Atim.Nano() != given.UnixNano() {
			return true
		}
	}
	return false
}

// place writes a swapped file below dir, which holds no link on the way to it.
func (v *View) place(dir string, s Swap) error {
	path := filepath.Join(dir, s.Path)
	if s.Mode&fs.ModeSymlink != 0 {
		return os.Symlink(string(s.Content), path)
	}
	if err := os.WriteFile(path, s.Content, 0o600); err != nil {
		return err
	}
	// Build tools notice a file by its time, and Python by the whole seconds of it.
	// So it must be the newest version, and in a second of its own.
	modified := time.Now()
	if replaced, err := os.Lstat(filepath.Join(v.project.Root, s.Path)); err == nil && replaced.ModTime().Unix() >= modified.Unix() {
		modified = replaced.ModTime().Truncate(time.Second).Add(time.Second)
	}
	// The kernel records a read only if the one before it is older than the content.
	v.placed[path] = modified.Add(-time.Hour).Truncate(time.Second)
	return errors.Join(os.Chmod(path, s.Mode.Perm()), os.Chtimes(path, v.placed[path], modified))
}

// makeFolders makes the folders below dir that lead to a file, as the project has them.
func (v *View) makeFolders(dir, name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a path inside the project", name)
	}
	parts := strings.Split(name, "/")
	for i := 1; i < len(parts); i++ {
		folder := filepath.Join(parts[:i]...)
		if err := makeLike(filepath.Join(dir, folder), filepath.Join(v.project.Root, folder)); err != nil {
			return err
		}
	}
	return nil
}

// makeLike makes a folder, unless it is there, with the mode and owner of another if that exists.
func makeLike(path, model string) error {
	if info, err := os.Lstat(path); err == nil {
		if info.IsDir() {
			return nil
		}
		if err := os.Remove(path); err != nil { // the folder takes the place of a file that is swapped out
			return err
		}
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	var status unix.Stat_t
	if unix.Lstat(model, &status) != nil || status.Mode&unix.S_IFMT != unix.S_IFDIR {
		return nil //nolint:nilerr // the project has no such folder
	}
	_ = os.Chown(path, int(status.Uid), int(status.Gid)) // only root may give a folder away
	return os.Chmod(path, fs.FileMode(status.Mode).Perm()|0o700)
}
