package suite

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/tree"
)

// files reads a project as it is now, and as it was at the start.
type files struct {
	root string
	old  func(path string) ([]byte, bool)
}

// relative turns an absolute path into one from the root, if it lies in the project.
func (f files) relative(file string) (name string, inside bool) {
	name, err := filepath.Rel(f.root, file)
	return name, err == nil && filepath.IsLocal(name)
}

// versions returns a file's content now and, if the change touched it, at the start.
func (f files) versions(name string) (contents []string) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(f.root, name))
	if err == nil {
		_, content, _ := tree.Read(resolved) // what cannot be read has nothing to tell
		contents = append(contents, string(content))
	}
	if f.old == nil {
		return contents
	}
	content, ok := f.old(name)
	if ok {
		contents = append(contents, string(content))
	}
	return contents
}

// existed reports whether the change edited or deleted a file.
func (f files) existed(name string) bool {
	if f.old == nil {
		return false
	}
	_, ok := f.old(name)
	return ok
}

// exists reports whether a path is a file now, or was one at the start.
func (f files) exists(name string) bool {
	return filesys.IsFile(filepath.Join(f.root, name)) || f.existed(name)
}

func hasMatch(folder fs.FS, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		found, _ := fs.Glob(folder, glob) // the callers' globs are sound
		return len(found) > 0
	})
}
