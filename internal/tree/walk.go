package tree

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/reeve/reeve/internal/sys/wait"

	"golang.org/x/sys/unix"
)

// Options says what a walk visits. The zero value, with Env set, gives the
// files of `git ls-files --cached --others --exclude-standard` that exist.
type Options struct {
	Env func(name string) string // finds git's global settings; required
	Top string                   // outside git, ignore files apply from this folder down

	NoIgnore      bool  // heed no ignore file
	SearchIgnores bool  // also heed .ignore and .rgignore, as ripgrep does
	SkipHidden    bool  // leave out names that start with a dot
	Follow        bool  // enter links to folders, except to one being walked
	MaxDepth      int   // 1 is the folder's own files; 0 is no limit
	Include       Globs // if any, only files that match; what it names outright counts even if ignored or linked
	Exclude       Globs // neither files nor folders that match

	// OpenRoot, if set, opens the folder where the walk starts, given its real path.
	OpenRoot func(realPath string) (FD, error)
	// Enter, if set, may refuse a folder, given its real path.
	Enter func(realPath string) bool
	// Ignored, if set, hears of each file or folder that an ignore file leaves out.
	Ignored func(path string)
	// Passed, if set, hears of each ignored file that Include takes, and of each ignored
	// or linked folder that was not entered although Include may take files in it.
	Passed func(path string, isDir, linked bool)
	// Unreadable, if set, hears of each folder that could not be listed. The
	// walk goes on.
	Unreadable func(path string, err error)
}

// File is a regular file or a symbolic link that a walk found.
type File struct {
	Path string // absolute, by the way that the walk came
	Real string // the same with its folder's links resolved
	Link bool

	dir  FD
	name string
}

// Open opens the very file that was listed, never through a link. It works only
// during the visit.
func (f File) Open() (FD, error) { return openAt(int(f.dir), f.name, unix.O_NOFOLLOW) }

// Status looks at the file that was listed. It works only during the visit.
func (f File) Status() (Status, error) { return f.dir.status(f.name, unix.AT_SYMLINK_NOFOLLOW) }

// Walk calls visit for each file under the folder root, from several goroutines
// and in no fixed order. It stops at the first error, or when ctx ends.
func Walk(ctx context.Context, root string, opts Options, visit func(File) error) error {
	w := &walker{Options: opts}
	w.visit = func(d *dir, files []dirent, ignored []string) {
		for i := 0; w.Ignored != nil && i < len(ignored); i++ {
			w.Ignored(d.path + ignored[i])
		}
		// A large folder is shared out, or one core would do all the work.
		for len(files) > batchSize {
			batch := files[:batchSize]
			d.sharers.Add(1)
			w.pool.fork(func() {
				defer d.release()
				w.visitFiles(d, batch, visit)
			})
			files = files[batchSize:]
		}
		w.visitFiles(d, files, visit)
	}
	return w.run(ctx, root)
}

const batchSize = 128

type walker struct {
	Options
	// visit gets a folder's files, and the names that it ignores, both sorted.
	visit func(d *dir, files []dirent, ignored []string)
	// keeps, if set, lets an ignored entry count as if it were tracked.
	keeps func(d *dir, name string, isDir bool) bool

	done    <-chan struct{}
	fail    context.CancelCauseFunc
	pool    pool
	buffers sync.Pool
}

// dir is a folder being walked. Its paths end in a slash.
type dir struct {
	scope
	fd               FD
	path, real       string
	parent           *dir
	depth            int // of its entries
	include, exclude rules
	// sharers counts the jobs that need fd, besides the one that lists the folder.
	sharers atomic.Int32
}

// release closes the folder once no job needs it.
func (d *dir) release() {
	if d.sharers.Add(-1) < 0 {
		d.fd.Close()
	}
}

func (w *walker) run(ctx context.Context, root string) error {
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	if w.OpenRoot == nil {
		w.OpenRoot = func(path string) (FD, error) { return openAt(unix.AT_FDCWD, path, unix.O_DIRECTORY) }
	}
	fd, err := w.OpenRoot(resolved)
	if err != nil {
		return &fs.PathError{Op: "open", Path: root, Err: err}
	}
	ctx, w.fail = context.WithCancelCause(ctx)
	defer w.fail(nil)
	w.done = ctx.Done()
	w.buffers.New = func() any { return new([32 << 10]byte) }
	d := &dir{fd: fd, path: withSlash(root), real: withSlash(resolved), depth: 1, include: w.Include.rules, exclude: w.Exclude.rules}
	if !w.NoIgnore {
		d.scope = w.scopeAbove(resolved)
	}
	w.pool.run(func() { w.walk(d) })
	return context.Cause(ctx)
}

