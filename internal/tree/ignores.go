package tree

import (
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/reeve/reeve/internal/sys/filesys"
)

// Ignores tells which paths a snapshot would leave out, without walking the tree.
// It reads each folder's rules once. It is for one goroutine at a time.
type Ignores struct {
	tree   *Tree
	scopes map[string]*scope // by folder, from the root
}

// Ignores returns a view of the tree's ignore rules. It does no I/O.
func (t *Tree) Ignores() *Ignores { return &Ignores{tree: t, scopes: map[string]*scope{}} }

// Covers reports whether a path from the root, which need not exist, is ignored and untracked, or is git's own.
func (i *Ignores) Covers(name string, isDir bool) bool {
	dir, base := path.Dir(name), path.Base(name)
	s := i.scope(dir)
	return s == nil || base == ".git" || s.ignores(base, isDir) && !s.repo.tracks(filepath.Join(i.tree.root, name), isDir)
}

// scope returns nil for a folder that a snapshot would not enter.
func (i *Ignores) scope(dir string) *scope {
	if s, known := i.scopes[dir]; known {
		return s
	}
	w, abs := walker{Options: Options{Env: i.tree.env}}, filepath.Join(i.tree.root, dir)
	var inherited scope
	switch {
	case dir == ".":
		inherited = w.scopeAbove(abs)
	case i.Covers(dir, true):
		i.scopes[dir] = nil
		return nil
	default:
		above, name := i.scope(path.Dir(dir)), path.Base(dir)
		inherited = above.enter(name, above.ignores(name, true))
	}
	s := w.scopeAt(abs, inherited)
	i.scopes[dir] = &s
	return &s
}

// scopeAt adds what a folder's own repository and ignore file say to the scope that it inherits.
func (w *walker) scopeAt(path string, inherited scope) scope {
	d := &dir{scope: inherited, real: withSlash(path)}
	var entries []dirent
	if filesys.Exists(d.real + ".git") {
		entries = []dirent{{name: ".git"}}
	}
	w.readScope(d, entries)
	w.readRules(&d.scope, unix.AT_FDCWD, d.real, ".gitignore")
	return d.scope
}