func (w *walker) stopped() bool { return wait.Over(w.done) }

func (w *walker) visitFiles(d *dir, files []dirent, visit func(File) error) {
	for _, e := range files {
		if w.stopped() {
			return
		}
		f := File{Path: d.path + e.name, Link: e.kind == fs.ModeSymlink, dir: d.fd, name: e.name}
		if f.Real = f.Path; d.real != d.path {
			f.Real = d.real + e.name
		}
		if err := visit(f); err != nil {
			w.fail(err)
		}
	}
}

func (w *walker) walk(d *dir) {
	defer d.release()
	buf, _ := w.buffers.Get().(*[32 << 10]byte)
	entries, err := d.fd.list(buf[:])
	w.buffers.Put(buf)
	if err != nil {
		w.unreadable(d.path, err)
		return
	}
	if !w.NoIgnore {
		w.readScope(d, entries)
	}
	files, ignored := entries[:0], []string(nil)
	for _, e := range entries {
		named := d.include.names(e.name)
		linked := e.kind == fs.ModeSymlink && (w.Follow || named || w.Passed != nil) && linksToDir(d, e.name)
		isDir := e.kind == fs.ModeDir || linked && (w.Follow || named)
		if linked && !isDir && w.wants(d, e, true) {
			w.pass(d, e.name, true, true)
		}
		if !w.wants(d, e, isDir) {
			continue
		}
		matched := d.ignores(e.name, isDir)
		switch {
		case matched && !named && !w.rescues(d, e.name, isDir):
			ignored = append(ignored, e.name)
			w.pass(d, e.name, isDir, false)
		case !isDir:
			files = append(files, e)
		case !w.stopped():
			w.descend(d, e, matched, named)
		}
	}
	w.visit(d, files, slices.Clip(ignored))
}

// pass reports an entry that is left out, unless nothing in it could be wanted.
func (w *walker) pass(d *dir, name string, isDir, linked bool) {
	if w.Passed != nil && (!isDir || w.Include.rules == nil || len(d.include.enter(name)) > 0) {
		w.Passed(d.path+name, isDir, linked)
	}
}

func linksToDir(d *dir, name string) bool {
	s, err := d.fd.status(name, 0)
	return err == nil && s.Mode.IsDir()
}

// wants applies every option but the ignore files.
func (w *walker) wants(d *dir, e dirent, isDir bool) bool {
	if e.name == ".git" || e.kind == fs.ModeIrregular || w.SkipHidden && e.name[0] == '.' {
		return false
	}
	if excluded, _ := d.exclude.match(e.name, isDir); excluded {
		return false
	}
	if isDir {
		return d.depth != w.MaxDepth
	}
	included, _ := d.include.match(e.name, false)
	return included || w.Include.rules == nil
}

// rescues reports whether an entry counts although a pattern ignores it.
func (w *walker) rescues(d *dir, name string, isDir bool) bool {
	if _, decided := d.search.match(name, isDir); decided {
		return false
	}
	return w.keeps != nil && w.keeps(d, name, isDir) || d.repo.tracks(d.real+name, isDir)
}

func (w *walker) descend(d *dir, e dirent, ignored, named bool) {
	sub := &dir{
		scope: d.enter(e.name, ignored), parent: d, depth: d.depth + 1,
		path: d.path + e.name + "/", real: d.real + e.name + "/",
		include: d.include.enter(e.name), exclude: d.exclude.enter(e.name),
	}
	if w.Include.rules != nil && len(sub.include) == 0 {
		return
	}
	if ignored && named { // as for a walk that starts there
		sub.scope = scope{repo: d.repo}
	}
	from, name := int(d.fd), e.name
	if e.kind == fs.ModeSymlink {
		target, err := filepath.EvalSymlinks(d.real + e.name)
		if sub.real = withSlash(target); err != nil || d.within(sub.real) || strings.Contains(sub.real, "/.git/") {
			return
		}
		from, name = unix.AT_FDCWD, target
	}
	if w.Enter != nil && !w.Enter(sub.real[:len(sub.real)-1]) {
		return
	}
	var err error
	if sub.fd, err = openAt(from, name, unix.O_DIRECTORY|unix.O_NOFOLLOW); err != nil {
		w.unreadable(sub.path, err)
		return
	}
	w.pool.fork(func() { w.walk(sub) })
}

// within reports whether entering the real folder would lead back to d or to a
// folder above it.
func (d *dir) within(realPath string) bool {
	for ; d != nil; d = d.parent {
		if strings.HasPrefix(d.real, realPath) {
			return true
		}
	}
	return false
}

func (w *walker) unreadable(path string, err error) {
	if w.Unreadable != nil && !gone(err) {
		w.Unreadable(filepath.Clean(path), err)
	}
}
